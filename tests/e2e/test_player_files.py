"""What Shoal did not write it never destroys, and what it did write it restores."""

import os
import shutil

import pytest

from tests.e2e.support.files import KIB, MIB, files_in, noise, overwrite, overwrite_unnoticed, write
from tests.e2e.support.processes import launched_by
from tests.e2e.support.roles import METADATA_BYTES, downloaded


def game_files(game):
    return {str(path.relative_to(game.folder)): path.read_bytes() for path in files_in(game.folder)}


def displaced_content(game, result):
    return {item["path"]: (game.folder / item["moved_to"]).read_bytes() for item in result.json["displaced"]}


def test_saves_and_mods_outlive_every_command(studio, v1, game, nginx):
    own = {"saves/slot1.sav": b"level 9", "data/mod.pak": b"more hats", "screenshots/win.png": b"a picture"}
    for name, content in own.items():
        write(game.folder / name, content)

    game.install(nginx.url)
    (studio.build / "screenshots").rmdir()
    studio.publish_revision("2")
    for command in ["update", "verify", "repair", "rollback", "uninstall"]:
        game.run(command)
        assert {name: (game.folder / name).read_bytes() for name in own} == own, command
    assert game_files(game) == own


def test_a_folder_that_already_holds_the_game_is_adopted(studio, v1, game, nginx):
    shutil.copytree(v1, game.folder, symlinks=True)
    overwrite(game.folder / "data/world.pak", MIB, b"from an older build")
    (game.folder / "bin/game").unlink()
    assert downloaded(game.install(nginx.url)) < 2 * MIB
    assert game.differences() == []


def test_reuse_takes_chunks_from_another_folder(v1, game, nginx):
    assert downloaded(game.install(nginx.url, "--reuse", v1)) < METADATA_BYTES
    assert game.differences() == []


def test_an_update_restores_deleted_files_and_fetches_only_those(installed):
    (installed.folder / "data/music.pak").unlink()
    (installed.folder / "screenshots").rmdir()
    (installed.folder / "start").unlink()
    assert MIB < downloaded(installed.run("update")) < 2 * MIB + METADATA_BYTES
    assert installed.differences() == []


def test_an_install_whose_state_was_deleted_reuses_the_files(installed, nginx):
    shutil.rmtree(installed.folder / ".shoal")
    assert "install" in installed.run("update", expect=2).json["error"]
    assert downloaded(installed.install(nginx.url)) < METADATA_BYTES
    assert installed.differences() == []


def truncate(index):
    os.truncate(index, index.stat().st_size // 2)


def zero(index):
    overwrite_unnoticed(index, 0, bytes(index.stat().st_size))


def flip_bytes(index):
    content = bytearray(index.read_bytes())
    for offset in range(8 * KIB, len(content), 97):
        content[offset] ^= 0xFF
    overwrite_unnoticed(index, 0, content)


@pytest.mark.parametrize("damage", [truncate, zero, flip_bytes, os.unlink])
def test_a_damaged_index_is_rebuilt_and_the_download_stays_as_small(damage, installed, studio):
    studio.publish_revision("2", "--no-patch")
    planned = installed.run("update", "--dry-run").json["download_bytes"]
    damage(installed.folder / ".shoal/index.mdb")
    assert downloaded(installed.run("update")) == planned
    assert installed.differences() == []


def test_verify_finds_rot_and_repair_fetches_only_what_is_lost(installed):
    overwrite_unnoticed(installed.folder / "data/world.pak", 2 * MIB, b"rot")
    (installed.folder / "settings.ini").unlink()
    damage = installed.run("verify", expect=6).json
    assert (damage["changed"], damage["missing"]) == (["data/world.pak"], ["settings.ini"])

    assert downloaded(installed.run("repair")) < 2 * MIB
    assert installed.differences() == []
    installed.run("verify")


@pytest.mark.parametrize("flags", [[], ["--no-patch"]], ids=["patch", "packs"])
def test_rotten_bytes_are_never_copied_into_a_new_file(flags, installed, studio):
    overwrite_unnoticed(installed.folder / "data/world.pak", 2 * MIB, b"rot")
    studio.publish_revision("2", *flags)
    installed.run("update")
    assert installed.differences() == []


@pytest.fixture
def in_the_way(installed, studio):
    """A changed file of the game, and a file of the player's where the next release has one."""
    own = {"settings.ini": b"volume = 11\n", "data/season-1.pak": noise(KIB, "mod")}
    for name, content in own.items():
        write(installed.folder / name, content)
    studio.publish_revision("2")
    return own


def test_files_in_the_way_are_set_aside_and_outlive_uninstall(installed, in_the_way):
    update = installed.run("update")
    assert installed.differences() == []
    assert displaced_content(installed, update) == in_the_way
    installed.run("uninstall")
    assert displaced_content(installed, update) == in_the_way


def test_discard_changes_overwrites_files_in_the_way(installed, in_the_way):
    assert installed.run("update", "--discard-changes").json["displaced"] == []
    assert installed.differences() == []
    assert files_in(installed.folder / ".shoal/displaced") == []


def test_user_files_are_written_once_and_then_left_alone(studio, game):
    studio.configure('user = ["*.ini"]')
    write(studio.build / "keys.ini", b"jump = space\n")
    studio.publish("1")
    game.install(studio.repository)
    assert (game.folder / "settings.ini").read_bytes() == b"volume = 7\n"
    write(game.folder / "settings.ini", b"volume = 11\n")
    (game.folder / "keys.ini").unlink()

    write(studio.build / "settings.ini", b"volume = 5\n")
    studio.publish("2")
    for command in ["update", "verify", "repair", "rollback", "uninstall"]:
        game.run(command)
        assert not (game.folder / "keys.ini").exists(), command
    assert game_files(game) == {"settings.ini": b"volume = 11\n"}


def test_uninstall_leaves_nothing_of_an_untouched_game(installed, studio):
    studio.publish_revision("2")
    installed.run("update")
    installed.run("uninstall")
    assert list(installed.folder.glob("*")) == []


def test_a_link_in_place_of_a_folder_with_no_owned_files_stays(installed, studio, tmp_path):
    write(tmp_path / "cloud/win.png", b"a picture")
    (installed.folder / "screenshots").rmdir()
    (installed.folder / "screenshots").symlink_to(tmp_path / "cloud")
    studio.publish_revision("2")
    for command in ["update", "verify", "repair", "rollback", "uninstall"]:
        installed.run(command)
        assert (installed.folder / "screenshots/win.png").read_bytes() == b"a picture", command


def test_a_folder_on_another_mount_stops_an_update_before_any_change(installed, studio, v1):
    studio.publish_revision("2")
    bind = 'mount --bind "$0" "$0" && exec "$@"'
    in_namespace = ["unshare", "--map-root-user", "--mount", "sh", "-c", bind, str(installed.folder / "data")]
    result = launched_by(installed.shoal, *in_namespace).run("update", installed.folder, expect=5)
    assert "another mount" in result.json["error"]
    assert installed.status()["version"] == "1"
    assert installed.differences(v1) == []
