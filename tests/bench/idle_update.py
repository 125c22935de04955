"""The cost of an update that has nothing to do."""

import os
import re
import statistics
from collections.abc import Iterator
from pathlib import Path

from tests.bench.folders import CheckFailed
from tests.bench.origin import Origin
from tests.bench.race import runs_text
from tests.bench.report import Row, Table, at_most
from tests.bench.units import count_text, time_text
from tests.bench.workspace import Workspace
from tests.harness.trees import STATE_FOLDER

RUNS = 5
TARGET_SECONDS = {"stk": 0.050}


def idle_update_rows(work: Workspace, origin: Origin, name: str, game: Path) -> Iterator[Row]:
    table = Table.NOTHING_TO_DO
    updates = [origin.run("update", game) for _ in range(RUNS)]
    yield at_most(table, name, "requests", max(update.requests for update in updates), 1, count_text)
    yield at_most(table, name, "game files opened", len(_game_files_opened(work, game)), 0, count_text)
    what, seconds = f"time, {runs_text(RUNS)}", statistics.median(update.cost.seconds for update in updates)
    if name in TARGET_SECONDS:
        yield at_most(table, name, what, seconds, TARGET_SECONDS[name], time_text)
    else:
        yield Row(table, name, what, time_text(seconds))


def _game_files_opened(work: Workspace, game: Path) -> set[Path]:
    trace = work.new_path()
    strace = ["strace", "--follow-forks", "--successful-only", "--decode-fds=path", "--strings-in-hex=all",
              "--trace=/^open", f"--output={trace}"]
    work.shoal("update", game, wrapper=strace)
    names = re.findall(r"= \d+<((?:\\x..)+)>", trace.read_text())
    opened = {Path(os.fsdecode(bytes.fromhex(name.replace("\\x", "")))) for name in names}
    state = {path for path in opened if path.is_relative_to(game / STATE_FOLDER)}
    if not state:
        raise CheckFailed("the trace of an update does not even show it opening its own state")
    return {path for path in opened - state if path.is_relative_to(game) and path.is_file()}
