"""Sealed releases: who learns what, which key opens what, and preloading."""

import os
import shutil
import subprocess

import pytest

from tests.e2e.support.faulty_server import Gate
from tests.e2e.support.files import KIB, MIB, files_in, fingerprint, noise, overwrite, sprinkle, write
from tests.e2e.support.fleet import fleet_tracker
from tests.e2e.support.keys import Keyring
from tests.e2e.support.nodes import PATIENT, Event
from tests.e2e.support.roles import METADATA_BYTES, Game, downloaded
from tests.e2e.support.sealing import NAME, NOTE, SCRIPT, SECRETS, WAITING, Launch, add_secrets, learnt_from
from tests.harness.containers import write_zip
from tests.harness.process import wait_until


@pytest.fixture
def launch(studio):
    return Launch(studio)


@pytest.fixture
def live(launch, studio, game, nginx):
    """Version 1 is sealed, unlocked and installed. Gives a copy of it."""
    launch.release("1")
    game.install(nginx.url)
    return studio.copy_build()


def standing(result):
    return result.json["version"], result.json["locked_version"], result.json["preloaded"]


def preload_folder(game):
    return game.folder / ".shoal/preload"


def assert_unlocks_from_disk(game, nginx, *flags, tree=None):
    nginx.take_log()
    result = game.run("update", *flags)
    assert [request.path for request in nginx.take_log() if request.path.startswith("/objects/")] == []
    assert result.json["changed"] and game.differences(tree) == []
    assert not preload_folder(game).exists()


def test_a_cdn_learns_only_sizes(launch, studio):
    launch.release("1")
    assert launch.publish_secrets("2").json["update"]["patches"] == 1
    assert learnt_from(studio.repository) == set()

    # The same search finds everything in a plain repository.
    studio.repository = studio.home / "plain"
    studio.publish("2", "--meta", f"notes={NOTE}")
    assert learnt_from(studio.repository) == set(SECRETS)


def test_a_node_learns_only_sizes_and_serves_the_preload(live, launch, game, nginx, tmp_path, cleanup):
    event = Event(launch.studio, tmp_path, cleanup)
    launch.publish_secrets("2")
    node = event.warm_node(nginx.url, "--check-interval", "0.05", version="2")
    node.wait_for_complete("1")
    assert learnt_from(node.cache) == set() and "butler" not in node.log + str(node.status())

    result = game.run("update", "--node", node.url, *PATIENT)
    assert result.json["preloaded"] and result.json["bytes"]["node"] > 2 * MIB
    assert downloaded(result) < METADATA_BYTES and learnt_from(game.folder) == set()
    node.kill()
    launch.unlock("2")
    assert_unlocks_from_disk(game, nginx)


def test_a_new_player_preloads_and_then_installs_with_no_download(launch, game, nginx):
    size = launch.publish_secrets("1").json["install_bytes"]
    planned = game.install(nginx.url, "--dry-run").json["download_bytes"]
    assert not game.folder.exists()
    result = game.install(nginx.url, expect=WAITING)
    assert standing(result) == (None, "1", True)
    assert downloaded(result) == planned < size + METADATA_BYTES
    assert os.listdir(game.folder) == [".shoal"] and learnt_from(game.folder) == set()
    assert game.status()["preloaded"] and not game.status()["startable"]
    assert downloaded(game.run("update", expect=WAITING)) < 2 * KIB

    launch.unlock("1")
    assert_unlocks_from_disk(game, nginx)
    game.run("verify")


@pytest.mark.parametrize("flags, most", [((), 2.2 * MIB), (("--no-patch",), 5.2 * MIB)])
def test_a_player_preloads_only_what_is_new_and_plays_on(flags, most, live, launch, game, nginx):
    launch.publish_secrets("2", *flags)
    assert game.run("poll").json["verdict"] == "current"
    result = game.run("update")
    assert standing(result) == ("1", "2", True)
    assert 2 * MIB < downloaded(result) < most
    assert game.differences(live) == [] and learnt_from(game.folder) == set()

    launch.unlock("2")
    assert_unlocks_from_disk(game, nginx, "--max-download", "10KB")
    game.run("rollback")
    assert game.differences(live) == []


