"""`shoal export`, which carries releases to a node on a USB disk."""

import shutil

import pytest

from tests.e2e.support.disks import private_disk
from tests.e2e.support.files import MIB, files_in, fingerprint, overwrite, sprinkle, write
from tests.e2e.support.roles import Studio, downloaded


@pytest.fixture
def usb(tmp_path):
    return tmp_path / "usb/game"


@pytest.fixture
def export(shoal, studio, usb):
    return lambda *flags, **options: shoal.run("export", studio.repository, usb, *flags, **options)


def largest_object(repository):
    return max(files_in(repository / "objects"), key=lambda path: path.stat().st_size)


def exported(result):
    return [(release["channel"], release["version"]) for release in result.json["releases"]]


def test_each_channels_newest_is_exported_with_its_patch_and_no_key(v1, studio, game, usb, export):
    game.install(studio.repository)
    sprinkle(studio.build / "data/world.pak", "patched")
    studio.publish("2")
    studio.promote("1", "--channel", "old")
    studio.key.unlink()

    assert exported(export()) == [("old", "1"), ("stable", "2")]
    shutil.rmtree(studio.repository)
    assert downloaded(game.run("update", "--source", usb)) < MIB / 4
    assert game.differences() == []
    shutil.rmtree(game.folder)
    game.install(usb, "--channel", "old")
    assert game.differences(v1) == []


def test_other_channels_and_older_releases_stay_behind(v1, studio, game, usb, export):
    old_pack = largest_object(studio.repository)
    for path in files_in(studio.build):
        path.write_bytes(b"small")
    studio.publish("2")
    studio.publish("3", "--channel", "beta")

    assert exported(export("--channel", "Stable")) == [("stable", "2")]
    assert [path.name for path in files_in(usb / "channels")] == ["stable.bin"]
    assert not (usb / old_pack.relative_to(studio.repository)).exists()
    game.install(usb)
    assert game.differences() == []


def test_a_second_export_copies_only_what_is_new_or_rotten(v1, studio, game, usb, export):
    first = export().json["bytes_copied"]
    before = fingerprint(usb)
    assert export().json["bytes_copied"] == 0
    assert fingerprint(usb) == before

    rotten = largest_object(usb)
    overwrite(rotten, 100, b"rot")
    assert export().json["bytes_copied"] == rotten.stat().st_size
    studio.publish_revision("2")
    assert export().json["bytes_present"] > first / 2
    game.install(usb)
    assert game.differences() == []


def test_an_older_version_can_be_chosen(v1, studio, game, usb, export):
    studio.publish_revision("2")
    result = export("--version", "1")
    assert exported(result) == [("stable", "1")]
    assert "offers version 2, which was not chosen" in result.stderr
    game.install(usb, "--version", "1")
    assert game.differences(v1) == []


def test_a_channel_is_not_advanced_to_a_release_that_stays_behind(v1, studio, game, usb, export):
    export()
    studio.publish_revision("2")
    export("--version", "1")
    assert game.install(usb).json["version"] == "1"


def test_a_stale_repository_never_steps_the_channel_back(v1, shoal, studio, game, usb, export, tmp_path):
    stale = shutil.copytree(studio.repository, tmp_path / "stale")
    studio.publish_revision("2")
    export()
    assert "has a later channel stable" in shoal.run("export", stale, usb).stderr
    assert game.install(usb).json["version"] == "2"


@pytest.mark.parametrize("damage", [lambda path: overwrite(path, 100, b"rot"), lambda path: path.unlink()])
def test_damage_in_the_repository_leaves_the_old_offer(v1, studio, game, usb, export, damage):
    export()
    old = studio.objects()
    studio.publish_revision("2")
    pack = max(studio.objects() - old, key=lambda path: path.stat().st_size)
    damage(pack)
    assert pack.name in export(expect=6).json["error"]
    assert not (usb / pack.relative_to(studio.repository)).exists()
    game.install(usb)
    assert game.differences(v1) == []


def test_a_disk_that_is_too_small_is_refused_before_copying(v1, studio, tmp_path):
    with private_disk(tmp_path / "stick", "-t", "tmpfs", "-o", "size=1m", "tmpfs") as disk:
        stick = disk.game(studio)
        refused = stick.shoal.run("export", studio.repository, stick.folder, expect=5)
        assert "make room" in refused.json["error"]
        assert files_in(disk.root) == []


def test_mistakes_change_nothing(v1, shoal, studio, usb, export, tmp_path):
    assert "no channel 'beta'" in export("--channel", "beta", expect=8).json["error"]
    assert "no version 9" in export("--version", "9", expect=8).json["error"]
    shoal.run("export", studio.build, usb, expect=2)
    shoal.run("export", studio.repository, studio.repository, expect=2)
    assert not usb.exists()

    other = Studio(shoal, tmp_path / "other")
    other.publish("1")
    shoal.run("export", other.repository, usb)
    write(usb / "notes.txt", b"mine")
    before = fingerprint(usb)
    assert "a folder of its own" in export(expect=2).json["error"]
    assert fingerprint(usb) == before
