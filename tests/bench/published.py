"""A pair's repositories. Each is published when a case first needs it, and then shared."""

import os
import shutil
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tests.bench.corpus import Pair
from tests.bench.folders import warm
from tests.bench.workspace import Cost, Workspace


@dataclass(frozen=True)
class Repository:
    path: Path
    cost: Cost  # of its last publish


class Published:
    """The repositories go into `folder`, which the caller owns."""

    def __init__(self, work: Workspace, pair: Pair, folder: Path) -> None:
        self.work = work
        self.pair = pair
        self._folder = folder
        folder.mkdir()

    @cached_property
    def first(self) -> Repository:
        """Holds v1."""
        path = self._folder / "first"
        warm(self.pair.old)
        return Repository(path, self.work.publish(self.pair.old, path, 1))

    @cached_property
    def second(self) -> Repository:
        """Holds v1, v2 and the patch."""
        return self.publish_new(self._folder / "second")

    def publish_new(self, path: Path, *options: str) -> Repository:
        # Links are as good as copies, because a publish never writes to a file that it finds.
        shutil.copytree(self.first.path, path, copy_function=os.link)
        warm(path)
        warm(self.pair.new)
        return Repository(path, self.work.publish(self.pair.new, path, 2, *options))
