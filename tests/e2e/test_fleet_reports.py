"""What the command line tells a tracker, and when."""

import socket
import threading

import pytest

from tests.e2e.support.files import MIB, overwrite, overwrite_unnoticed, write
from tests.e2e.support.fleet import fleet_tracker
from tests.e2e.support.nodes import largest_object
from tests.e2e.support.processes import HANG_SECONDS, refusing_connections
from tests.harness.process import wait_until
from tests.harness.servers import LOOPBACK


@pytest.fixture
def tracker(shoal, cleanup):
    return cleanup.enter_context(fleet_tracker(shoal))


@pytest.fixture
def reporting(tracker):
    return "--report", tracker.url, "--platform", "Linux", "--network", "wifi"


def wait_for_outcomes(tracker, expected):
    wait_until(lambda: sum(tracker.outcomes().values()) >= sum(expected.values()), "the reports", 20)
    assert tracker.outcomes() == expected


def test_installs_and_updates_tell_their_bytes_by_source_and_mirror(studio, game, nginx, tracker, reporting):
    studio.publish("1", "--title", "harbour")
    first = game.install(nginx.url, *reporting).json["bytes"]
    studio.publish_revision("2")
    game.run("update", "--dry-run", *reporting)
    second = game.run("update", "--source", studio.repository, *reporting).json["bytes"]
    game.run("update", *reporting)

    wait_for_outcomes(tracker, {"1 check none": 1, "1 download none": 1, "1 verification none": 1,
                                "2 check none": 2, "2 download none": 1, "2 verification none": 1})
    sizes = tracker.counts("bytes_total", "release", "source")
    assert (sizes["1 origin"], sizes["2 origin"]) == (first["origin"], second["origin"])
    assert sizes["2 reused"] == second["reused"] > MIB
    assert tracker.counts("mirror_bytes_total", "mirror") == {
        nginx.url.removeprefix("http://"): first["origin"], "folder": second["origin"]}
    assert tracker.counts("device_reports_total", "title", "platform", "network") == {"harbour linux wifi": 7}


def test_nothing_is_sent_unless_this_very_command_asks(studio, game, tracker, reporting):
    studio.publish("1")
    studio.shoal.run("channel", studio.repository, "--key", studio.key, "--tracker", tracker.url)
    game.install(studio.repository, *reporting)
    wait_until(tracker.outcomes, "the install's report")
    before = tracker.outcomes()
    studio.publish_revision("2")
    game.run("update", "--platform", "linux")
    game.run("verify")
    game.run("run", "--", "true")
    assert tracker.outcomes() == before


def test_a_report_names_no_device_folder_or_token(studio, v1, game, nginx):
    sent = bytearray()
    with socket.create_server((LOOPBACK, 0)) as listener:
        def record():
            with listener.accept()[0] as connection:
                while part := connection.recv(MIB):
                    sent.extend(part)

        listener.settimeout(HANG_SECONDS)
        recorder = threading.Thread(target=record)
        recorder.start()
        # It never answers, which must not fail the install.
        game.install(f"{nginx.url}/?token=secret", "--header", "X-Token: secret", "--device-id", "secret",
                     "--report", f"http://{LOOPBACK}:{listener.getsockname()[1]}")
        recorder.join()
    assert sent.startswith(b"POST /report ") and game.status()["title"].encode() in sent
    assert b"secret" not in sent and b"player" not in sent and len(sent) < 512


def test_a_tracker_that_is_down_changes_nothing(installed, studio):
    studio.publish_revision("2")
    with refusing_connections() as url:
        result = installed.run("update", "--report", url, "-v")
    assert "health report lost" in result.stderr and not installed.differences()


def test_verify_names_the_damaged_files(installed, tracker, reporting):
    installed.run("verify", *reporting)
    overwrite_unnoticed(installed.folder / "data/world.pak", 5, b"rot")
    installed.run("verify", *reporting, expect=6)
    wait_for_outcomes(tracker, {"1 verification none": 1, "1 verification damaged": 1})
    assert tracker.titles()[0]["files"] == [{"version": "1", "path": "data/world.pak", "failures": 1}]


@pytest.mark.parametrize("is_folder", [False, True])
def test_wrong_bytes_fail_verification_and_missing_ones_only_the_download(
    is_folder, studio, v1, game, nginx, tracker, reporting
):
    source = studio.repository if is_folder else nginx.url
    pack = largest_object(studio)
    overwrite(pack, MIB, b"rot")
    game.install(source, *reporting, expect=4)
    pack.unlink()
    game.install(source, *reporting, expect=4)
    wait_for_outcomes(tracker, {"1 download unavailable": 2, "1 verification damaged": 1})


def test_a_wrong_key_fails_verification(studio, v1, game, shoal, tracker, reporting, tmp_path):
    shoal.run("keygen", tmp_path / "other")
    game.install(studio.repository, *reporting, trust=tmp_path / "other.pub", expect=3)
    wait_for_outcomes(tracker, {"(unknown) download untrusted": 1, "(unknown) verification untrusted": 1})


def test_a_preload_counts_for_the_sealed_release(studio, game, shoal, tracker, reporting):
    sealed = ("--secret", studio.home / "secret")
    shoal.run("secret", sealed[1])
    studio.publish("1", *sealed)
    shoal.run("unlock", studio.repository, "1", "--key", studio.key, *sealed)
    game.install(studio.repository)
    before = studio.objects()
    studio.publish_revision("2", *sealed)
    pack = max(studio.objects() - before, key=lambda path: path.stat().st_size)
    pack.rename(studio.home / "aside")
    game.run("update", *reporting)
    (studio.home / "aside").rename(pack)
    size = game.run("update", *reporting).json["bytes"]["origin"]
    game.run("update", *reporting)
    wait_for_outcomes(tracker, {"1 check none": 3, "2 download unavailable": 1, "2 download none": 1,
                                "2 verification none": 1})
    assert size > MIB and tracker.counts("bytes_total", "release", "source") == {"2 origin": size}


def test_loads_and_a_fallback_are_told_of_the_release_that_failed(studio, game, tracker, reporting):
    write(studio.build / "bin/game", b"#!/bin/sh\nexit 0\n")
    studio.publish("1")
    game.install(studio.repository)
    game.run("run", *reporting, "--", "bin/game")
    write(studio.build / "bin/game", b"#!/bin/sh\nexit 1\n")
    studio.publish("2")
    game.run("update")
    game.run("fail", "data/music.pak", *reporting)
    for _ in range(2):
        game.run("run", *reporting, "--", "bin/game", expect=1)
    assert game.status()["version"] == "1"

    wait_until(lambda: "2 fallback none" in tracker.outcomes(), "the fallback", 20)
    assert {key: count for key, count in tracker.outcomes().items() if "verification" not in key} == {
        "1 load none": 1, "2 load damaged": 3, "2 fallback none": 1}
    assert tracker.titles()[0]["files"] == [{"version": "2", "path": "data/music.pak", "failures": 1}]


@pytest.mark.parametrize("flags, message", [
    (("--report", "tracker"), "tracker"),
    (("--report", f"http://{LOOPBACK}:1", "--platform", "Steam Deck"), "cannot be a platform"),
    (("--report", f"http://{LOOPBACK}:1", "--network", "x" * 33), "cannot be a kind of network"),
])
def test_malformed_options_are_refused_before_any_change(flags, message, studio, v1, game):
    assert message in game.install(studio.repository, *flags, expect=2).json["error"]
    assert not game.folder.exists()
