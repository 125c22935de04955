"""`shoal gc`, `check` and `mirror`, and repacking. test_buckets.py has what is special to a bucket."""

import random
import shutil

import pytest

from tests.e2e.support.files import (
    KIB, MIB, any_file_holds, files_in, fingerprint, noise, overwrite, sprinkle, write,
)
from tests.e2e.support.processes import HANG_SECONDS, launched_by, program
from tests.e2e.support.roles import Game, Studio, downloaded

AT_ONCE = ("--keep", "1", "--grace", "0")


@pytest.fixture
def gc(shoal, studio):
    def run(*flags, days_later=0, **options):
        later = shoal
        if days_later:
            later = launched_by(shoal, program("faketime", "faketime"), "-f", f"+{days_later}d")
        return later.run("gc", studio.repository, *flags, **options).json

    return run


@pytest.fixture
def check(shoal, studio):
    return lambda repository=studio.repository, **options: shoal.run("check", repository, **options).json


@pytest.fixture
def rewritten(v1, studio):
    """Version 2 shares nothing with version 1. Gives that one's pack."""
    pack = studio.largest_objects()[0]
    for path in files_in(studio.build):
        path.write_bytes(noise(64 * KIB, f"new {path.name}"))
    studio.publish("2")
    return pack


def versions(releases):
    return [release["version"] for release in releases]


def test_objects_go_only_after_their_grace_period(rewritten, shoal, studio, game, gc, check):
    before = fingerprint(studio.repository)
    assert versions(gc(*AT_ONCE, "--dry-run")["dropped"]) == ["1"]
    assert fingerprint(studio.repository) == before

    first = gc("--keep", "1")
    assert versions(first["dropped"]) == ["1"] and first["condemned"]["bytes"] > 4 * MIB
    assert gc("--keep", "1", days_later=6)["next_deletion"] == first["next_deletion"]
    assert rewritten.exists()
    assert gc("--keep", "1", days_later=8)["deleted"] == first["condemned"]
    assert sum(path.stat().st_size for path in studio.objects()) == first["kept"]["bytes"]
    assert (check()["releases"], check()["dropped"]) == (1, 1)
    listed = shoal.run("releases", studio.repository).json["channels"][0]["history"]
    assert [entry["dropped"] for entry in listed] == [False, True]
    assert "was dropped" in game.install(studio.repository, "--version", "1", expect=8).json["error"]
    game.install(studio.repository)
    assert game.differences() == []


def test_whatever_is_on_offer_stays_with_its_patches(installed, studio, gc, check):
    for version, flags in (("2", ()), ("3", ()), ("4", ("--rollout", "0"))):
        sprinkle(studio.build / "data/world.pak", version)
        studio.publish(version, *flags)
    studio.promote("2", "--channel", "old")
    assert versions(gc(*AT_ONCE)["dropped"]) == ["1"]
    assert check()["damage"] == []
    studio.promote("4", "--rollout", "100")
    assert downloaded(installed.run("update")) < MIB / 4
    assert installed.differences() == []


def test_a_release_that_was_promoted_again_can_still_be_repaired(v1, installed, studio, gc):
    studio.publish_revision("2")
    studio.promote("1")
    assert versions(gc(*AT_ONCE)["dropped"]) == ["2"]
    (installed.folder / "data/world.pak").unlink()
    installed.run("repair")
    assert installed.differences(v1) == []


def test_no_command_brings_a_dropped_release_back(rewritten, shoal, studio, gc):
    gc("--keep", "1")
    channel = studio.channel_file.read_bytes()
    for refused in (
        studio.promote("1", expect=8),
        studio.promote("1", "--channel", "old", expect=8),
        studio.promote("2", "--rollout", "0", expect=8),
        shoal.run("withdraw", studio.repository, "2", "--key", studio.key, expect=8),
    ):
        assert "version 1 was dropped" in refused.json["error"]
    assert studio.channel_file.read_bytes() == channel


def test_what_a_withdrawal_brings_back_outlasts_newer_releases(v1, shoal, studio, game, gc):
    studio.publish_revision("2")
    shoal.run("withdraw", studio.repository, "2", "--key", studio.key)
    studio.publish_revision("3")
    assert versions(gc("--keep", "2", "--grace", "0")["dropped"]) == ["2"]
    shoal.run("withdraw", studio.repository, "3", "--key", studio.key)
    game.install(studio.repository)
    assert game.differences(v1) == []


