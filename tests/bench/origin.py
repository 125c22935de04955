"""A repository behind stock nginx, and what each command drew from it."""

import http.client
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from tests.bench.folders import CheckFailed, require_equal
from tests.bench.workspace import Cost, Workspace
from tests.harness.nginx import Nginx, delay_config


@dataclass(frozen=True)
class Download:
    cost: Cost
    size: int
    requests: int


class Origin:
    """Every install and update is checked against the folder that it should equal."""

    def __init__(self, work: Workspace, nginx: Nginx, link: Path) -> None:
        self._work = work
        self._nginx = nginx
        self._link = link
        self.url = f"{nginx.url}/{link.name}"

    def offer(self, repository: Path) -> None:
        """Puts another repository at the same URL."""
        self._link.unlink(missing_ok=True)
        self._link.symlink_to(repository)

    def install(self, game: Path, expected: Path, *options: str) -> Download:
        download = self.run("install", self.url, game, "--trust", self._work.public_key, *options)
        require_equal(expected, game)
        return download

    def update(self, game: Path, expected: Path) -> Download:
        download = self.run("update", game)
        require_equal(expected, game)
        return download

    def run(self, *args: str | Path) -> Download:
        """Checks nothing."""
        self._nginx.take_log()
        cost = self._work.shoal(*args)
        log = self._nginx.take_log()
        return Download(cost, sum(request.body_bytes for request in log), len(log))


@contextmanager
def serve(work: Workspace, repository: Path, delay_ms: int = 0) -> Iterator[Origin]:
    root = work.new_path()
    root.mkdir()
    with Nginx(root, work.folder, delay_config(delay_ms)) as nginx:
        _require_delay(nginx.url, delay_ms)
        origin = Origin(work, nginx, root / "game")
        origin.offer(repository)
        yield origin


def _require_delay(url: str, delay_ms: int) -> None:
    connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=10)
    started = time.monotonic()
    connection.request("HEAD", "/absent")
    connection.getresponse()
    connection.close()
    if (time.monotonic() - started) * 1000 < delay_ms - 1:  # nginx's clock counts whole milliseconds
        raise CheckFailed(f"nginx answered sooner than the {delay_ms} ms that it should add")
