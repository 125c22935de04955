"""What a launcher's developer gets."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.cross.windows.conftest import COMPILE
from tests.e2e.support.roles import Game
from tests.harness.wine import content_differences

HOST = Path(__file__).parents[2] / "packaging/host.c"
PART_OF_WINDOWS = {"advapi32", "bcrypt", "crypt32", "iphlpapi", "kernel32", "msvcrt", "mswsock", "normaliz",
                   "shell32", "shlwapi", "user32", "winhttp", "ws2_32"}


def headers_of(program):
    return subprocess.check_output(["x86_64-w64-mingw32-objdump", "-p", program], text=True)


@pytest.mark.parametrize("name", ["bin/shoal.exe", "bin/shoal.dll"])
def test_it_needs_nothing_but_windows(name, package):
    needed = re.findall(r"DLL Name: (\w+)", headers_of(package / name))
    assert set(map(str.lower, needed)) <= PART_OF_WINDOWS


def test_the_dll_exports_the_header_and_is_in_the_unity_package(package):
    declared = re.findall(r"^SHOAL_API [^;(]*?(shoal_\w+)\(", (package / "include/shoal.h").read_text(), re.M)
    exported = re.findall(r"^\t\[ *\d+\] (\w+)$", headers_of(package / "bin/shoal.dll"), re.M)
    assert sorted(exported) == sorted(declared) != []
    plugin = package / "unity/com.shoal.client/Plugins/Windows/x86_64/shoal.dll"
    assert headers_of(plugin).count("shoal_engine_create") == 1


def add_launcher(folder, package, library):
    subprocess.run([*COMPILE, HOST, "-I", package / "include", package / "lib" / library, "-o",
                    folder / "launcher.exe"], check=True)
    shutil.copy(package / "bin/shoal.dll", folder)
    shutil.copy(package / "bin/shoal.exe", folder)


@pytest.mark.parametrize("library", ["shoal.lib", "libshoal.dll.a"])
def test_a_c_launcher_installs_a_game_and_updates_the_folder_that_it_runs_from(
    library, package, wine, shoal, studio, nginx, tmp_path
):
    game = Game(shoal, studio, tmp_path / "game")

    def launch(home):
        arguments = (nginx.url, game.folder, studio.public_key.read_text())
        subprocess.run([*wine.launcher, home / "launcher.exe", *arguments], cwd=home, check=True)

    add_launcher(studio.build / "bin", package, library)
    studio.publish("1", "--effort", "fast")
    launch(studio.build / "bin")
    assert content_differences(game.folder, studio.build) == []
    inside = Game(wine.shoal(game.folder / "bin/shoal.exe"), studio, game.folder)
    for version, update in (("2", lambda: launch(game.folder / "bin")), ("3", lambda: inside.run("update"))):
        for name in ("launcher.exe", "shoal.dll", "shoal.exe"):
            with (studio.build / "bin" / name).open("ab") as program:
                program.write(version.encode())
        studio.publish_revision(version, "--effort", "fast")
        update()
        assert content_differences(game.folder, studio.build) == []
    game.run("update")
    assert not list(game.folder.glob(".shoal/retained/spent-*"))
    assert game.run("rollback").json["requests"] == 0
    game.run("verify")
