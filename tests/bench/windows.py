"""shoal.exe under Wine beside the native program."""

import os
import statistics
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from tests.bench.folders import CheckFailed, warm
from tests.bench.origin import serve
from tests.bench.published import Published
from tests.bench.race import runs_text
from tests.bench.report import Row, Table, at_most
from tests.bench.units import size_text, time_text
from tests.harness.cli import Result, Shoal
from tests.harness.wine import PROGRAM, Wine, content_differences

RUNS = 5
SLOWDOWN = 2


def beside_linux(published: Published) -> Iterator[Row]:
    work, name = published.work, published.pair.name
    if not PROGRAM.exists():
        yield Row(Table.WINDOWS, name, "not measured", "run `./dev windows` first")
        return
    warm(published.second.path)
    windows: dict[str, list[Result]] = defaultdict(list)
    linux: dict[str, list[Result]] = defaultdict(list)
    with Wine(work.new_path()) as wine:
        turns = [(wine.shoal(), windows), (work.program, linux)]
        for _ in range(RUNS):
            turns.reverse()
            for shoal, results in turns:
                for step, result in _story(published, shoal):
                    results[step].append(result)

    for step in windows:
        ours, theirs = (max(run.json["bytes"]["origin"] for run in runs[step]) for runs in (windows, linux))
        yield Row(Table.WINDOWS, name, f"{step}: exact; download", size_text(ours), "the same bytes",
                  ours == theirs, f"Linux {size_text(theirs)}")
        seconds, native = (statistics.median(run.seconds for run in runs[step]) for runs in (windows, linux))
        yield at_most(Table.WINDOWS, name, f"{step}: time, {runs_text(RUNS)}", seconds, SLOWDOWN * native,
                      time_text, f"Linux {time_text(native)}")


def _story(published: Published, shoal: Shoal) -> Iterator[tuple[str, Result]]:
    work, pair = published.work, published.pair
    with work.scratch() as game, serve(work, published.first.path) as origin:

        def step(expected: Path, command: str, *arguments: str | Path) -> tuple[str, Result]:
            os.sync()
            result = shoal.run(command, *arguments)
            if found := content_differences(expected, game):
                raise CheckFailed(f"{game} differs from {expected} after `{command}`, first {found[0]}")
            return command, result

        yield step(pair.old, "install", origin.url, game, "--trust", work.public_key)
        origin.offer(published.second.path)
        yield step(pair.new, "update", game)
        yield step(pair.old, "rollback", game)
