"""A program that runs beside a test or a benchmark, and what it printed."""

import json
import os
import re
import shlex
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from tests.harness.cli import CommandFailed

PATIENCE_SECONDS = 120
POLL_SECONDS = 0.01
LOG_TAIL = 4000
ENDED_YET = os.WEXITED | os.WNOHANG | os.WNOWAIT

T = TypeVar("T")


def wait_until(condition: Callable[[], T | None], what: str, seconds: float = PATIENCE_SECONDS) -> T:
    """The condition's first true value. Raises TimeoutError, naming `what`, if there is none in time."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(POLL_SECONDS)
    return value


class Process:
    """Starts at once in the process group `group`, whose owner ends it. Standard error goes to `log`.

    Every wait raises CommandFailed, with the program's output, if the program ends first or takes too long.
    """

    def __init__(self, command: Sequence[str], log: Path, group: int) -> None:
        self._command = command
        self._log = log
        self._lines: list[tuple[float, str]] = []
        self._printed = threading.Condition()
        self._output_ended = False
        self.started_at = time.monotonic()
        with log.open("wb") as errors:
            self._popen = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                                           stderr=errors, errors="replace", process_group=group)
        self.id = self._popen.pid
        threading.Thread(target=self._read_output, daemon=True).start()

    @property
    def running(self) -> bool:
        """An ended program is left a zombie, whose CPU time can still be read."""
        return self._popen.returncode is None and not os.waitid(os.P_PID, self.id, ENDED_YET)

    @property
    def stdout(self) -> str:
        return "".join(line for _, line in self._lines)

    @property
    def stderr(self) -> str:
        return self._log.read_text(errors="replace")

    def wait_for(self, pattern: str, seconds: float = PATIENCE_SECONDS) -> re.Match[str]:
        """The first match in a line of standard output."""
        return self._wait_for_line(pattern, seconds)[1]

    def wait_for_log(self, pattern: str) -> re.Match[str]:
        """The first match in standard error."""
        return self.wait_until(lambda: re.search(pattern, self.stderr), f"a log line with {pattern}")

    def wait_until(self, condition: Callable[[], T | None], what: str) -> T:
        try:
            wait_until(lambda: not self.running or condition(), what)
        except TimeoutError as error:
            raise self._failure(str(error)) from None
        if value := condition():
            return value
        raise self._failure(f"it ended before {what}")

    def result(self, seconds: float = PATIENCE_SECONDS) -> dict[str, Any]:
        """Shoal's line of JSON, which must tell of success. The program may go on running."""
        report: dict[str, Any] = json.loads(self.wait_for(r"^\{.*", seconds)[0])
        if not report["ok"]:
            raise self._failure("it failed")
        return report

    def finished_at(self) -> float:
        """When the line of JSON came, by time.monotonic."""
        return self._wait_for_line(r"^\{", PATIENCE_SECONDS)[0]

    def wait(self) -> int:
        """The exit code."""
        try:
            return self._popen.wait(PATIENCE_SECONDS)
        except subprocess.TimeoutExpired:
            raise self._failure("it did not end") from None

    def stop(self) -> int:
        """Asks it to end, and gives the exit code."""
        self._popen.terminate()
        return self.wait()

    def kill(self) -> None:
        self._popen.kill()
        self._popen.wait()

    def freeze(self) -> None:
        self._popen.send_signal(signal.SIGSTOP)

    def thaw(self) -> None:
        self._popen.send_signal(signal.SIGCONT)

    def peak_memory(self) -> int:
        """In bytes. It can be read only while the program runs."""
        peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{self.id}/status").read_text())
        if peak is None:
            raise self._failure("it ended before its memory was read")
        return int(peak[1]) * 1024

    def cpu_seconds(self) -> float:
        """With that of its running children, such as nginx's workers. Read it before wait, stop or kill."""
        children = Path(f"/proc/{self.id}/task/{self.id}/children").read_text().split()
        stats = (Path(f"/proc/{member}/stat").read_text() for member in (self.id, *children))
        ticks = sum(int(field) for stat in stats for field in stat.rpartition(")")[2].split()[11:13])
        return ticks / os.sysconf("SC_CLK_TCK")

    def _read_output(self) -> None:
        assert self._popen.stdout is not None
        with self._popen.stdout as output:
            for line in output:
                with self._printed:
                    self._lines.append((time.monotonic(), line))
                    self._printed.notify_all()
        with self._printed:
            self._output_ended = True
            self._printed.notify_all()

    def _wait_for_line(self, pattern: str, seconds: float) -> tuple[float, re.Match[str]]:
        def search() -> tuple[float, re.Match[str]] | None:
            matches = ((at, match) for at, line in self._lines if (match := re.search(pattern, line)))
            return next(matches, None)

        with self._printed:
            self._printed.wait_for(lambda: self._output_ended or search(), seconds)
            if found := search():
                return found
        raise self._failure(f"it printed no line with {pattern}")

    def _failure(self, what: str) -> CommandFailed:
        return CommandFailed(f"{what}: {shlex.join(self._command)}\n{self.stdout}{self.stderr[-LOG_TAIL:]}")
