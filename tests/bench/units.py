"""Figures as text."""

KIB = 1 << 10
MIB = 1 << 20
MB = 10**6


def size_text(size: float) -> str:
    if size < MB / 10:
        return f"{size:,.0f} B"
    return f"{size / MB:,.{3 if size < 10 * MB else 1}f} MB"


def memory_text(size: float) -> str:
    return f"{size / MIB:,.0f} MiB"


def time_text(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if abs(seconds) < 1 else f"{seconds:.2f} s"


def count_text(count: float) -> str:
    return f"{count:,.0f}"


def short_time_text(seconds: float) -> str:
    return f"{seconds * 10**6:.1f} µs"
