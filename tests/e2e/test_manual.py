"""The man page and the shells' completions tell what the commands declare."""

import os
import re
import select
import subprocess
from pathlib import Path

import pytest

from tests.e2e.support.processes import HANG_SECONDS, program

SCRIPTS = Path(__file__).parents[2] / "clients/cli/completion"
SHELLS = {
    "bash": (["--norc", "--noprofile"], f"source '{SCRIPTS}/shoal.bash'"),
    "zsh": (["--no-rcs"], f"fpath=('{SCRIPTS}' $fpath); autoload compinit; compinit -u -D"),
    "fish": (["--no-config"], f"source '{SCRIPTS}/shoal.fish'"),
}
# What is typed before Tab, and the arguments that the line then holds.
TYPED = {
    "uninst": ["uninstall"],
    "node purg": ["node", "purge"],
    "update game --dry": ["update", "game", "--dry-run"],
    "publish --effort ma": ["publish", "--effort", "max"],
    "publish --effort=fa": ["publish", "--effort=fast"],
    "install 'a b' --trust stu": ["install", "a b", "--trust", "studio key.pub"],
    "run game -- stu": ["run", "game", "--", "studio key.pub"],
}


def output(shoal, *arguments):
    return subprocess.check_output([shoal.binary, *arguments], encoding="utf-8")


def offers(shoal, *typed):
    return [line.partition("\t")[0] for line in output(shoal, "complete", "--", *typed).splitlines()]


def commands_in_help(shoal, *parent):
    """Every command below `parent`, as --help lists them, with its long options."""
    text = output(shoal, *parent, "--help").partition("\nExamples:")[0]
    options, _, commands = text.partition("\nSubcommands:")
    yield parent, re.findall(r"^  (?:-\w,)?(--[\w-]+)", options, re.MULTILINE)
    for name in re.findall(r"^  (\S+)", commands, re.MULTILINE):
        yield from commands_in_help(shoal, *parent, name)


def test_the_page_and_the_completions_hold_every_command_and_option(shoal):
    groff = [program("groff", "groff-base"), "-man", "-ww", "-Tutf8", "-P-cbou", "-rLL=400n"]
    page = subprocess.run(groff, input=output(shoal, "manual"), capture_output=True, encoding="utf-8")
    assert (page.returncode, page.stderr) == (0, "")
    general, *sections = re.split(r"^   (?=shoal )", page.stdout, flags=re.MULTILINE)
    by_command = {tuple(section.partition("\n")[0].split()[1:]): section for section in sections}
    declared = dict(commands_in_help(shoal))
    assert ("node", "status") in declared and set(by_command) == set(declared) - {()}
    for command, options in declared.items():
        assert offers(shoal, *command, "--") == options
        assert all(option in general + by_command.get(command, "") for option in options)
        assert not command or command[-1] in offers(shoal, *command[:-1], "")


def test_the_page_keeps_examples_as_they_are_typed(shoal):
    groff = [program("groff", "groff-base"), "-man", "-Tutf8", "-P-cbou"]
    page = subprocess.check_output(groff, input=output(shoal, "manual"), encoding="utf-8")
    assert "shoal tracker --listen '[::]:6969'" in page
    assert "shoal install SOURCE DIR --trust TEXT [OPTIONS]" in page


@pytest.mark.parametrize(
    "typed",
    [("install", ""), ("update", "--source", ""), ("node", "--cache", "st"), ("run", "x", "--", "--"),
     ("[a,b]", "no", "such", "'")],
)
def test_where_a_file_may_follow_nothing_is_offered(typed, shoal):
    assert offers(shoal, *typed) == []


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_in_a_real_shell(shell, shoal, tmp_path):
    flags, setup = SHELLS[shell]
    (tmp_path / "studio key.pub").touch()
    # It stands in for the program once Enter is pressed, and records the line.
    recorder = tmp_path / "bin/shoal"
    recorder.parent.mkdir()
    recorder.write_text(f"""#!/bin/sh
        [ "$1" != complete ] || exec '{shoal.binary}' "$@"
        printf '%s\\n' "$@" > line
        echo recorded-$((1 + 1))""")
    recorder.chmod(0o755)
    variables = {"PATH": f"{recorder.parent}:{os.defpath}", "HOME": str(tmp_path), "TERM": "xterm"}
    screen, terminal = os.openpty()

    def enter(keys, awaited):
        os.write(screen, keys.encode() + b"\n")
        shown = b""
        while awaited not in shown:
            assert select.select([screen], [], [], HANG_SECONDS)[0], shown
            shown += os.read(screen, 4096)

    command = ["setsid", "--ctty", program(shell, shell), *flags]
    with subprocess.Popen(command, stdin=terminal, stdout=terminal, stderr=terminal,
                          env=variables) as process:
        try:
            enter(f"{setup}; shoal", b"recorded-2")
            for typed, line in TYPED.items():
                enter(f"shoal {typed}\t", b"recorded-2")
                assert (tmp_path / "line").read_text().splitlines() == line
        finally:
            process.kill()
            os.close(screen)
            os.close(terminal)
