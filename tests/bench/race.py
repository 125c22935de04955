"""Times several ways to do one job."""

import statistics
from collections.abc import Callable
from pathlib import Path

from tests.bench.workspace import Cost, Workspace

RUNS = 3

Contender = Callable[[Path], Cost]  # Does the job once, into a path that does not exist yet.


def race(work: Workspace, *contenders: Contender, runs: int = RUNS) -> list[float]:
    """Each one's median seconds. They take turns and rotate, so that drift and order favour none."""
    seconds: list[list[float]] = [[] for _ in contenders]
    for run in range(runs):
        for turn in range(len(contenders)):
            index = (run + turn) % len(contenders)
            with work.scratch() as output:
                seconds[index].append(contenders[index](output).seconds)
    return [statistics.median(times) for times in seconds]


def runs_text(runs: int = RUNS) -> str:
    return f"median of {runs}"
