"""The Markdown tables."""

import os
import platform
import re
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from tests.bench.corpus import RECORDED_PEERS


class Table(Enum):
    FAILURES = "Cases that failed"
    EXACTNESS = "Exactness and rollback"
    INSTALL_DOWNLOAD = "Download for an install"
    UPDATE_DOWNLOAD = "Download for an update"
    INSTALL_TIME = "Time to install"
    NETWORK = "Slow and capped links"
    PUBLISH_TIME = "Time to publish"
    PATCH_COST = "Making and applying patches"
    SEALED = "Sealed releases"
    NOTHING_TO_DO = "An update with nothing to do"
    EMBEDDING = "Through the library"
    WINDOWS = "shoal.exe under Wine"
    ROOMS = "Peers, with the origin capped at 12 MB/s in total"
    BAD_PEERS = "Peers and trackers that fail"
    TRACKER = "The tracker"
    DOCTOR = "Finding a fault"
    NODE = "The cache node"
    MEMORY = "Peak memory"
    DISK = "Disk use"


@dataclass(frozen=True)
class Row:
    table: Table
    subject: str
    what: str
    figure: str
    target: str = ""
    met: bool | None = None  # None if there is no target to judge by.
    beside: str = ""

    def markdown(self) -> str:
        verdict = "" if self.met is None else "met" if self.met else "**missed**"
        cells = (self.subject, self.what, self.target, self.figure, verdict, self.beside)
        return "| " + " | ".join(" ".join(cell.replace("|", "\\|").split()) for cell in cells) + " |"


def at_most(
    table: Table, subject: str, what: str, value: float, limit: float, text: Callable[[float], str],
    beside: str = "",
) -> Row:
    return Row(table, subject, what, text(value), f"≤ {text(limit)}", value <= limit, beside)


def machine_text(work: Path) -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    file_system = subprocess.check_output(["df", "--output=fstype", work], text=True).split()[-1]
    cores = len(os.sched_getaffinity(0))
    return f"{cores} cores of {model[1] if model else platform.machine()}, {file_system}"


def markdown(rows: list[Row], machine: str) -> str:
    lines = [
        f"Measured on {machine}, with a warm page cache. MB is 10^6 bytes.",
        "Downloads are the body bytes in nginx's log, metadata included.",
        "With peers or a node, each host is a network namespace, and the players' folders are on tmpfs.",
        f"Figures marked as recorded come from earlier runs of {RECORDED_PEERS}.",
    ]
    for table in Table:
        if body := [row.markdown() for row in rows if row.table is table]:
            lines += ["", f"### {table.value}", "", "| On | What | Target | Shoal | Result | Beside |"]
            lines += ["| --- " * 6 + "|", *body]
    verdicts = [row.met for row in rows]
    return "\n".join([*lines, "", f"{verdicts.count(True)} targets met, {verdicts.count(False)} missed."])
