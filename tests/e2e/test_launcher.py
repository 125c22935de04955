"""The example launcher, as a player uses it."""

import signal
import subprocess

import pytest

from tests.e2e.support.faulty_server import Gate
from tests.e2e.support.files import MIB, write
from tests.e2e.support.processes import HANG_SECONDS, background


class Launcher:
    def __init__(self, shoal, studio, game, url, title_file):
        self._studio = studio
        self.publish("1", exit_code=0)
        title_file.write_text(shoal.run("title", studio.repository, "--url", url).json["title_file"])
        self.command = [shoal.binary.with_name("shoal_launcher"), title_file, game.folder]

    def publish(self, version, *flags, exit_code=0):
        script = f"#!/bin/sh\necho playing {version}; exit {exit_code}\n"
        write(self._studio.build / "bin/game", script.encode())
        self._studio.publish(version, "--meta", "launch=./bin/game", *flags)

    def __call__(self, action, expect=0):
        done = subprocess.run([*self.command, action], capture_output=True, text=True, timeout=HANG_SECONDS)
        assert done.returncode == expect, done.stderr
        return done.stdout + done.stderr


@pytest.fixture
def launcher(shoal, studio, game, faulty, tmp_path):
    return Launcher(shoal, studio, game, faulty.url, tmp_path / "game.title")


def test_it_checks_downloads_plays_repairs_and_rolls_back(launcher, game):
    assert "Version 1 can be installed" in launcher("check")
    assert "Version 1 is ready" in launcher("update")
    assert "up to date" in launcher("check") and game.differences() == []

    launcher.publish("2", "--meta", "notes=New boats")
    assert "Version 2 is available. New boats" in launcher("check")
    assert "playing 2" in launcher("play")

    (game.folder / "data/music.pak").unlink()
    assert "1 files written" in launcher("repair") and game.differences() == []

    assert "Version 1 is ready" in launcher("rollback")
    assert "playing 1" in launcher("play")
    assert "Version 2 is ready" in launcher("unpin")


def test_a_release_that_keeps_failing_is_left_behind_even_offline(launcher, faulty):
    launcher("play")
    launcher.publish("2", exit_code=3)
    assert "playing 2" in launcher("play", expect=6)
    faulty.fault = lambda exchange: exchange.answer(404)
    assert "Not updated" in launcher("play", expect=6)
    assert "Version 2 keeps failing; back to 1" in launcher("play", expect=6)
    assert "playing 1" in launcher("play")


def test_a_game_that_ctrl_c_ends_has_not_failed(launcher, game):
    launcher.publish("2", exit_code=128 + signal.SIGINT)
    assert "playing 2" in launcher("play", expect=130)
    assert game.status()["failures"] == 0


def test_it_tells_a_required_update_from_a_launcher_that_is_too_old(launcher, shoal, studio):
    launcher("update")
    launcher.publish("2")
    shoal.run("channel", studio.repository, "--key", studio.key, "--min-version", "2")
    assert "Version 2 is required" in launcher("check")
    launcher("update")
    launcher.publish("3", "--requires", "app>=2")
    assert "Get a newer launcher" in launcher("check")


def test_it_shows_progress_and_stops_at_ctrl_c(launcher, game, faulty):
    with Gate(MIB) as faulty.fault, background([*launcher.command, "update"]) as process:
        assert any(line.startswith("downloading ") for line in process.stderr)
        process.send_signal(signal.SIGINT)
        assert process.wait(HANG_SECONDS) == 130
    launcher("update")
    assert game.differences() == []


def test_mistakes_are_named(launcher):
    assert "no action 'fly'" in launcher("fly", expect=2)
    launcher.command[1].write_text("not a title file")
    assert ".pub file" in launcher("check", expect=2)
