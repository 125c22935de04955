"""The library on ARM64, as qemu-user plays it."""

import random
import subprocess
import zipfile
from pathlib import Path

import pytest

from tests.e2e.support.files import MIB, sprinkle
from tests.e2e.support.roles import sent

ROOT = Path(__file__).parents[3]
BUILD = ROOT / "build/arm64"
LIBRARY = BUILD / "clients/c"


@pytest.mark.parametrize("program", ["shoal_tests", "shoal_c_tests"])
def test_the_unit_tests(program):
    subprocess.run(["qemu-aarch64", BUILD / "bin" / program], check=True)


def compile_game(path, growth):
    """Functions that call one another. Some grow, which moves all after them."""
    picks = random.Random(1)
    functions = (f"int f{n}(int x) {{ return f{picks.randrange(n)}(x * {picks.randrange(9999)})"
                 f"{' + x' * growth * (n % 20 == 0)}; }}" for n in range(1, 3000))
    source = "\n".join(["int f0(int x) { return x; }", *functions])
    subprocess.run(["gcc", "-shared", "-x", "c", "-", "-o", path], input=source, text=True, check=True)


def pack_scripts(path, edit):
    words = [f"{word:x}" for word in random.Random(2).choices(range(5000), k=200_000)]
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("script", " ".join([edit, *words]))


def test_a_c_program_applies_patches_from_x86_64_to_the_same_bytes(studio, game, nginx, tmp_path):
    host = tmp_path / "host"
    subprocess.run(["aarch64-linux-gnu-gcc", ROOT / "tests/packaging/host.c", "-I", ROOT / "clients/c",
                    "-o", host, LIBRARY / "libshoal.so",
                    f"-Wl,-rpath={LIBRARY},--allow-shlib-undefined"], check=True)
    for version in range(3):
        compile_game(studio.build / "bin/game.so", version)
        pack_scripts(studio.build / "data/scripts.zip", "edit" * version)
        sprinkle(studio.build / "data/world.pak", version)
        studio.publish(str(version))
        nginx.take_log()
        trust = studio.public_key.read_text()
        subprocess.run(["qemu-aarch64", host, nginx.url, game.folder, trust], check=True)
        assert game.differences() == []
        # Any one of the three would cost more without its patch.
        assert version == 0 or sent(nginx.take_log()) < MIB / 32
