"""Choosing what is installed, and when: pins, channels, dry runs, staging and leases."""

import os

from tests.e2e.support.files import MIB, fingerprint
from tests.e2e.support.processes import background
from tests.e2e.support.roles import METADATA_BYTES, downloaded


def test_install_of_a_version_holds_until_unpin(studio, v1, game, nginx):
    studio.publish_revision("2")
    game.install(nginx.url, "--version", "1")
    held = game.run("update").json
    assert (held["version"], held["offered_version"], held["pinned"]) == ("1", "2", True)
    assert game.differences(v1) == []

    game.run("unpin")
    assert game.run("update").json["version"] == "2"
    assert game.differences() == []


def test_a_rollback_holds_through_updates_and_is_not_repeated(installed, studio, v1):
    studio.publish_revision("2")
    installed.run("update")
    assert installed.status()["previous_version"] == "1"
    installed.run("rollback")
    studio.publish_revision("3")
    assert installed.run("update").json["version"] == "1"
    installed.run("rollback", expect=8)
    assert installed.differences(v1) == []


def test_pin_fetches_a_version_that_was_never_installed(studio, v1, game, nginx):
    studio.publish_revision("2")
    game.install(nginx.url)
    assert game.run("pin", "1").json["pinned"]
    assert game.differences(v1) == []


def test_a_change_of_channel_is_remembered(installed, studio, v1):
    studio.publish_revision("2-beta", "--channel", "beta")
    assert installed.run("update", "--channel", "beta").json["version"] == "2-beta"
    studio.publish_revision("3-beta", "--channel", "beta")
    assert installed.run("update").json["version"] == "3-beta"
    assert installed.status()["channel"] == "beta"
    installed.run("update", "--channel", "stable")
    assert installed.differences(v1) == []


def test_queries_change_nothing_and_a_dry_run_tells_the_true_download(installed, studio):
    studio.publish_revision("2")
    before = fingerprint(installed.folder)
    assert installed.status()["version"] == "1"
    dry_run = installed.run("update", "--dry-run")
    assert fingerprint(installed.folder) == before
    assert (dry_run.json["dry_run"], dry_run.json["version"]) == (True, "2")
    assert downloaded(dry_run) < METADATA_BYTES
    assert dry_run.json["disk_needed"] >= 2 * MIB

    assert downloaded(installed.run("update")) == dry_run.json["download_bytes"]
    assert installed.differences() == []


def test_a_dry_run_of_an_install_makes_no_folder(v1, game, nginx):
    planned = game.install(nginx.url, "--dry-run").json["download_bytes"]
    assert not game.folder.exists()
    assert downloaded(game.install(nginx.url)) == planned


def test_a_staged_update_is_committed_without_another_download(installed, studio, v1, nginx):
    studio.publish_revision("2")
    assert installed.run("update", "--stage").json["staged"]
    status = installed.status()
    assert (status["version"], status["staged_version"]) == ("1", "2")
    assert installed.differences(v1) == []

    nginx.take_log()
    installed.run("update")
    assert [request.path for request in nginx.take_log()] == ["/channels/stable.bin"]
    assert installed.differences() == []


def test_a_staged_update_gives_way_to_a_newer_release(installed, studio):
    studio.publish_revision("2")
    installed.run("update", "--stage")
    studio.publish_revision("3")
    assert installed.run("update").json["version"] == "3"
    assert installed.differences() == []


def test_a_running_game_keeps_its_release_and_passes_on_its_exit_code(installed, studio, v1):
    studio.publish_revision("2")
    script = "echo up; read -r _; exit 42"
    with background(installed.shoal.command("run", installed.folder, "--", "sh", "-c", script)) as process:
        assert process.stdout.readline() == "up\n"
        installed.run("update", "--stage")
        installed.run("update", expect=7)
        installed.run("uninstall", expect=7)
        assert installed.differences(v1) == []
        process.communicate("quit\n")
        assert process.returncode == 42
    assert downloaded(installed.run("update")) < METADATA_BYTES
    assert installed.differences() == []


def test_a_rollback_never_leads_to_a_version_that_the_studio_withdrew(studio, v1, game, nginx):
    studio.publish_revision("2")
    game.install(nginx.url)
    studio.promote("1")
    game.run("update")
    game.run("rollback", expect=8)
    assert game.differences(v1) == []


def test_a_pin_follows_a_staged_switch_to_a_channel_with_its_own_build(studio, v1, game, nginx):
    studio.publish_revision("1", "--channel", "beta")
    game.install(nginx.url, "--version", "1")
    game.run("update", "--channel", "beta", "--stage")
    assert game.differences(v1) == []
    assert game.run("update").json["pinned"]
    assert game.differences() == []


def test_a_game_that_outlives_its_launcher_keeps_the_lease(installed, studio, v1, tmp_path):
    studio.publish_revision("2")
    os.mkfifo(tmp_path / "quit")
    installed.run("run", "--", "sh", "-c", 'timeout 60 cat "$0" >/dev/null 2>&1 &', tmp_path / "quit")
    installed.run("update", expect=7)
    assert installed.differences(v1) == []
    (tmp_path / "quit").write_text("")
