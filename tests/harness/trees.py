"""Whether two game folders are exactly equal."""

import os
import stat
from collections.abc import Iterator
from pathlib import Path

STATE_FOLDER = ".shoal"
READ_SIZE = 1 << 20


def differences(a: Path, b: Path) -> list[str]:
    """One line for each path that differs in name, type, bytes, link target or executable bit.

    The state folder at the top is ignored, and links are never followed.
    """
    return list(_folder_differences(a, b, Path()))


def _folder_differences(a: Path, b: Path, folder: Path) -> Iterator[str]:
    in_a, in_b = set(os.listdir(a / folder)), set(os.listdir(b / folder))
    for name in sorted(in_a | in_b):
        path = folder / name
        if path == Path(STATE_FOLDER):
            continue
        if name in in_a and name in in_b:
            yield from _entry_differences(a, b, path)
        else:
            yield f"{path}: only in {a if name in in_a else b}"


def _entry_differences(a: Path, b: Path, path: Path) -> Iterator[str]:
    left, right = a / path, b / path
    left_mode, right_mode = left.lstat().st_mode, right.lstat().st_mode
    if stat.S_IFMT(left_mode) != stat.S_IFMT(right_mode):
        yield f"{path}: types differ"
    elif stat.S_ISDIR(left_mode):
        yield from _folder_differences(a, b, path)
    elif stat.S_ISLNK(left_mode):
        if os.readlink(left) != os.readlink(right):
            yield f"{path}: link targets differ"
    elif stat.S_ISREG(left_mode):
        if (left_mode ^ right_mode) & stat.S_IXUSR:
            yield f"{path}: executable bits differ"
        if not _same_bytes(left, right):
            yield f"{path}: bytes differ"


def _same_bytes(left: Path, right: Path) -> bool:
    # Not filecmp, which remembers its verdict by size and time.
    with left.open("rb") as left_file, right.open("rb") as right_file:
        while block := left_file.read(READ_SIZE):
            if block != right_file.read(READ_SIZE):
                return False
        return not right_file.read(1)
