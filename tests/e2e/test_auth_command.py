"""An --auth-command that misbehaves."""

import os

import pytest

from tests.e2e.support.admin import AdministeredNode
from tests.e2e.support.processes import HANG_SECONDS, background
from tests.harness.process import wait_until

# It outlasts every wait of a test.
HANGING = f"echo $$ >> started; exec sleep {2 * HANG_SECONDS}"
NO_DEADLINE = ("--stall-timeout", "3600")


def started(folder):
    path = folder / "started"
    return [int(word) for word in path.read_text().split()] if path.exists() else []


def assert_all_ended(folder):
    for process in started(folder):
        with pytest.raises(ProcessLookupError):
            os.kill(process, 0)


@pytest.mark.parametrize("command", [HANGING, f"exec >&-; {HANGING}"])
def test_one_that_hangs_is_ended(v1, game, nginx, tmp_path, command):
    failed = game.install(nginx.url, "--auth-command", command, "--stall-timeout", "0.05", expect=4)
    assert "--auth-command did not finish in 0.4 s" in failed.json["error"]
    assert_all_ended(tmp_path)


def test_one_that_prints_without_end_is_ended(v1, game, nginx):
    assert "a few lines" in game.install(nginx.url, "--auth-command", "yes", expect=2).json["error"]


def test_a_cancel_does_not_wait_for_it(v1, shoal, studio, game, nginx, tmp_path):
    flags = ("--trust", studio.public_key, "--auth-command", HANGING, *NO_DEADLINE)
    with background(shoal.command("install", nginx.url, game.folder, *flags)) as install:
        wait_until(lambda: started(tmp_path), "the command to start")
        install.terminate()
        assert "cancelled" in install.communicate(timeout=HANG_SECONDS)[0]
    assert_all_ended(tmp_path)


def test_a_node_stops_without_waiting_for_it(v1, shoal, studio, nginx, tmp_path):
    flags = ("--trust", studio.public_key, "--origin", nginx.url, "--auth-command", HANGING, *NO_DEADLINE)
    with AdministeredNode(shoal, tmp_path / "cache", *flags) as node:
        wait_until(lambda: started(tmp_path), "the command to start")
        assert node.stop()["ok"]
    assert_all_ended(tmp_path)


def test_a_node_tries_again_after_it_hung(v1, shoal, studio, nginx, tmp_path):
    command = f"test -e started || {{ {HANGING}; }}"
    flags = ("--trust", studio.public_key, "--origin", nginx.url, "--auth-command", command)
    with AdministeredNode(shoal, tmp_path / "cache", *flags, "--stall-timeout", "0.25",
                          "--check-interval", "0.2") as node:
        node.wait_for_complete("1")
        assert "did not finish" in node.log