def test_older_hosts_keep_their_release_and_a_way_back(shoal, studio, gc):
    for version, host in (("1", 1), ("2", 1), ("3", 2), ("4", 2), ("5", 2)):
        write(studio.build / "settings.ini", version.encode())
        studio.publish(version, "--requires", f"app>={host}", "--effort", "fast")
    assert versions(gc("--keep", "4", "--grace", "0")["dropped"]) == ["3"]
    shoal.run("withdraw", studio.repository, "2", "--key", studio.key)


def test_doctor_tells_a_dropped_release_from_a_damaged_one(rewritten, shoal, studio, gc):
    gc(*AT_ONCE)
    asked = ("--trust", studio.public_key, "--version", "1")
    (finding,) = shoal.run("doctor", studio.repository, *asked, expect=8).json["findings"]
    assert "was dropped" in finding["problem"]


def test_a_new_release_inherits_no_lost_patch(v1, studio, gc, check):
    def publish(version):
        before = studio.objects()
        sprinkle(studio.build / "bin/game", version)
        studio.publish(version, "--effort", "fast")
        return studio.objects() - before

    of_second = publish("2")
    publish("3")
    gc(*AT_ONCE)
    backup = shutil.copytree(studio.repository, studio.home / "backup")
    # What is left of the second release is its patch, and perhaps a pack.
    left = sorted(of_second & studio.objects())
    assert len(left) >= 4
    for path in left:
        path.unlink()
        publish("4")
        gc(*AT_ONCE)
        assert check()["damage"] == []
        shutil.rmtree(studio.repository)
        shutil.copytree(backup, studio.repository)


def test_a_history_that_is_lost_starts_again_with_a_warning(v1, studio):
    for path in studio.objects():
        path.unlink()
    assert "history of channel stable starts again" in studio.publish_revision("2").stderr


def test_a_release_is_unlocked_after_the_one_that_it_opens_is_gone(shoal, studio, game, gc, tmp_path):
    keys = ("--key", studio.key, "--secret", tmp_path / "secret")
    shoal.run("secret", keys[-1])
    studio.publish("1", *keys[2:])
    studio.publish_revision("2", *keys[2:])
    shoal.run("withdraw", studio.repository, "1", *keys)
    assert versions(gc(*AT_ONCE)["dropped"]) == ["1"]
    shoal.run("unlock", studio.repository, "2", *keys, expect=2)
    shoal.run("unlock", studio.repository, "2", *keys, "--reveal", "1")
    game.install(studio.repository)
    assert game.differences() == []


def test_a_larger_keep_restores_what_is_still_whole(v1, rewritten, studio, game, gc):
    gc("--keep", "1")
    assert versions(gc("--keep", "2", "--grace", "0")["restored"]) == ["1"]
    studio.promote("1")
    game.install(studio.repository)
    assert game.differences(v1) == []
    gc(*AT_ONCE)
    assert gc("--keep", "2")["restored"] == []


@pytest.mark.parametrize("same_pack", [False, True])
def test_a_publisher_reuses_nothing_condemned(v1, rewritten, studio, game, gc, same_pack):
    gc("--keep", "1")
    studio.build = v1
    if not same_pack:
        write(v1 / "data/more.pak", b"more")
    studio.publish("3")
    gc(*AT_ONCE)
    assert rewritten.exists() == same_pack
    game.install(studio.repository)
    assert game.differences() == []


def test_a_download_outlives_the_dropping_of_its_release(v1, studio, game, faulty, gc):
    dropped = []

    def collect_at_the_first_object(exchange):
        if exchange.path.startswith("/objects") and not dropped:
            studio.publish_revision("2")
            dropped.extend(versions(gc("--keep", "1")["dropped"]))

    faulty.fault = collect_at_the_first_object
    game.install(faulty.url, "--stall-timeout", HANG_SECONDS)
    assert dropped == ["1"]
    assert game.differences(v1) == []


