"""The C library: its speed beside the command line, how soon it answers, and its size."""

import json
import os
import random
import statistics
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

from tests.bench.folders import CheckFailed, require_equal, warm
from tests.bench.generated import write
from tests.bench.origin import Origin, serve
from tests.bench.published import Published
from tests.bench.race import Contender, race, runs_text
from tests.bench.report import Row, Table, at_most
from tests.bench.units import MB, MIB, memory_text, short_time_text, size_text, time_text
from tests.bench.workspace import Cost, Workspace

TABLE = Table.EMBEDDING
RUNS = 7
SHARE_OF_CLI = 1.05
POLL_SECONDS = 50e-6
RESOLVE_SECONDS = 20e-6
REACTION_SECONDS = 0.1
OPEN_SECONDS = 0.1
MEMORY_CAP = 32 * MIB
HUGE_FILES = 250_000
LIBRARY_SIZE = 3 * MB
STEERING = {"pause": "a pause", "resume": "a resume", "lower": "a lower limit", "raise": "a higher limit"}


def beside_cli(published: Published, origin: Origin, language: str, update: Contender) -> Iterator[Row]:
    """`update` installs or updates a folder from `origin`, which is left offering the second release."""
    work, pair = published.work, published.pair
    warm(published.second.path)

    def outdated(game: Path) -> Path:
        origin.offer(published.first.path)
        origin.install(game, pair.old)
        origin.offer(published.second.path)
        return game

    def checked(game: Path, expected: Path) -> Cost:
        cost = update(game)
        require_equal(expected, game)
        return cost

    installs = race(work, lambda game: checked(game, pair.old),
                    lambda game: origin.install(game, pair.old).cost, runs=RUNS)
    updates = race(work, lambda game: checked(outdated(game), pair.new),
                   lambda game: origin.update(outdated(game), pair.new).cost, runs=RUNS)
    for what, (ours, cli) in (("install", installs), ("update", updates)):
        yield at_most(TABLE, pair.name, f"{what} from {language}, {runs_text(RUNS)}", ours,
                      cli * SHARE_OF_CLI, time_text, f"the CLI {time_text(cli)}")


def through_c(published: Published) -> Iterator[Row]:
    work, name = published.work, published.pair.name
    with serve(work, published.first.path) as origin:
        host = _host(work, origin)
        yield from beside_cli(published, origin, "C", lambda game: work.measure(*host("update", game)))
        with work.scratch() as game:
            yield at_most(TABLE, name, "a poll from C during an install, 99th percentile",
                          _figures(host("poll", game))["poll"], POLL_SECONDS, short_time_text)
        with work.scratch() as game:
            worst = _figures(host("steer", game))
            for key, what in STEERING.items():
                yield at_most(TABLE, name, f"{what} shows in the progress, worst", worst[key],
                              REACTION_SECONDS, time_text)
        with work.scratch() as game:
            yield _cancel_row(name, "an install", host("cancel", game))
            require_equal(published.pair.new, game)
        with work.scratch() as game:
            origin.offer(published.first.path)
            capped = work.measure(*host("update", game), str(MEMORY_CAP))
            yield Row(TABLE, name, f"the whole process in an install, with buffers capped at "
                      f"{memory_text(MEMORY_CAP)}", memory_text(capped.peak_memory))
            origin.offer(published.second.path)
            yield _cancel_row(name, "an update", host("cancel", game))
            require_equal(published.pair.new, game)


def huge_install(work: Workspace) -> Iterator[Row]:
    subject = f"{HUGE_FILES:,} files"
    paths = [f"area{number // 100:04}/item{number:06}.txt" for number in range(HUGE_FILES)]
    with work.scratch() as build, work.scratch() as repository, work.scratch() as game:
        for path in paths:
            write(build / path, path.encode())
        work.publish(build, repository, 1, "--effort", "fast")
        random.Random(1).shuffle(paths)
        with serve(work, repository) as origin:
            host = _host(work, origin)
            origin.install(game, build)
            runs = [_figures(host("open", game), "\n".join(paths[:20_000])) for _ in range(RUNS)]
            opening, resolving = (statistics.median(run[key] for run in runs) for key in ("open", "resolve"))
            yield at_most(TABLE, subject, f"`shoal_play`, {runs_text(RUNS)}", opening, OPEN_SECONDS,
                          time_text)
            yield at_most(TABLE, subject, "`shoal_resolve` of a random file, mean", resolving,
                          RESOLVE_SECONDS, short_time_text)
            for path in paths[:100]:
                write(build / path, b"new " + path.encode())
            work.publish(build, repository, 2, "--effort", "fast")
            yield _cancel_row(subject, "an update", host("cancel", game))
            require_equal(build, game)


def library_size(work: Workspace) -> Iterator[Row]:
    root = Path(__file__).parents[2]
    folder = root / "build-size"  # Beside the main build, so that ccache has nearly all of it.
    options = ("SHOAL_PEERS=OFF", "SHOAL_CLI=OFF", "SHOAL_TESTS=OFF", "SHOAL_WERROR=ON",
               "CMAKE_CXX_COMPILER_LAUNCHER=ccache")
    with work.scratch() as stripped:
        commands: list[list[str | Path]] = [
            ["cmake", "-S", root, "-B", folder, "-GNinja", *(f"-D{option}" for option in options)],
            ["ninja", "-C", folder, f"-j{len(os.sched_getaffinity(0))}", "shoal_shared"],
            ["strip", "-o", stripped, folder / "clients/c/libshoal.so"],
        ]
        for command in commands:
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        yield at_most(TABLE, "libshoal.so", "stripped, without peers", stripped.stat().st_size, LIBRARY_SIZE,
                      size_text)


def _host(work: Workspace, origin: Origin) -> Callable[[str, Path], list[str | Path]]:
    program = work.program.binary.with_name("library_timings")
    return lambda what, game: [program, what, origin.url, game, work.public_key]


def _figures(command: list[str | Path], given: str = "") -> dict[str, float]:
    os.sync()
    figures: dict[str, float] = json.loads(subprocess.check_output(command, input=given, text=True))
    return figures


def _cancel_row(subject: str, what: str, command: list[str | Path]) -> Row:
    figures = _figures(command)
    if not figures["cancels"]:
        raise CheckFailed(f"{what} ended before it could be cancelled")
    return at_most(TABLE, subject, f"a cancel ends {what}, worst of {figures['cancels']}", figures["cancel"],
                   REACTION_SECONDS, time_text)
