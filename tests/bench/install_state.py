"""What an install keeps beside the game, and what it may keep."""

import struct
from pathlib import Path

from tests.bench.folders import CheckFailed, disk_use, file_sizes, plain_size
from tests.bench.report import Row, Table, at_most
from tests.bench.units import size_text
from tests.harness.trees import STATE_FOLDER

CHUNK_RECORD = struct.Struct("<32sI")
SHARE_OF_GAME = 0.01
BYTES_PER_FILE = 256

Chunks = set[tuple[bytes, int]]  # id and plain size


def chunk_lists(game: Path) -> set[Path]:
    return set((game / STATE_FOLDER / "releases").glob("*.chunks"))


def read_chunks(candidates: set[Path], build: Path) -> Chunks:
    """The chunks of `build`, from the one list in `candidates`. What the install retained plays no part."""
    if len(candidates) != 1:
        raise CheckFailed(f"expected one chunk list for {build}, found {len(candidates)}")
    chunks = [(chunk_id, size) for chunk_id, size in CHUNK_RECORD.iter_unpack(min(candidates).read_bytes())]
    if sum(size for _, size in chunks) != plain_size(build):
        raise CheckFailed(f"the chunks in {min(candidates)} do not add up to {build}")
    return set(chunks)


def state_row(subject: str, when: str, game: Path, build: Path, for_rollback: Chunks | None = None) -> Row:
    sizes = file_sizes(build)
    retained = sum(size for _, size in for_rollback or ())
    limit = SHARE_OF_GAME * sum(sizes.values()) + BYTES_PER_FILE * len(sizes) + retained
    used = disk_use(game / STATE_FOLDER)
    beside = f"rollback needs {size_text(retained)}" if for_rollback else ""
    return at_most(Table.DISK, subject, f"`{STATE_FOLDER}` after {when}", used, limit, size_text, beside)
