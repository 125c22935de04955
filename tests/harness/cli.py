"""Runs the shoal program and reads its JSON."""

import json
import os
import shlex
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Result:
    json: dict[str, Any]  # The last line of standard output.
    stdout: str
    stderr: str
    exit_code: int
    seconds: float


class CommandFailed(Exception):
    """A command ended with an unexpected exit code, or without its line of JSON."""


class Shoal:
    """`launcher` is a command that runs the program, such as `setpriv ...`. `timeout` is in seconds."""

    def __init__(self, binary: Path, *, launcher: Sequence[str] = (), timeout: float | None = None) -> None:
        self.binary = binary.resolve()
        self._launcher = launcher
        self._timeout = timeout

    def command(self, *args: str | Path) -> list[str]:
        """The command line that `run` uses. --json follows the subcommand, so that it precedes any `--`."""
        words = [str(arg) for arg in args]
        return [*self._launcher, str(self.binary), *words[:1], "--json", *words[1:]]

    def run(
        self,
        *args: str | Path,
        expect: int | None = 0,
        env: Mapping[str, str] | None = None,
        cwd: Path | None = None,
    ) -> Result:
        """Raises CommandFailed unless the exit code is `expect`; None accepts any. `env` adds variables."""
        command = self.command(*args)
        started = time.monotonic()
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env={**os.environ, **(env or {})},
            cwd=cwd,
            timeout=self._timeout,
        )
        seconds = time.monotonic() - started
        transcript = f"{shlex.join(command)}\n{done.stdout}{done.stderr}"
        if expect is not None and done.returncode != expect:
            raise CommandFailed(f"exit code {done.returncode}, not {expect}: {transcript}")
        try:
            report = json.loads(done.stdout.rstrip("\n").rpartition("\n")[2])
        except json.JSONDecodeError as error:
            raise CommandFailed(f"the output does not end with JSON: {transcript}") from error
        return Result(report, done.stdout, done.stderr, done.returncode, seconds)
