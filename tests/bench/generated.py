"""Seeded content for made-up games."""

import random
import string
from pathlib import Path

from tests.bench.units import MIB


class Prose:
    """Text that compresses about as well as scripts do."""

    def __init__(self, rng: random.Random) -> None:
        self._rng = rng
        words = ["".join(rng.choices(string.ascii_lowercase, k=rng.randint(2, 10))) for _ in range(2000)]
        self._words = [(word + rng.choice("    ,.\n")).encode() for word in words]

    def text(self, words: int) -> bytes:
        return b"".join(self._rng.choices(self._words, k=words))


def write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def write_noise(path: Path, size: int, rng: random.Random) -> None:
    """Content that does not compress, like packed textures and sound."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        for offset in range(0, size, MIB):
            file.write(rng.randbytes(min(MIB, size - offset)))


def overwrite(path: Path, offset: int, content: bytes) -> bytes:
    """Returns the bytes that were there."""
    with path.open("r+b") as file:
        file.seek(offset)
        before = file.read(len(content))
        file.seek(offset)
        file.write(content)
    return before
