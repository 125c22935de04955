"""Binary patches keep updates small, and packs stand in where a patch cannot be used."""

import os

import pytest

from tests.e2e.support.files import KIB, MIB, noise, overwrite, overwrite_unnoticed, sprinkle, write
from tests.e2e.support.roles import downloaded, sent

WORLD = "data/world.pak"
PATCH_BYTES = 64 * KIB


def publish_recompiled(studio, version, *flags):
    sprinkle(studio.build / WORLD, version)
    return studio.publish(version, *flags).json


def test_a_patch_makes_scattered_changes_a_small_download(installed, studio, v1, nginx):
    publish_recompiled(studio, "2")
    installed.run("update")
    assert sent(nginx.take_log()) < PATCH_BYTES
    assert installed.differences() == []
    assert installed.run("rollback").json["requests"] == 0
    assert installed.differences(v1) == []


def test_no_patch_leaves_only_whole_chunks(installed, studio):
    assert publish_recompiled(studio, "2", "--no-patch")["update"]["patches"] == 0
    assert downloaded(installed.run("update")) > 3 * MIB
    assert installed.differences() == []


def test_data_that_moves_between_files_and_changes_is_still_patched(installed, studio):
    world, music = studio.build / WORLD, studio.build / "data/music.pak"
    write(studio.build / "merged.pak", music.read_bytes() + b"header" + world.read_bytes())
    sprinkle(studio.build / "merged.pak", "merged")
    world.unlink()
    music.unlink()
    studio.publish("2")
    assert downloaded(installed.run("update")) < PATCH_BYTES
    assert installed.differences() == []


def test_promote_makes_a_patch_from_what_the_channel_offers(installed, studio):
    publish_recompiled(studio, "2", "--channel", "beta")
    publish_recompiled(studio, "3", "--channel", "beta")
    assert studio.promote("3").json["update"]["from_version"] == "1"
    assert downloaded(installed.run("update")) < PATCH_BYTES
    assert installed.differences() == []


def test_one_byte_among_50_000_files_is_16_kib_in_6_requests(studio, game, nginx):
    for number in range(50_000):
        write(studio.build / f"assets/{number % 250}/{number}.dat", noise(200, number))
    studio.publish("1")
    game.install(nginx.url)
    overwrite(studio.build / "assets/0/25000.dat", 100, b"!")
    studio.publish("2")

    nginx.take_log()
    assert game.run("update").json["files_written"] == 1
    log = nginx.take_log()
    assert len(log) <= 6 and sent(log) <= 16 * KIB
    assert game.differences() == []


def test_three_releases_behind_costs_about_the_three_patches(installed, studio, v1):
    steps = sum(publish_recompiled(studio, version)["update"]["bytes"] for version in "234")
    assert steps < 3 * PATCH_BYTES
    assert downloaded(installed.run("update")) <= 1.1 * steps
    assert installed.differences() == []
    installed.run("rollback")
    assert installed.differences(v1) == []


def spoil(path):
    overwrite(path, path.stat().st_size // 2, b"spoilt")


@pytest.mark.parametrize("damage", [os.unlink, spoil])
def test_packs_stand_in_for_a_patch_that_is_lost(damage, installed, studio):
    # Another channel has the packs made first, so that what promote adds is the patch and its layout.
    publish_recompiled(studio, "2", "--channel", "beta")
    without_patch = studio.objects()
    studio.promote("2")
    damage(max(studio.objects() - without_patch, key=os.path.getsize))
    assert downloaded(installed.run("update")) > 3 * MIB
    assert installed.differences() == []


@pytest.mark.parametrize("change", [overwrite, overwrite_unnoticed])
def test_changed_old_bytes_cost_only_their_part_of_the_patch(change, studio, game, nginx):
    size = 48 * MIB
    write(studio.build / WORLD, noise(size, "big world"))
    studio.publish("1", "--effort", "fast")
    game.install(nginx.url)
    publish_recompiled(studio, "2", "--effort", "fast")
    change(game.folder / WORLD, 20 * MIB, b"a mod")
    assert downloaded(game.run("update")) < size / 2
    assert game.differences() == []


@pytest.mark.parametrize("flags", [[], ["--no-patch"]], ids=["patch", "packs"])
def test_publish_and_diff_tell_what_players_download(flags, studio, game, nginx, shoal):
    first = studio.publish("1").json
    assert first["install_bytes"] == pytest.approx(downloaded(game.install(nginx.url)), abs=2 * KIB)

    write(studio.build / "new.pak", noise(200 * KIB, "new"))
    told = publish_recompiled(studio, "2", *flags)["update"]
    assert told["bytes"] == pytest.approx(downloaded(game.run("update")), abs=2 * KIB)
    assert told["without_patches"] > 3 * MIB
    assert [file["path"] for file in told["files"]] == ([WORLD, "new.pak"] if flags else ["new.pak", WORLD])

    later = shoal.run("diff", studio.repository, "1", "2").json
    assert {name: later[name] for name in told} == told
