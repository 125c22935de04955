"""Tells the story in a temporary folder, with a generated game or with the two folders that are given."""

import os
import signal
import sys
import tempfile
from pathlib import Path

from tests.bench.folders import CheckFailed
from tests.demo import game
from tests.demo.story import Story, heading, note
from tests.harness.cli import CommandFailed, Shoal

CANCELLED = 130


def show(builds: list[Path]) -> None:
    with tempfile.TemporaryDirectory(prefix="shoal-demo-") as name:
        folder = Path(name)
        old, new = builds or (Path("build-1"), Path("build-2"))
        if not builds:
            heading("Generating two builds of a game")
            game.generate(folder / old, folder / new)
            note(game.CHANGES)
        Story(Shoal(Path(os.environ["SHOAL"])), folder, old, new).tell()
    heading("Done. The demo removed all that it made.")


def main() -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        show([Path(argument).resolve() for argument in sys.argv[1:]])
    except (CheckFailed, CommandFailed, OSError) as error:
        print(f"The demo failed: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return CANCELLED
    return 0


if __name__ == "__main__":
    sys.exit(main())
