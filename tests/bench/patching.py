"""What a patch costs the studio to make and the player to apply."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from tests.bench.folders import warm
from tests.bench.origin import serve
from tests.bench.published import Published
from tests.bench.race import race, runs_text
from tests.bench.report import Row, Table, at_most
from tests.bench.story import PUBLISH_MEMORY, memory_row
from tests.bench.units import MIB, size_text, time_text
from tests.bench.workspace import Cost

PATCH_MEMORY = 2048 * MIB
APPLY_SHARE_OF_INSTALL = 1.5


def patch_making(published: Published) -> Iterator[Row]:
    work, pair, patched = published.work, published.pair, published.second.cost
    with work.scratch() as repository:
        plain = published.publish_new(repository, "--no-patch").cost
    yield memory_row(pair.name, "publish v2 with `--no-patch`", plain, PUBLISH_MEMORY)
    yield memory_row(pair.name, "publish v2 with its patch", patched, PATCH_MEMORY)

    what, added = "CPU that the patch adds to a publish", patched.cpu_seconds - plain.cpu_seconds
    if shutil.which("hdiffz") is None:
        beside = f"not judged, as no hdiffz is on PATH; recorded on 2 EPYC cores: {pair.hdiffz_cpu_seconds} s"
        yield Row(Table.PATCH_COST, pair.name, what, time_text(added), "≤ hdiffz's", beside=beside)
        return
    warm(pair.old)
    with work.scratch() as folder:
        folder.mkdir()
        patch = folder / "patch"
        peer = work.peer("hdiffz", *pair.hdiffz_options.split(), f"{pair.old}/", f"{pair.new}/", patch)
        beside = f"`hdiffz {pair.hdiffz_options}` in this run; its patch: {size_text(patch.stat().st_size)}"
    yield at_most(Table.PATCH_COST, pair.name, what, added, peer.cpu_seconds, time_text, beside)


def patch_applying(published: Published) -> Iterator[Row]:
    work, pair = published.work, published.pair
    first, second = published.first.path, published.second.path
    warm(second)
    with serve(work, second) as origin:

        def update(game: Path) -> Cost:
            origin.offer(first)
            origin.install(game, pair.old)
            origin.offer(second)
            return origin.update(game, pair.new).cost

        applied, fresh = race(work, update, lambda game: origin.install(game, pair.new).cost)
    yield at_most(Table.PATCH_COST, pair.name, f"time to update, {runs_text()}", applied,
                  fresh * APPLY_SHARE_OF_INSTALL, time_text, f"a fresh install of v2 {time_text(fresh)}")