def test_sealing_costs_next_to_no_bytes(launch, studio):
    def publish_both(version):
        sealed = launch.release(version).json
        arguments = [studio.build, studio.home / "plain", "--key", studio.key, "--version", version]
        return sealed, studio.shoal.run("publish", *arguments, "--effort", "fast").json

    sealed, plain = publish_both("1")
    assert sealed["bytes_added"] < plain["bytes_added"] + 4 * KIB
    sprinkle(studio.build / "data/music.pak", 1)
    sealed, plain = publish_both("2")
    # A sealed block cannot be fetched in part, so it is repacked sooner than a raw one.
    assert sealed["bytes_added"] < plain["bytes_added"] + MIB / 2 < 2 * MIB
    assert sealed["update"]["bytes"] < plain["update"]["bytes"] + KIB < 32 * KIB


def test_a_key_opens_earlier_releases_and_no_later_one(launch, studio, game, nginx):
    builds = {}
    for version in "123":
        studio.revise(100 * KIB)
        launch.publish(version)
        builds[version] = studio.copy_build()
    key = ("--release-key", launch.key_file("2", "--reveal", "1"))
    result = game.install(nginx.url, *key)
    assert standing(result) == ("2", "3", True)
    assert game.differences(builds["2"]) == []
    assert game.run("update").json["version"] == "2"
    game.run("pin", "3", *key, expect=WAITING)
    game.run("pin", "1")
    assert game.differences(builds["1"]) == []

    assert "--reveal" in launch.unlock("3", expect=2).json["error"]
    assert launch.unlock("2", "--reveal", "1").json["still_locked"] == ["3"]


@pytest.mark.parametrize("patches", [False, True])
def test_a_hotfix_reveals_nothing_of_the_build_that_is_preloading(patches, live, launch, game, nginx):
    studio = launch.studio
    launch.publish_secrets("2", *([] if patches else ["--no-patch"]))
    next_build = studio.copy_build()
    game.run("update")

    # The fix is in the locked build too, whose blocks it must not borrow.
    shutil.rmtree(studio.build)
    shutil.copytree(live, studio.build, symlinks=True)
    shutil.copy(next_build / "data/world.pak", studio.build / "data/world.pak")
    overwrite(studio.build / "data/music.pak", 0, b"only in the hotfix")
    hotfix = launch.publish("1.1")
    assert hotfix.json["bytes_added"] > 3 * MIB and hotfix.json["update"]["from_version"] == "1"
    assert launch.unlock("1.1").json["still_locked"] == ["2"]
    if patches:
        assert studio.promote("2", *launch.secret).json["update"]["from_version"] == "1.1"

    result = game.run("update", "--release-key", launch.key_file("1.1"))
    assert standing(result) == ("1.1", "2", True)
    assert game.differences() == [] and downloaded(result) < 100 * KIB
    assert learnt_from(game.folder) == {"patched content"} and learnt_from(studio.repository) == set()
    game.run("pin", "2", expect=WAITING)

    latecomer = Game(game.shoal, studio, game.folder.with_name("late"))
    assert latecomer.install(nginx.url).json["preloaded"]

    launch.unlock("2")
    for player in (game, latecomer):
        assert_unlocks_from_disk(player, nginx, tree=next_build)


def test_a_player_who_is_releases_behind_unlocks_through_a_chain(live, launch, studio, game, nginx):
    sprinkle(studio.build / "data/world.pak", 2)
    launch.publish("2")
    launch.publish_secrets("3", "--after", "2")
    assert downloaded(game.run("update")) < 2.3 * MIB
    launch.unlock("3", "--reveal", "2")
    assert_unlocks_from_disk(game, nginx)


def test_a_player_with_some_groups_unlocks_them(launch, studio, game, nginx):
    studio.configure('[[group]]\nname = "world"\npaths = ["world.pak"]\n'
                     '[[group]]\nname = "music"\npaths = ["music.pak"]\n')
    launch.release("1")
    game.install(nginx.url, "--groups", "world")
    sprinkle(studio.build / "data/music.pak", 1)
    launch.publish_secrets("2")
    assert not game.run("update", "--required-only").json["preloaded"]
    game.run("update")
    launch.unlock("2")
    for left_out in ("shoal.toml", "data/music.pak"):
        (studio.build / left_out).unlink()
    assert_unlocks_from_disk(game, nginx, "--required-only")


