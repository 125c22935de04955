"""A test network with an origin, and a crowd of players who download at once."""

import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.bench.folders import CheckFailed, require_equal, warm
from tests.bench.report import Row, Table
from tests.bench.units import size_text, time_text
from tests.bench.workspace import Workspace
from tests.harness.cdn import Cdn
from tests.harness.network import Host, Network
from tests.harness.player import Player
from tests.harness.process import Process

PATIENCE_SECONDS = 300
MEMORY_DISK = Path("/dev/shm")


@dataclass(frozen=True)
class Outcome:
    seconds: float  # From the first start to the last result.
    origin_bytes: int
    clients: Sequence[Process]


class Venue:
    """Every download is checked against the folder that it should equal."""

    def __init__(self, work: Workspace, network: Network, rate: float | None, delay_ms: int) -> None:
        self.work = work
        self.network = network
        self.internet = network.subnet("198.51.100.0/24")
        self._rate = rate
        self._link = network.new_path()
        self._delay_ms = delay_ms
        self.cdn = self.add_origin()

    def add_origin(self) -> Cdn:
        return Cdn(self.internet.host(), self._link, self._rate, self._delay_ms)

    def offer(self, repository: Path) -> None:
        warm(repository)
        self._link.unlink(missing_ok=True)
        self._link.symlink_to(repository)

    def player(self, host: Host | None = None, source: str | None = None) -> Player:
        return Player(host or self.network.host(), self.work.program, source or self.cdn.url,
                      self.work.public_key, self.network.new_path())

    def players(self, count: int) -> list[Player]:
        return [self.player() for _ in range(count)]

    def prepare(self, players: Sequence[Player]) -> None:
        """Installs without peers, and without the origin's cap."""
        self.cdn.limit(None)
        for player in players:
            client = player.install()
            client.result()
            client.wait()
        self.cdn.limit(self._rate)
        self.cdn.take_log()

    def finish(self, clients: Sequence[Process], players: Sequence[Player], expected: Path) -> Outcome:
        """Waits for the clients' results. They may go on lingering."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        for client in clients:
            client.result(deadline - time.monotonic())
        seconds = max(client.finished_at() for client in clients) - min(each.started_at for each in clients)
        for player in players:
            require_equal(expected, player.folder)
        return Outcome(seconds, self.cdn.take_bytes(), clients)

    def install_alone(self, expected: Path, *flags: str, source: str | None = None) -> Outcome:
        """One new player, who is gone afterwards."""
        player = self.player(source=source)
        return self.see_off(player.install(*flags), player, expected)

    def see_off(self, client: Process, player: Player, expected: Path) -> Outcome:
        outcome = self.finish([client], [player], expected)
        client.kill()
        shutil.rmtree(player.folder)
        return outcome


@contextmanager
def venue(
    work: Workspace, repository: Path, space: int, rate: float | None, delay_ms: int = 0
) -> Iterator[Venue]:
    """The players' folders, which take `space` bytes, are in memory: real players do not share one disk."""
    if shutil.disk_usage(MEMORY_DISK).free < space:
        raise CheckFailed(f"the players need {size_text(space)} in {MEMORY_DISK}")
    with Network(MEMORY_DISK) as network:
        place = Venue(work, network, rate, delay_ms)
        place.offer(repository)
        yield place


def copies_row(table: Table, subject: str, what: str, sent: int, copy: int, limit: float) -> Row:
    return Row(table, subject, f"{what}: sent by the origin", f"{sent / copy:.3f} copies",
               f"≤ {limit} copies", sent <= limit * copy, f"one copy is {size_text(copy)}")


def slowdown_row(table: Table, subject: str, what: str, crowd: Outcome, alone: Outcome, limit: float) -> Row:
    cpu = sum(client.cpu_seconds() for client in crowd.clients)
    return Row(table, subject, f"{what}: the last finishes",
               f"{crowd.seconds / alone.seconds:.2f}x ({time_text(crowd.seconds)})", f"≤ {limit}x one copy",
               crowd.seconds <= limit * alone.seconds,
               f"one client alone {time_text(alone.seconds)}; the clients' CPU adds up to {time_text(cpu)}")
