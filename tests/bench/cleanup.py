"""Gives disk space back. Many threads work at once, because a disk that trims makes each file wait."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.bench.folders import file_sizes
from tests.bench.units import KIB

THREADS = 32
WORTH_EMPTYING = 64 * KIB


def empty_files(folder: Path) -> None:
    """Frees blocks but no inodes: ext4 without a journal is slow to create files after many were deleted."""
    _for_each([path for path, size in file_sizes(folder).items() if size >= WORTH_EMPTYING], _empty)


def delete_files(folder: Path) -> None:
    """Leaves the folders and links."""
    _for_each(list(file_sizes(folder)), os.unlink)


def _empty(path: str) -> None:
    if os.stat(path).st_nlink > 1:
        os.unlink(path)
    else:
        os.chmod(path, 0o600)
        os.truncate(path, 0)


def _for_each(paths: list[str], action: Callable[[str], None]) -> None:
    def work_on_share(share: int) -> None:
        for path in paths[len(paths) * share // THREADS:len(paths) * (share + 1) // THREADS]:
            action(path)

    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(work_on_share, range(THREADS)))