def test_foreign_files_are_left_alone(rewritten, studio, gc):
    names = ("index.html", "objects/notes.txt", f"objects/00/{'f' * 64}.bin")
    foreign = [studio.repository / name for name in names]
    for path in foreign:
        write(path, b"mine")
    gc(*AT_ONCE)
    assert all(path.exists() for path in foreign) and not rewritten.exists()


def test_nothing_is_collected_while_it_is_unclear_what_is_needed(v1, studio, gc):
    for needed in sorted(studio.objects() - {studio.largest_objects()[0]}) + [studio.channel_file]:
        content = needed.read_bytes()
        needed.unlink()
        before = studio.objects()
        gc(*AT_ONCE, expect=None)
        assert studio.objects() == before
        needed.write_bytes(content)
    for flags in (("--keep", "0"), ("--keep", "1.5"), ("--grace", "7"), ("--grace", "-1d")):
        gc(*flags, expect=2)


def test_a_damaged_ledger_starts_the_grace_period_again(rewritten, studio, gc, check):
    gc("--keep", "1")
    (studio.repository / "upkeep/ledger.bin").write_bytes(b"\xff\xff\xff")
    assert [found["path"] for found in check(expect=6)["damage"]] == ["upkeep/ledger.bin"]
    assert gc("--keep", "1", days_later=8)["deleted"]["objects"] == 0
    assert check()["damage"] == []


def test_check_names_any_one_file_that_is_missing_or_wrong(v1, studio, gc, check):
    sprinkle(studio.build / "bin/game", "patched")
    studio.publish("2")
    gc("--grace", "0")
    assert check()["checked"]["objects"] == len(studio.objects())
    damages = [lambda path: path.unlink(), lambda path: overwrite(path, 20, b"rot"),
               lambda path: path.write_bytes(path.read_bytes() + b"more")]
    for number, path in enumerate(sorted(studio.objects())):
        content = path.read_bytes()
        damages[number % len(damages)](path)
        assert [studio.repository / found["path"] for found in check(expect=6)["damage"]] == [path]
        path.write_bytes(content)

    studio.largest_objects()[0].unlink()
    assert versions(check(expect=6)["damage"][0]["releases"]) == ["2", "1"]
    overwrite(studio.channel_file, 60, b"rot")
    assert check(expect=6)["damage"][0]["path"] == "channels/stable.bin"
    overwrite(studio.repository / "keys/1.bin", 60, b"rot")
    assert "keys/1.bin" in check(expect=6)["error"]


def test_a_mirror_holds_every_kept_release_and_is_whole(v1, shoal, studio, game, gc, check, tmp_path):
    studio.publish_revision("2")
    second = studio.copy_build()
    studio.publish_revision("3")
    studio.promote("3", "--channel", "beta")
    gc("--keep", "2")
    mirrored = shoal.run("mirror", studio.repository, tmp_path / "copy").json
    assert versions(mirrored["releases"]) == ["3", "3", "2"]
    assert check(tmp_path / "copy") == check()
    game.install(tmp_path / "copy", "--version", "2")
    assert game.differences(second) == []
    assert shoal.run("mirror", studio.repository, tmp_path / "copy").json["bytes_copied"] == 0


def test_a_mirror_follows_new_keys_even_after_it_was_cut_off(v1, shoal, studio, game, check, tmp_path):
    copy = tmp_path / "copy"
    shoal.run("mirror", studio.repository, copy)
    game.install(copy)
    shoal.run("keygen", "next")
    shoal.run("keys", "rotate", studio.repository, "--trust", studio.public_key, "--root-key", studio.key,
              "--key", "next", "--remove-signer", studio.public_key, "--add-signer", "next.pub")
    studio.key = "next"
    studio.publish_revision("2")
    shutil.copy(studio.repository / "keys/2.bin", copy / "keys")
    shoal.run("mirror", studio.repository, copy, "--trust", studio.public_key)
    assert check(copy) == check()
    assert game.run("update").json["version"] == "2"


