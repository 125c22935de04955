"""Every shape of tree arrives exactly."""

import itertools
import os
from urllib.parse import quote

import pytest

from tests.e2e.support.files import GIB, MIB, fingerprint, noise, overwrite, write
from tests.e2e.support.roles import METADATA_BYTES, Game, Studio, downloaded


def test_changing_only_the_case_of_names_downloads_no_content(installed, studio):
    (studio.build / "data/world.pak").rename(studio.build / "data/World.PAK")
    (studio.build / "data").rename(studio.build / "Data")
    studio.publish("2")
    assert downloaded(installed.run("update")) < METADATA_BYTES
    assert installed.differences() == []


def make_file(path):
    write(path, b"a file")


def make_folder(path):
    write(path / "world.pak", b"would replace the real one if it were written through the link")


def make_link(path):
    path.symlink_to("../data")


def make_other_link(path):
    path.symlink_to("../settings.ini")


def test_paths_change_between_file_folder_and_link_in_every_direction(studio, game, nginx):
    changes = list(itertools.permutations([make_file, make_folder, make_link, make_other_link], 2))
    shapes = studio.build / "shapes"

    def publish_side(side):
        shapes.mkdir()
        for number, change in enumerate(changes):
            change[side](shapes / str(number))
        studio.publish(str(side))

    publish_side(0)
    game.install(nginx.url)
    before = studio.copy_build()
    shapes.rename(studio.home / "old shapes")
    publish_side(1)

    assert game.run("update").json["displaced"] == []
    assert game.differences() == []
    game.run("rollback")
    assert game.differences(before) == []


def test_nothing_is_written_through_a_link_that_the_player_made(installed, studio, tmp_path):
    elsewhere = (installed.folder / "data").rename(tmp_path / "elsewhere")
    (installed.folder / "data").symlink_to(elsewhere)
    before = fingerprint(elsewhere)
    studio.publish_revision("2")
    installed.run("update")
    assert installed.differences() == []
    assert fingerprint(elsewhere) == before


def add_things_without_content(build):
    (build / "empty file").touch()
    (build / "empty folder").mkdir()
    (build / "link").symlink_to("data")


def swap_executable_bits(build):
    (build / "bin/game").chmod(0o644)
    (build / "data/music.pak").chmod(0o755)


@pytest.mark.parametrize("change", [add_things_without_content, swap_executable_bits])
def test_an_update_with_no_new_content_downloads_none(change, installed, studio, v1):
    change(studio.build)
    studio.publish("2")
    assert downloaded(installed.run("update")) < METADATA_BYTES
    assert installed.differences() == []
    installed.run("rollback")
    assert installed.differences(v1) == []


@pytest.mark.parametrize("locale", ["C", "C.UTF-8", "zh_CN.GBK"])
def test_names_in_any_script_work_under_any_locale(locale, shoal, tmp_path, start_nginx, monkeypatch):
    monkeypatch.setenv("LC_ALL", locale)
    name = "存档 Карта 🎮 100%25 #1"
    studio = Studio(shoal, tmp_path / f"studio {name}", repository_name=name)
    write(studio.build / name / f"{name}.txt", name.encode())
    studio.publish("1")
    game = Game(shoal, studio, tmp_path / name)
    game.install(studio.repository)
    assert game.differences() == []

    (studio.build / "link").symlink_to(name)
    studio.publish_revision("2")
    game.run("update", "--source", f"{start_nginx(root=studio.home).url}/{quote(name)}")
    assert game.differences() == []

    (game.folder / name / f"{name}.txt").unlink()
    assert game.run("verify", expect=6).json["missing"] == [f"{name}/{name}.txt"]


def test_a_5_gib_file_changes_past_4_gib(studio, game, nginx):
    archive = studio.build / "huge.pak"
    write(archive, noise(MIB, "start"))
    overwrite(archive, 4 * GIB + 100 * MIB, noise(4 * MIB, "far"))
    os.truncate(archive, 5 * GIB)
    studio.publish("1", "--effort", "fast")
    game.install(nginx.url)

    overwrite(archive, 4 * GIB + 102 * MIB, b"changed")
    studio.publish("2", "--effort", "fast")
    assert downloaded(game.run("update")) < MIB
    assert game.differences() == []
