"""Kills, Ctrl-C, rival updaters and disks that refuse."""

import json
import resource
import signal
import time
from contextlib import contextmanager

import pytest

from tests.e2e.support.disks import private_disk
from tests.e2e.support.faulty_server import Gate, Once, no_fault
from tests.e2e.support.files import MIB, files_in
from tests.e2e.support.processes import HANG_SECONDS, background, unprivileged
from tests.e2e.support.roles import downloaded

NEW_BYTES = 48 * MIB


@contextmanager
def stuck_half_way(server, game, *arguments):
    """The process of a command whose server has fallen silent after half of the new bytes."""
    command = game.shoal.command(*arguments, "--stall-timeout", str(2 * HANG_SECONDS))
    with Gate(NEW_BYTES // 2) as gate, background(command) as process:
        server.fault = gate
        gate.wait_until_reached()
        yield process
    server.fault = no_fault


def wait_until_half_is_staged(game):
    """Staged files get their full size at once, so what counts is the bytes that are no longer zero."""
    deadline = time.monotonic() + HANG_SECONDS
    while True:
        contents = (path.read_bytes() for path in files_in(game.folder / ".shoal/stage"))
        if sum(len(content) - content.count(0) for content in contents) > NEW_BYTES // 2 - 2 * MIB:
            return
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def behind(studio, v1, game, faulty):
    """The game at version 1, with a big update waiting."""
    game.install(faulty.url)
    studio.revise(NEW_BYTES)
    studio.publish("2", "--effort", "fast", "--no-patch")
    return game


def test_a_killed_install_continues_where_it_was(studio, game, faulty):
    studio.revise(NEW_BYTES)
    size = studio.publish("1", "--effort", "fast").json["size"]
    with stuck_half_way(faulty, game, "install", faulty.url, game.folder, "--trust", studio.public_key):
        wait_until_half_is_staged(game)
    assert downloaded(game.install(faulty.url)) < size - NEW_BYTES // 2 + 4 * MIB
    assert game.differences() == []


def test_a_killed_update_leaves_the_old_release_and_continues_where_it_was(behind, v1, faulty):
    with stuck_half_way(faulty, behind, "update", behind.folder):
        wait_until_half_is_staged(behind)
    assert behind.differences(v1) == []
    assert downloaded(behind.run("update")) < NEW_BYTES // 2 + 8 * MIB
    assert behind.differences() == []


def test_ctrl_c_ends_a_stalled_update_with_130(behind, v1, faulty):
    with stuck_half_way(faulty, behind, "update", behind.folder) as process:
        process.send_signal(signal.SIGINT)
        output, _ = process.communicate(timeout=HANG_SECONDS)
    assert process.returncode == json.loads(output)["exit_code"] == 130
    assert behind.differences(v1) == []
    behind.run("update")
    assert behind.differences() == []


def test_a_second_updater_is_told_to_wait_while_status_still_answers(behind, faulty):
    with stuck_half_way(faulty, behind, "update", behind.folder):
        for command in ["update", "repair", "uninstall"]:
            behind.run(command, expect=7)
        assert behind.status()["version"] == "1"


def test_updaters_that_start_at_once_leave_the_new_release(installed, studio, cleanup):
    studio.publish_revision("2")
    command = installed.shoal.command("update", installed.folder)
    rivals = [cleanup.enter_context(background(command)) for _ in range(4)]
    assert {rival.wait(HANG_SECONDS) for rival in rivals} in ({0}, {0, 7})
    assert installed.differences() == []


@pytest.fixture
def small_disk(tmp_path):
    with private_disk(tmp_path / "disk", "-t", "tmpfs", "-o", "size=32m", "tmpfs") as disk:
        yield disk


def assert_full_disk_is_survived(disk, game, old_tree):
    error = game.run("update", expect=5).json["error"]
    assert "need" in error and "free" in error
    assert game.differences(old_tree) == []
    game.run("verify")
    disk.unfill()
    game.run("update")
    assert game.differences() == []


@pytest.mark.parametrize("free_bytes", [0, MIB])
def test_a_full_disk_is_found_before_the_download(free_bytes, small_disk, studio, v1, faulty):
    game = small_disk.game(studio)
    game.install(faulty.url)
    studio.publish_revision("2")
    small_disk.fill(leaving=free_bytes)
    faulty.log.clear()
    game.run("update", expect=5)
    assert not any(exchange.is_content for exchange in faulty.log)
    assert_full_disk_is_survived(small_disk, game, v1)


def test_a_disk_that_fills_during_the_download_keeps_the_old_release(small_disk, studio, v1, faulty):
    game = small_disk.game(studio)
    game.install(faulty.url)
    studio.publish_revision("2")
    faulty.fault = Once(lambda _exchange: small_disk.fill())
    assert_full_disk_is_survived(small_disk, game, v1)


def test_a_disk_that_fills_before_the_commit_keeps_the_old_release(small_disk, studio, v1, nginx):
    game = small_disk.game(studio)
    game.install(nginx.url)
    studio.publish_revision("2")
    game.run("update", "--stage")
    small_disk.fill()
    assert_full_disk_is_survived(small_disk, game, v1)


def test_the_space_that_a_dry_run_names_is_enough_to_update_and_roll_back(small_disk, studio, v1, nginx):
    game = small_disk.game(studio)
    game.install(nginx.url)
    studio.publish_revision("2")
    needed = game.run("update", "--dry-run").json["disk_needed"]
    small_disk.fill(leaving=needed + resource.getpagesize())
    game.run("update")
    assert game.differences() == []
    game.run("rollback")
    assert game.differences(v1) == []


def test_a_folder_that_may_not_be_written_keeps_the_old_release(installed, studio, v1, cleanup):
    studio.publish_revision("2")
    installed.shoal = unprivileged(installed.shoal)
    locked = installed.folder / "data"
    locked.chmod(0o555)
    cleanup.callback(locked.chmod, 0o755)
    assert "data" in installed.run("update", expect=5).json["error"]
    assert installed.differences(v1) == []
    locked.chmod(0o755)
    installed.run("update")
    assert installed.differences() == []
