"""Packs a folder as a zip archive or a Unity bundle, with none of Shoal's code."""

import ctypes
import struct
import zipfile
from pathlib import Path

BLOCK_SIZE = 128 << 10
UNITY_LEVEL = 12
LZ4HC = 3


def _files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def write_zip(folder: Path, archive: Path, year: int) -> None:
    """Every entry gets the build's date, as it does on a build machine."""
    archive.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(archive, "w") as writer:
        for path in _files(folder):
            entry = zipfile.ZipInfo(str(path.relative_to(folder)), (year, 1, 1, 0, 0, 0))
            writer.writestr(entry, path.read_bytes(), zipfile.ZIP_DEFLATED)


def _lz4hc(plain: bytes) -> bytes:
    library = ctypes.CDLL("liblz4.so.1")
    room = ctypes.create_string_buffer(library.LZ4_compressBound(len(plain)))
    size = library.LZ4_compress_HC(plain, room, len(plain), len(room), UNITY_LEVEL)
    return room.raw[:size]


def write_bundle(folder: Path, bundle: Path, engine: str = "2022.3.10f1") -> None:
    """The files end to end, in LZ4HC blocks; like Unity, it stores a block that does not shrink."""
    plain, nodes = bytearray(), []
    for path in _files(folder):
        content = path.read_bytes()
        name = bytes(path.relative_to(folder)) + b"\0"
        nodes.append(struct.pack(">qqI", len(plain), len(content), 0) + name)
        plain += content
    blocks, rows = [], []
    for offset in range(0, len(plain), BLOCK_SIZE):
        block = bytes(plain[offset:offset + BLOCK_SIZE])
        blocks.append(min(block, _lz4hc(block), key=len))
        rows.append(struct.pack(">IIH", len(block), len(blocks[-1]), 0 if blocks[-1] is block else LZ4HC))
    table = b"".join([bytes(16), struct.pack(">I", len(rows)), *rows, struct.pack(">I", len(nodes)), *nodes])
    stored_table = _lz4hc(table)
    body = b"".join([stored_table, *blocks])
    start = b"UnityFS\0" + struct.pack(">I", 8) + b"5.x.x\0" + engine.encode() + b"\0"
    header_size = (len(start) + 20 + 15) // 16 * 16
    fields = struct.pack(">qIII", header_size + len(body), len(stored_table), len(table), 0x40 | LZ4HC)
    bundle.parent.mkdir(parents=True, exist_ok=True)
    bundle.write_bytes((start + fields).ljust(header_size, b"\0") + body)
