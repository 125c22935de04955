"""Scattered edits to one big archive, which should not cost a second copy of it."""

import random
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.bench.folders import CheckFailed, disk_use, require_equal
from tests.bench.generated import overwrite, write_noise
from tests.bench.origin import Download, Origin, serve
from tests.bench.report import Row, Table, at_most
from tests.bench.story import UPDATE_MEMORY, memory_row, offline_row
from tests.bench.units import MB, size_text
from tests.bench.workspace import Workspace

SIZE = 3000 * MB
PLACES = 30
SHARE_EDITED = 0.01
SHARE_ALLOWED = 0.05
SAMPLE_SECONDS = 0.001


def big_archive(work: Workspace, size: int = SIZE) -> Iterator[Row]:
    subject = f"{size / (1000 * MB):g} GB archive"
    rng = random.Random(1)
    with work.scratch() as build, work.scratch() as repository, work.scratch() as game:
        archive = build / "data.pak"
        write_noise(archive, size, rng)
        work.publish(build, repository, 1)
        with serve(work, repository) as origin:
            origin.install(game, build)
            replaced = _edit(archive, size, rng)
            work.publish(build, repository, 2)
            update, extra_disk = _update_watching_disk(origin, game)
        require_equal(build, game)
        if update.cost.bytes_written < size * SHARE_EDITED:
            raise CheckFailed(f"writes to {game} are not counted; point XDG_CACHE_HOME at a disk")

        what, limit = f"{SHARE_EDITED:.0%} overwritten in {PLACES} places", size * SHARE_ALLOWED
        yield at_most(Table.DISK, subject, f"{what}: bytes written", update.cost.bytes_written, limit,
                      size_text, f"downloaded {size_text(update.size)}")
        yield at_most(Table.DISK, subject, f"{what}: peak extra space", extra_disk, limit, size_text,
                      f"sampled; `disk_needed` said {size_text(update.cost.json['disk_needed'])}")
        yield memory_row(subject, "update", update.cost, UPDATE_MEMORY)

        for offset, content in replaced.items():
            overwrite(archive, offset, content)
        yield offline_row(work, subject, "roll back", build, "rollback", game)


def _edit(archive: Path, size: int, rng: random.Random) -> dict[int, bytes]:
    """Returns the old bytes by their offsets."""
    stride = size // PLACES
    length = int(stride * SHARE_EDITED)
    offsets = [place * stride + rng.randrange(stride - length) for place in range(PLACES)]
    return {offset: overwrite(archive, offset, rng.randbytes(length)) for offset in offsets}


def _update_watching_disk(origin: Origin, game: Path) -> tuple[Download, int]:
    before = disk_use(game)
    done = threading.Event()

    def watch() -> int:
        peak = before
        while not done.wait(SAMPLE_SECONDS):
            peak = max(peak, disk_use(game))
        return max(peak, disk_use(game))

    with ThreadPoolExecutor() as pool:
        watcher = pool.submit(watch)
        try:
            update = origin.run("update", game)
        finally:
            done.set()
    return update, watcher.result() - before
