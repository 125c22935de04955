"""A title of 50,000 small files: installing it, and changing one byte of it."""

import random
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from tests.bench.folders import plain_size
from tests.bench.generated import Prose, overwrite, write
from tests.bench.install_state import state_row
from tests.bench.origin import serve
from tests.bench.race import race, runs_text
from tests.bench.report import Row, Table, at_most
from tests.bench.units import KIB, count_text, size_text, time_text
from tests.bench.workspace import Workspace

FILES = 50_000
FILES_PER_FOLDER = 100
SUBJECT = f"{FILES:,} small files"
ONE_BYTE_DOWNLOAD = 16 * KIB
ONE_BYTE_REQUESTS = 6


def small_files(work: Workspace) -> Iterator[Row]:
    build, repository = _publish_title(work)
    with serve(work, repository) as origin:
        shoal, copy = race(
            work,
            lambda game: origin.install(game, build).cost,
            lambda game: work.peer("cp", "-a", build, game),
        )
    what = f"{size_text(plain_size(build))} from nginx, {runs_text()}"
    yield at_most(Table.INSTALL_TIME, SUBJECT, what, shoal, copy, time_text, "target: `cp -a` and `sync -f`")


def one_byte(work: Workspace) -> Iterator[Row]:
    build, repository = _publish_title(work)
    with work.scratch() as game, serve(work, repository) as origin:
        origin.install(game, build)
        yield state_row(SUBJECT, "the install", game, build)
        overwrite(_file(build, FILES // 2), 10, b"#")
        work.publish(build, repository, 2)
        update = origin.update(game, build)
    table = Table.UPDATE_DOWNLOAD
    yield at_most(table, SUBJECT, "one byte changed", update.size, ONE_BYTE_DOWNLOAD, size_text)
    yield at_most(table, SUBJECT, "its requests", update.requests, ONE_BYTE_REQUESTS, count_text)


def _file(build: Path, number: int) -> Path:
    return build / f"area{number // FILES_PER_FOLDER:03}" / f"item{number:05}.txt"


@cache
def _publish_title(work: Workspace) -> tuple[Path, Path]:
    """The build and its repository. Both cases share them, as they are slow to write and to delete."""
    build, repository = work.new_path(), work.new_path()
    rng = random.Random(1)
    prose = Prose(rng)
    for number in range(FILES):
        write(_file(build, number), prose.text(rng.randint(20, 550)))
    work.publish(build, repository, 1)
    return build, repository