def test_an_archive_is_rebuilt_from_its_preloaded_patch(launch, studio, game, nginx, tmp_path):
    script = tmp_path / "sources/world.js"
    write(script, noise(100 * KIB, "script").hex(" ").encode())
    write_zip(script.parent, studio.build / "scripts.zip", 2021)
    launch.release("1")
    game.install(nginx.url)
    write(script, SCRIPT + script.read_bytes())
    write_zip(script.parent, studio.build / "scripts.zip", 2021)
    launch.publish("2")
    assert downloaded(game.run("update")) < 2 * METADATA_BYTES and learnt_from(game.folder) == set()
    launch.unlock("2")
    assert_unlocks_from_disk(game, nginx, "--prefer", "time")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_key_from_the_host_unlocks_with_no_network(encoding, live, launch, studio, game):
    launch.publish_secrets("2")
    game.run("update")
    key = launch.key_file("2")
    key.write_text(key.read_text().upper() + "\r\n", encoding)
    studio.repository.rename(studio.home / "gone")
    studio.repository.mkdir()
    game.run("update", "--release-key", key)
    assert game.differences() == []


def test_health_reports_name_no_file_of_a_locked_release(launch, shoal, game, nginx):
    launch.publish_secrets("1")
    game.install(nginx.url, "--release-key", launch.key_file("1"))
    (game.folder / NAME).unlink()
    with fleet_tracker(shoal) as tracker:
        game.run("verify", "--report", tracker.url, expect=6)
        wait_until(tracker.outcomes, "the report")
        assert tracker.titles()[0]["files"] == []

        launch.unlock("1")
        game.run("poll")
        game.run("verify", "--report", tracker.url, expect=6)
        wait_until(lambda: tracker.titles()[0]["files"], "the file's name")


def test_a_preload_continues_after_a_kill_and_damage_costs_only_a_download(launch, shoal, game, faulty):
    size = launch.publish_secrets("1").json["install_bytes"]
    command = shoal.command("install", faulty.url, game.folder, "--trust", launch.studio.public_key)

    def slices():
        return [path for path in files_in(preload_folder(game)) if path.stat().st_size == MIB]

    with Gate(3 * MIB + KIB) as faulty.fault, subprocess.Popen(command) as client:
        wait_until(lambda: len(slices()) >= 2, "two slices")
        client.kill()
    faulty.fault = lambda exchange: None
    assert not game.status()["preloaded"]
    assert downloaded(game.run("update", expect=WAITING)) < size - MIB

    overwrite(slices()[0], 500 * KIB, b"rot")
    launch.unlock("1")
    assert 0 < downloaded(game.run("update")) < 1.1 * MIB
    assert game.differences() == []


def test_a_preload_that_cannot_be_made_does_not_fail_the_update(live, launch, studio, game):
    before = studio.objects()
    launch.publish_secrets("2")
    assert not game.run("update", "--max-download", "1MB").json["preloaded"]
    for path in studio.objects() - before:
        if path.stat().st_size > MIB:
            path.unlink()
    result = game.run("update")
    assert not result.json["preloaded"] and "not preloaded yet" in result.stderr


def test_a_withdrawn_preload_is_deleted(live, launch, studio, game):
    launch.publish_secrets("2")
    game.run("update")
    studio.shoal.run("withdraw", studio.repository, "2", "--key", studio.key)
    assert game.run("update").json["locked_version"] is None
    assert not preload_folder(game).exists()


def test_mistakes_that_would_leak_are_refused(launch, shoal, studio):
    launch.release("1")
    before = fingerprint(studio.repository)
    add_secrets(studio.build)
    assert "give its --secret" in studio.publish("2", expect=2).json["error"]
    shoal.run("secret", "other")
    assert "sealed no release" in studio.publish("2", "--secret", "other", expect=2).json["error"]
    assert fingerprint(studio.repository) == before

    text = launch.secret[1].read_text()
    refusal = studio.publish("2", "--secret", text.strip(), expect=2)
    assert text.strip() not in refusal.stdout + refusal.stderr
    write(studio.build / "notes.txt", text.encode())
    assert "studio's secret" in launch.publish("2", expect=2).json["error"]
    shoal.run("secret", launch.secret[1], expect=2)
    assert launch.secret[1].read_text() == text and launch.secret[1].stat().st_mode & 0o077 == 0


def test_a_title_stays_sealed_when_its_channel_starts_anew(launch, studio, game):
    keys = Keyring(studio)
    launch.release("1")
    keys.replace_signer("--revoke")
    add_secrets(studio.build)
    assert "give its --secret" in studio.publish("2", expect=2).json["error"]
    launch.release("2")
    game.install(studio.repository, trust=keys.title)
    assert game.differences() == [] and learnt_from(studio.repository) == set()
