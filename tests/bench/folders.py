"""Sizes and checks of whole folders."""

import os
import stat
from collections.abc import Iterator
from pathlib import Path

from tests.bench.units import MIB
from tests.harness.trees import differences

STAT_BLOCK = 512


class CheckFailed(Exception):
    """A result was wrong, or a measurement cannot be believed."""


def require_equal(expected: Path, actual: Path) -> None:
    if found := differences(expected, actual):
        raise CheckFailed(f"{actual} differs from {expected} in {len(found)} paths, first {found[0]}")


def entries(folder: Path) -> Iterator[tuple[str, os.stat_result]]:
    """Follows no link, and passes over what disappears meanwhile."""
    for parent, folders, names in os.walk(folder):
        for name in folders + names:
            path = os.path.join(parent, name)
            try:
                yield path, os.lstat(path)
            except FileNotFoundError:
                continue


def file_sizes(folder: Path) -> dict[str, int]:
    return {path: info.st_size for path, info in entries(folder) if stat.S_ISREG(info.st_mode)}


def plain_size(folder: Path) -> int:
    return sum(file_sizes(folder).values())


def disk_use(folder: Path) -> int:
    """Allocated bytes, as du counts them."""
    return STAT_BLOCK * sum({info.st_ino: info.st_blocks for _, info in entries(folder)}.values())


def warm(folder: Path) -> None:
    """Reads the folder into the page cache."""
    buffer = bytearray(MIB)
    for path in file_sizes(folder):
        with open(path, "rb", buffering=0) as file:
            while file.readinto(buffer):
                pass
