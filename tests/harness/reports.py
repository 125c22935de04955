"""Health reports as docs/fleet-health.md describes them, for a fleet larger than a test can run."""

from collections.abc import Mapping, Sequence

EVENTS = ("check", "download", "verification", "load", "fallback")
MOST_IN_A_REQUEST = 4
UNAVAILABLE = 4
DAMAGED = 6


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + _varint(number >> 7)


def _field(number: int, value: int | str | bytes) -> bytes:
    if isinstance(value, int):
        return _varint(number << 3) + _varint(value)
    content = value.encode() if isinstance(value, str) else value
    return _varint(number << 3 | 2) + _varint(len(content)) + content


def report(
    event: str, version: str, *, title: str = "harbour", error: int = 0, platform: str = "win64",
    network: str = "wifi", mirrors: Mapping[str, int] | None = None, node: int = 0, peers: int = 0,
    reused: int = 0, files: Sequence[str] = (),
) -> bytes:
    """A request's body with one report. Several may be joined."""
    mirrors = mirrors or {}
    values: list[int | str] = [EVENTS.index(event), error, title, version, platform, network,
                               sum(mirrors.values()), node, peers, reused]
    fields = [_field(number, value) for number, value in enumerate(values, 1)]
    fields += [_field(11, _field(1, host) + _field(2, size)) for host, size in mirrors.items()]
    fields += [_field(12, path) for path in files]
    return _field(1, b"".join(fields))
