"""The C# binding under Mono, beside the command line."""

import os
import subprocess
import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from tests.bench.folders import file_sizes, require_equal, warm
from tests.bench.origin import serve
from tests.bench.published import Published
from tests.bench.race import race, runs_text
from tests.bench.report import Row, Table, at_most
from tests.bench.units import short_time_text, time_text
from tests.bench.workspace import Cost, Workspace
from tests.harness.mono import PROGRAMS, Package, compile_csharp

RUNS = 7
SHARE_OF_CLI = 1.05
POLL_SECONDS = 50e-6
RESOLVE_SECONDS = 20e-6


def through_csharp(published: Published) -> Iterator[Row]:
    work, pair = published.work, published.pair
    first, second = published.first.path, published.second.path
    command = _compile(work)
    warm(second)
    with serve(work, first) as origin:

        def measure(what: str, game: Path, given: str = "") -> float:
            words = [*command, what, origin.url, str(game), str(work.public_key)]
            return float(subprocess.check_output(words, input=given, text=True))

        overheads: list[float] = []

        def by_binding(game: Path, expected: Path) -> Cost:
            os.sync()
            started = time.monotonic()
            seconds = measure("update", game)
            overheads.append(time.monotonic() - started - seconds)
            require_equal(expected, game)
            return Cost(seconds, 0, 0, 0, {})

        def outdated(game: Path) -> Path:
            origin.offer(first)
            origin.install(game, pair.old)
            origin.offer(second)
            return game

        installs = race(work, lambda game: by_binding(game, pair.old),
                        lambda game: origin.install(game, pair.old).cost, runs=RUNS)
        updates = race(work, lambda game: by_binding(outdated(game), pair.new),
                       lambda game: origin.update(outdated(game), pair.new).cost, runs=RUNS)
        for what, (binding, cli) in (("install", installs), ("update", updates)):
            beside = f"the CLI {time_text(cli)}; Mono's start and exit add {time_text(min(overheads))}"
            yield at_most(Table.EMBEDDING, pair.name, f"{what} from C#, {runs_text(RUNS)}", binding,
                          cli * SHARE_OF_CLI, time_text, beside)

        with work.scratch() as game:
            yield at_most(Table.EMBEDDING, pair.name, "`Pump` from C# during a download, mean",
                          measure("poll", game), POLL_SECONDS, short_time_text)
            origin.install(game, pair.new)
            paths = "\n".join(os.path.relpath(path, pair.new) for path in file_sizes(pair.new))
            yield at_most(Table.EMBEDDING, pair.name, "`ResolveAsync` from C#, mean",
                          measure("resolve", game, paths), RESOLVE_SECONDS, short_time_text)


@cache
def _compile(work: Workspace) -> list[str]:
    folder = work.new_path()
    package = Package(work.program.binary, folder / "package")
    sources = [*package.core, PROGRAMS / "Harness.cs", PROGRAMS / "Timings.cs"]
    return package.command(compile_csharp(folder / "timings.exe", sources, main="Timings"))