def test_an_export_is_whole_and_can_be_collected(v1, shoal, studio, check, tmp_path):
    studio.publish_revision("2")
    shoal.run("export", studio.repository, tmp_path / "usb")
    assert check(tmp_path / "usb")["dropped"] == 1
    assert shoal.run("gc", tmp_path / "usb", "--grace", "0").json["deleted"]["objects"] == 0
    shoal.run("mirror", studio.repository, tmp_path / "usb")
    assert check(tmp_path / "usb") == check()


def test_a_url_is_checked_and_mirrored(rewritten, shoal, studio, game, nginx, gc, check, tmp_path):
    gc(*AT_ONCE)
    assert check(nginx.url) == check()
    shoal.run("keygen", "other")
    shoal.run("mirror", nginx.url, "copy", "--trust", "other.pub", expect=3)
    shoal.run("mirror", nginx.url, "copy", "--channel", "absent", expect=8)
    shoal.run("mirror", studio.repository, nginx.url, expect=2)
    assert not (tmp_path / "copy").exists()
    shoal.run("mirror", nginx.url, "copy", "--trust", studio.public_key)
    game.install(tmp_path / "copy")
    assert game.differences() == []
    studio.largest_objects()[0].unlink()
    assert len(check(nginx.url, expect=6)["damage"]) == 1


def scatter(path, generator, count):
    for _ in range(count):
        overwrite(path, generator.randrange(path.stat().st_size - KIB), generator.randbytes(KIB))


@pytest.mark.parametrize("alphabet", [256, 16], ids=["raw", "compressed"])
def test_a_fresh_install_stays_small_after_scattered_change(shoal, studio, game, gc, tmp_path, alphabet):
    world = studio.build / "data/world.pak"
    world.write_bytes(world.read_bytes().translate(bytes(byte % alphabet for byte in range(256))))
    generator = random.Random(1)
    for version in range(12):
        scatter(world, generator, 5)
        studio.publish(str(version), "--effort", "fast", "--no-patch")
    gc(*AT_ONCE)
    aged = downloaded(game.install(studio.repository))
    assert game.differences() == []

    new = Studio(shoal, tmp_path / "new")
    new.build = studio.build
    new.publish("1", "--effort", "fast")
    assert aged <= 1.15 * downloaded(Game(shoal, new, tmp_path / "other").install(new.repository))


def test_repacking_costs_an_update_nothing(installed, studio):
    for offset in range(0, 3 * MIB, 192 * KIB):
        overwrite(studio.build / "data/world.pak", offset + 100 * KIB, b"changed")
    assert "repacked blocks=" in studio.publish("2", "--no-patch", "-v").stderr
    assert downloaded(installed.run("update")) < 16 * 64 * KIB
    assert installed.differences() == []


def test_a_pack_that_is_mostly_dead_is_left(studio, gc):
    write(studio.build / "data/intro.pak", noise(10 * MIB, "intro"))
    studio.publish("1", "--effort", "fast")
    pack = studio.largest_objects()[0]
    for name in ("intro", "world"):
        (studio.build / f"data/{name}.pak").unlink()
    studio.publish("2", "--effort", "fast")
    gc(*AT_ONCE)
    assert not pack.exists()


def test_a_locked_release_survives_all_upkeep(shoal, studio, game, gc, check, tmp_path):
    secret = ("--secret", tmp_path / "secret")
    shoal.run("secret", secret[1])
    world = studio.build / "data/world.pak"
    studio.publish("1", *secret)
    shoal.run("unlock", studio.repository, "1", "--key", studio.key, *secret)
    for version in ("2", "3"):
        scatter(world, random.Random(version), 20)
        assert "repacked blocks=" in studio.publish(version, *secret, "-v").stderr
        if version == "2":
            shoal.run("unlock", studio.repository, "2", "--key", studio.key, *secret)
    content = world.read_bytes()
    for start in range(0, len(content), 256 * KIB):
        assert not any_file_holds(studio.repository, content[start:start + 32])

    assert versions(gc(*AT_ONCE)["dropped"]) == ["1"]
    shoal.run("mirror", studio.repository, tmp_path / "copy")
    shutil.rmtree(studio.repository)
    assert check(tmp_path / "copy")["releases"] == 2
    shoal.run("unlock", tmp_path / "copy", "3", "--key", studio.key, *secret)
    game.install(tmp_path / "copy")
    assert game.differences() == []
