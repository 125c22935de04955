"""Making, changing and looking at files."""

import hashlib
import os
import random

KIB = 1 << 10
MIB = 1 << 20
GIB = 1 << 30


def noise(size, seed):
    """Bytes that neither compress nor repeat, so a download's size shows what was fetched."""
    return random.Random(seed).randbytes(size)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def overwrite(path, offset, content):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(content)


def overwrite_unnoticed(path, offset, content):
    """Keeps the file's size and time, as rot does."""
    before = path.stat()
    overwrite(path, offset, content)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def sprinkle(path, seed):
    """Changes a few bytes of every chunk, as a recompile does: no chunk is reused, but a patch is small."""
    content = bytearray(path.read_bytes())
    generator = random.Random(seed)
    for start in range(0, len(content) - 4 * KIB + 1, 4 * KIB):
        content[start + generator.randrange(4 * KIB)] ^= 0xFF
    path.write_bytes(content)


def files_in(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file() and not path.is_symlink())


def fingerprint(folder):
    """Differs after any file in the folder, Shoal's own included, is written, added or removed."""
    return {
        path: (hashlib.sha256(path.read_bytes()).digest(), path.stat().st_mtime_ns)
        for path in files_in(folder)
    }


def any_file_holds(folder, content):
    return any(content in path.read_bytes() for path in files_in(folder))
