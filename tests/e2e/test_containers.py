"""Archives and bundles that other programs made are patched from inside."""

import random
import zipfile

import pytest

from tests.e2e.support.files import KIB, write
from tests.e2e.support.roles import METADATA_BYTES, downloaded
from tests.harness.containers import write_bundle, write_zip


def script(seed, lines=20_000):
    rng = random.Random(seed)
    return "".join(f"set({rng.randrange(300)}, {rng.randrange(300)});\n" for _ in range(lines)).encode()


@pytest.fixture
def sources(tmp_path):
    for name in ("menu.js", "world.js"):
        write(tmp_path / "sources" / name, script(name))
    return tmp_path / "sources"


def edit(sources):
    write(sources / "menu.js", b"// one more line\n" + (sources / "menu.js").read_bytes())


@pytest.mark.parametrize("prefer", ["bytes", "time"])
def test_one_line_costs_little_unless_the_player_prefers_time(studio, game, nginx, sources, prefer):
    write_zip(sources, studio.build / "data/scripts.pk3", 2021)
    write_bundle(sources, studio.build / "data/ui_0a1b2c.bundle")
    studio.publish("1")
    game.install(nginx.url)
    edit(sources)
    (studio.build / "data/ui_0a1b2c.bundle").unlink()
    write_zip(sources, studio.build / "data/scripts.pk3", 2022)
    write_bundle(sources, studio.build / "data/ui_9f8e7d.bundle")
    assert studio.publish("2").json["update"]["advice"] == []
    (game.folder / ".shoal/machine").write_text("1000000000\n")
    size = downloaded(game.run("update", "--prefer", prefer))
    assert size < METADATA_BYTES if prefer == "bytes" else size > 100 * KIB
    assert game.differences() == []


def test_an_install_remembers_how_fast_its_link_was(v1, game, nginx):
    game.install(nginx.url, "--limit", "8MB/s")
    assert 0 < int((game.folder / ".shoal/machine").read_text()) < 16_000_000


def test_zip64_entries_are_patched(studio, game, nginx, sources):
    def publish(version):
        with zipfile.ZipFile(studio.build / "a.apk", "w", zipfile.ZIP_DEFLATED, compresslevel=9) as archive:
            with archive.open("menu.js", "w", force_zip64=True) as entry:
                entry.write((sources / "menu.js").read_bytes())
        studio.publish(version)

    publish("1")
    game.install(nginx.url)
    edit(sources)
    publish("2")
    assert downloaded(game.run("update")) < METADATA_BYTES
    assert game.differences() == []


def test_publish_says_what_to_change_in_the_build(studio, sources):
    for version in "12":
        edit(sources)
        with zipfile.ZipFile(studio.build / "scripts.zip", "w", zipfile.ZIP_BZIP2) as archive:
            archive.write(sources / "menu.js", "menu.js")
        update = studio.publish(version).json["update"]
    [advice] = update["advice"]
    assert (advice["path"], advice["code"]) == ("scripts.zip", "unknown_method")
    assert "Use deflate" in advice["text"]


def test_a_bundle_that_no_admitted_host_can_load_is_refused(studio, sources):
    write_bundle(sources, studio.build / "ui", "2022.3.10f1")
    refusal = studio.publish("1", "--requires", "unity=2021.3.*", expect=2)
    assert "ui was built by Unity 2022.3.10f1" in refusal.stderr
    assert not studio.channel_file.exists()
    studio.publish("1", "--requires", "unity=2022.3.*")
