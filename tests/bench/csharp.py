"""The C# binding under Mono, beside the command line."""

import os
import subprocess
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

from tests.bench.folders import file_sizes
from tests.bench.library import POLL_SECONDS, RESOLVE_SECONDS, beside_cli
from tests.bench.origin import serve
from tests.bench.published import Published
from tests.bench.report import Row, Table, at_most
from tests.bench.units import short_time_text, time_text
from tests.bench.workspace import Cost, Workspace
from tests.harness.mono import PROGRAMS, Package, compile_csharp


def through_csharp(published: Published) -> Iterator[Row]:
    for language, command in _compile(published.work).items():
        yield from _rows(published, language, command)


def _rows(published: Published, language: str, command: list[str]) -> Iterator[Row]:
    work, pair = published.work, published.pair
    with serve(work, published.first.path) as origin:

        def measure(what: str, game: Path, given: str = "") -> float:
            words = [*command, what, origin.url, str(game), str(work.public_key)]
            return float(subprocess.check_output(words, input=given, text=True))

        overheads: list[float] = []

        def by_binding(game: Path) -> Cost:
            os.sync()
            started = time.monotonic()
            seconds = measure("update", game)
            overheads.append(time.monotonic() - started - seconds)
            return Cost(seconds, 0, 0, 0, {})

        for row in beside_cli(published, origin, language, by_binding):
            yield replace(row, beside=f"{row.beside}; Mono's start and exit add {time_text(min(overheads))}")

        with work.scratch() as game:
            yield at_most(Table.EMBEDDING, pair.name, f"`Pump` from {language} in a download, mean",
                          measure("poll", game), POLL_SECONDS, short_time_text)
            origin.install(game, pair.new)
            paths = "\n".join(os.path.relpath(path, pair.new) for path in file_sizes(pair.new))
            yield at_most(Table.EMBEDDING, pair.name, f"`ResolveAsync` from {language}, mean",
                          measure("resolve", game, paths), RESOLVE_SECONDS, short_time_text)


@cache
def _compile(work: Workspace) -> dict[str, list[str]]:
    folder = work.new_path()
    package = Package(work.program.binary, folder / "package")
    sources = [*package.core, PROGRAMS / "Harness.cs", PROGRAMS / "Timings.cs"]
    (folder / "aot").mkdir()
    jit, aot = (compile_csharp(home / "timings.exe", sources, main="Timings")
                for home in (folder, folder / "aot"))
    return {"C# (JIT)": package.command(jit), "C# (ahead of time)": package.command_without_jit(aot)}
