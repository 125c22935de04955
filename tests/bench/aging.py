"""A fresh install from a repository with a long history, beside one from a new repository."""

import bisect
import itertools
import random
import shutil
from collections.abc import Iterator
from pathlib import Path

from tests.bench.folders import file_sizes
from tests.bench.generated import overwrite
from tests.bench.origin import serve
from tests.bench.published import Published
from tests.bench.report import Row, Table, at_most
from tests.bench.units import KIB, size_text
from tests.bench.workspace import Workspace

RELEASES = 100
CHANGED_SHARE = 0.02
EDIT_SIZE = 16 * KIB
SHARE_OF_NEW_REPOSITORY = 1.15


def aging(published: Published) -> Iterator[Row]:
    work, pair = published.work, published.pair
    rng = random.Random(1)
    with work.scratch() as build, work.scratch() as aged, work.scratch() as new:
        shutil.copytree(pair.old, build, symlinks=True)
        work.publish(build, aged, 0)
        added = 0
        for version in range(1, RELEASES + 1):
            scatter_changes(build, rng)
            # Patches play no part in a fresh install.
            added += work.publish(build, aged, version, "--no-patch").json["bytes_added"]
        work.publish(build, new, 1)
        old_size, new_size = (_install_size(work, repository, build) for repository in (aged, new))
    what = f"after {RELEASES} releases of {CHANGED_SHARE:.0%} scattered change"
    beside = f"{old_size / new_size:.3f}x a new repository; a release stored {size_text(added / RELEASES)}"
    yield at_most(Table.INSTALL_DOWNLOAD, pair.name, what, old_size, new_size * SHARE_OF_NEW_REPOSITORY,
                  size_text, beside)


def scatter_changes(build: Path, rng: random.Random) -> None:
    """Each edit swaps the halves of a run of bytes, so that the build stays as compressible as it was."""
    sizes = sorted(file_sizes(build).items())
    ends = list(itertools.accumulate(size for _, size in sizes))
    budget = ends[-1] * CHANGED_SHARE
    while budget > 0:
        path, size = sizes[bisect.bisect(ends, rng.randrange(ends[-1]))]
        length = min(size, EDIT_SIZE)
        offset = rng.randint(0, size - length)
        run = overwrite(Path(path), offset, bytes(length))
        overwrite(Path(path), offset, run[length // 2:] + run[:length // 2])
        budget -= length


def _install_size(work: Workspace, repository: Path, build: Path) -> int:
    with serve(work, repository) as origin, work.scratch() as game:
        return origin.install(game, build).size
