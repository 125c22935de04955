"""Runs the chosen cases. Tables go to standard output, and each row to standard error as it comes."""

import argparse
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from tests.bench import cases, corpus
from tests.bench.cleanup import delete_files
from tests.bench.folders import CheckFailed
from tests.bench.published import Published
from tests.bench.report import Row, Table, machine_text, markdown
from tests.bench.workspace import Workspace
from tests.harness.cli import CommandFailed

CANCELLED = 130


def parse_names() -> list[str]:
    parser = argparse.ArgumentParser(
        prog="./dev bench",
        description="Measures Shoal against its targets; with no names, all of them.\n"
        f"The corpus (9 GB) stays in {corpus.CORPUS}. A full run needs 25 GB more beside it,\n"
        "and 11 GB in /dev/shm for crowds of players. "
        "The exit code is 1 if a case failed, but 0 if it only missed a target.",
        epilog=cases.help_text(),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", nargs="*", metavar="PAIR|CASE")
    names: list[str] = parser.parse_args().names
    for name in names:
        if name not in cases.NAMES:
            parser.error(f"unknown name {name}; choose from {' '.join(cases.NAMES)}")
    return cases.expand_sets(names)


def run_case(subject: str, name: str, rows: Iterator[Row]) -> Iterator[Row]:
    """A failure becomes a row, so that it costs the other cases nothing."""
    print(time.strftime("%H:%M:%S"), name, subject, file=sys.stderr)
    try:
        yield from rows
    except (CheckFailed, CommandFailed, subprocess.CalledProcessError, OSError) as error:
        yield Row(Table.FAILURES, subject, name, "failed", "runs", False, str(error))


def measure(work: Workspace, names: list[str]) -> Iterator[Row]:
    for pair in corpus.PAIRS:
        if chosen := cases.cases_on(pair, names):
            corpus.fetch(pair.name)
            with work.scratch() as folder:
                published = Published(work, pair, folder)
                for case in chosen:
                    yield from run_case(pair.name, case.name, case.run(published))
    for own in cases.own_cases(names):
        yield from run_case("", own.name, own.run(work))


def main() -> int:
    names = parse_names()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    corpus.CACHE.mkdir(parents=True, exist_ok=True)
    rows = []
    with tempfile.TemporaryDirectory(prefix="bench-", dir=corpus.CACHE) as folder:
        try:
            for row in measure(Workspace(Path(os.environ["SHOAL"]), Path(folder)), names):
                print(row.markdown(), file=sys.stderr)
                rows.append(row)
        except KeyboardInterrupt:
            return CANCELLED
        finally:
            print(markdown(rows, machine_text(corpus.CACHE)), flush=True)
            print(f"Removing {folder}", file=sys.stderr)
            delete_files(Path(folder))
    return int(any(row.table is Table.FAILURES for row in rows))


if __name__ == "__main__":
    sys.exit(main())
