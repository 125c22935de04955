"""A small change to a big file costs little disk: it is made in place, or on cloned blocks."""

import filecmp
import os
import subprocess

import pytest

from tests.e2e.support.disks import private_disk
from tests.e2e.support.files import KIB, MIB, noise, overwrite, write
from tests.e2e.support.processes import program

ARCHIVE = "data/archive.pak"
SIZE = 40 * MIB


def install_and_publish_a_change(studio, game, mode=0o644):
    """Gives a copy of the installed build."""
    write(studio.build / ARCHIVE, noise(SIZE, "archive"))
    (studio.build / ARCHIVE).chmod(mode)
    studio.publish("1", "--effort", "fast")
    game.install(studio.repository)
    old = studio.copy_build()
    for offset in range(3 * MIB, SIZE, 13 * MIB):
        overwrite(studio.build / ARCHIVE, offset, noise(100 * KIB, offset))
    studio.publish("2", "--effort", "fast")
    return old


def test_a_big_archive_is_updated_in_place_and_rolls_back_offline(studio, game):
    old = install_and_publish_a_change(studio, game)
    inode = (game.folder / ARCHIVE).stat().st_ino
    assert game.run("update").json["disk_needed"] < SIZE / 4
    assert (game.folder / ARCHIVE).stat().st_ino == inode
    assert game.differences() == []

    studio.repository.rename(studio.home / "gone")
    game.run("rollback")
    assert game.differences(old) == []
    game.run("pin", "2")
    assert game.differences() == []
    assert (game.folder / ARCHIVE).stat().st_ino == inode


def test_a_big_executable_is_replaced(studio, game):
    install_and_publish_a_change(studio, game, mode=0o755)
    inode = (game.folder / ARCHIVE).stat().st_ino
    game.run("update")
    assert (game.folder / ARCHIVE).stat().st_ino != inode
    assert game.differences() == []


def test_another_hard_link_keeps_the_old_bytes(studio, game, tmp_path):
    old = install_and_publish_a_change(studio, game)
    os.link(game.folder / ARCHIVE, tmp_path / "backup")
    game.run("update")
    assert game.differences() == []
    assert filecmp.cmp(tmp_path / "backup", old / ARCHIVE, shallow=False)


def test_a_program_that_has_the_archive_open_keeps_the_old_bytes(studio, game):
    old = install_and_publish_a_change(studio, game)
    with (game.folder / ARCHIVE).open("rb") as reader:
        game.run("update")
        is_unchanged = reader.read() == (old / ARCHIVE).read_bytes()
    assert is_unchanged
    assert game.differences() == []


@pytest.fixture
def cloning_disk(tmp_path):
    image = tmp_path / "xfs.img"
    image.touch()
    os.truncate(image, 320 * MIB)
    subprocess.run([program("mkfs.xfs", "xfsprogs"), "-q", "-m", "reflink=1", image], check=True)
    with private_disk(tmp_path / "disk", "-o", "loop", image) as disk:
        yield disk


def test_a_replaced_file_shares_its_unchanged_blocks_where_the_disk_can_clone(cloning_disk, studio):
    game = cloning_disk.game(studio)
    install_and_publish_a_change(studio, game)
    # The link forces a new file, and keeps the old one's blocks in use.
    os.link(cloning_disk.root / "game" / ARCHIVE, cloning_disk.root / "backup")
    free_before = cloning_disk.free_bytes()
    game.run("update")
    assert game.differences() == []
    assert free_before - cloning_disk.free_bytes() < SIZE / 4
