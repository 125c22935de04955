"""What scripts and people rely on: exit codes, JSON, help and the log."""

import contextlib
import os
import re
import subprocess

import pytest

from tests.e2e.support.processes import refusing_connections

COMMANDS = (
    "keygen publish promote diff title install update status verify repair rollback pin unpin uninstall "
    "run serve"
).split()


def plain(shoal, *arguments):
    return subprocess.run([shoal.binary, *arguments], capture_output=True, encoding="utf-8")


@pytest.mark.parametrize("command", COMMANDS)
def test_help_lists_each_command_and_gives_an_example_of_it(command, shoal):
    assert f"  {command} " in plain(shoal, "--help").stdout
    result = plain(shoal, command, "--help")
    assert result.returncode == 0
    assert f"shoal {command} " in result.stdout.partition("Example")[2]


def assert_reports_failure(result):
    assert (result.json["ok"], result.json["exit_code"]) == (False, result.exit_code)
    assert result.json["error"]


@pytest.mark.parametrize(
    "arguments",
    [
        "frobnicate",
        "install",
        "update game --no-such-flag",
        "update game --limit quickly",
        "update game --header no-colon",
        "update game --threads -1",
        "status nowhere",
        "install repository other --trust missing.pub",
        "install repository other --trust key",
        "install repository other --trust key.pub --channel ../keys/1",
        "publish nowhere repository --key key --version 2",
        "publish build repository --key key.pub --version 2",
        "publish build repository --key key --version 2 --effort heroic",
        "publish build repository --key key --version 2 --meta no-equals-sign",
        "serve nowhere --listen 127.0.0.1:0",
    ],
)
def test_wrong_usage_is_exit_2_with_json(arguments, shoal, studio, v1):
    shoal.run("install", "repository", "game", "--trust", "key.pub", cwd=studio.home)
    assert_reports_failure(shoal.run(*arguments.split(), expect=2, cwd=studio.home))


def test_a_source_that_is_down_is_exit_4_and_is_named(v1, game):
    with refusing_connections() as url:
        result = game.install(url, expect=4)
    assert_reports_failure(result)
    assert url in result.json["error"]


def test_damage_is_exit_6_and_names_the_cure(installed):
    (installed.folder / "bin/game").unlink()
    result = installed.run("verify", expect=6)
    assert_reports_failure(result)
    assert "repair" in result.json["error"]


def test_a_release_that_is_not_on_offer_is_exit_8(installed, studio, shoal):
    assert_reports_failure(installed.run("pin", "7", expect=8))
    assert_reports_failure(installed.run("rollback", expect=8))
    assert_reports_failure(studio.promote("7", expect=8))
    assert_reports_failure(shoal.run("diff", studio.repository, "1", "7", expect=8))
    assert not installed.status()["pinned"]


def test_without_json_results_go_to_stdout_and_errors_to_stderr(installed, studio, shoal):
    studio.publish_revision("2.5")
    done = plain(shoal, "update", installed.folder)
    assert done.returncode == 0 and "2.5" in done.stdout
    assert "\r" not in done.stderr and "\x1b" not in done.stderr

    failed = plain(shoal, "pin", installed.folder, "7.7")
    assert (failed.returncode, failed.stdout) == (8, "")
    assert "7.7" in failed.stderr


def test_verbose_logs_one_line_for_each_step(installed, studio):
    steps = ["channel checked", "plan made", "commit done"]

    def logged_steps(*flags):
        lines = installed.run("update", *flags).stderr.splitlines()
        return [step for line in lines for step in steps if line.startswith(step)]

    studio.publish_revision("2")
    assert logged_steps("-v") == steps
    studio.publish_revision("3")
    assert logged_steps() == []


def test_a_terminal_gets_a_bar_with_the_rate_and_the_time_left(v1, game, studio, shoal, nginx):
    screen, terminal = os.openpty()
    command = [shoal.binary, "install", nginx.url, game.folder, "--trust", studio.public_key, "--limit", "2M"]
    shown = b""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=terminal) as process:
        os.close(terminal)
        with open(screen, "rb", buffering=0) as output, contextlib.suppress(OSError):  # EIO is a pty's end
            while more := output.read(4096):
                shown += more
    assert process.returncode == 0
    assert re.search(rb"downloading \[#+ *\] .+ of .+B/s, \d+:\d\d left", shown)
