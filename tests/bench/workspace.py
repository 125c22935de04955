"""Runs and measures programs in a scratch folder, so that no run pays for the one before it."""

import itertools
import os
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tests.bench.cleanup import empty_files
from tests.bench.folders import STAT_BLOCK
from tests.bench.units import KIB
from tests.harness.cli import CommandFailed, Shoal


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_memory: int
    bytes_written: int
    json: dict[str, Any]


class Workspace:
    """The caller owns `folder`, and removes it at the end."""

    def __init__(self, binary: Path, folder: Path) -> None:
        self.folder = folder
        self.key = folder / "key"
        self.public_key = folder / "key.pub"
        self.program = Shoal(binary)
        self._numbers = itertools.count()
        self._usage = folder / "usage"
        # Through GNU time, because a child of this process would start with this process's peak memory.
        self._meter = ["/usr/bin/time", "--quiet", "--format=%U %S %M %O", f"--output={self._usage}"]
        self.shoal("keygen", self.key)

    def new_path(self) -> Path:
        return self.folder / str(next(self._numbers))

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A path that does not exist yet, whose space is given back afterwards."""
        path = self.new_path()
        try:
            yield path
        finally:
            empty_files(path)

    def shoal(self, *args: str | Path, wrapper: Sequence[str] = ()) -> Cost:
        os.sync()
        result = Shoal(self.program.binary, launcher=[*self._meter, *wrapper]).run(*args, cwd=self.folder)
        return self._cost(result.seconds, result.json)

    def publish(self, build: Path, repository: Path, version: int, *options: str) -> Cost:
        required = ("--key", self.key, "--version", str(version))
        return self.shoal("publish", build, repository, *required, *options)

    def peer(self, *command: str | Path) -> Cost:
        """Its time includes making the result durable, which Shoal does by itself."""
        return self.measure(*command, then_sync=True)

    def measure(self, *command: str | Path, then_sync: bool = False) -> Cost:
        os.sync()
        started = time.monotonic()
        done = subprocess.run([*self._meter, *command], capture_output=True, text=True, errors="replace")
        if done.returncode != 0:
            raise CommandFailed(f"{command[0]} ended with {done.returncode}: {done.stdout}{done.stderr}")
        if then_sync:
            subprocess.run(["sync", "-f", self.folder], check=True)
        return self._cost(time.monotonic() - started, {})

    def _cost(self, seconds: float, json: dict[str, Any]) -> Cost:
        user, system, peak_kib, blocks = self._usage.read_text().split()
        return Cost(seconds, float(user) + float(system), int(peak_kib) * KIB, int(blocks) * STAT_BLOCK, json)
