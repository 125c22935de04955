"""The tracker beside opentracker: announces a second, and memory with a million peers."""

import hashlib
import statistics
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.bench.folders import CheckFailed
from tests.bench.race import RUNS, runs_text
from tests.bench.report import Row, Table, at_most
from tests.bench.units import MIB, count_text, memory_text
from tests.bench.workspace import Workspace
from tests.harness.network import Network
from tests.harness.servers import LOOPBACK
from tests.harness.trackers import PORT, Tracker, opentracker, shoal_tracker

PEERS = 1_000_000
PEERS_PER_ANSWER = 50
SECONDS = 2
METRICS_URL = f"http://{LOOPBACK}:{PORT}/metrics"
MODES = {"udp": "UDP", "http": "HTTP, a connection each", "keep-alive": "HTTP, asking for keep-alive"}


@dataclass(frozen=True)
class Speed:
    per_second: float
    per_cpu_second: float


@dataclass(frozen=True)
class Load:
    """A million peers, spread evenly over the swarms."""

    program: Path
    swarms: int

    @property
    def subject(self) -> str:
        return "1 swarm" if self.swarms == 1 else f"{self.swarms:,} swarms"

    def info_hashes(self) -> list[str]:
        return [hashlib.sha1(b"%d" % swarm).hexdigest() for swarm in range(self.swarms)]

    def fill(self, tracker: Tracker) -> None:
        if self._announce(tracker, "udp", 0)[0] != PEERS:
            raise CheckFailed("not every peer was answered")

    def measure(self, tracker: Tracker, mode: str) -> Speed:
        before = tracker.process.cpu_seconds()
        answers, peers_named, seconds = self._announce(tracker, mode, SECONDS)
        if peers_named != answers * PEERS_PER_ANSWER:
            raise CheckFailed(f"{answers:.0f} answers named {peers_named:.0f} peers")
        return Speed(answers / seconds, answers / (tracker.process.cpu_seconds() - before))

    def _announce(self, tracker: Tracker, mode: str, seconds: int) -> list[float]:
        numbers = map(str, (PORT, self.swarms, PEERS, seconds))
        return [float(word) for word in tracker.host.run(self.program, mode, *numbers).split()]


@contextmanager
def full_trackers(work: Workspace, load: Load) -> Iterator[tuple[Tracker, Tracker]]:
    """Shoal's and opentracker. Each has a host's loopback to itself, where the load has its addresses."""
    with Network(work.folder) as network:
        hosts = network.hosts(2)
        for host in hosts:
            host.address = LOOPBACK
        trackers = shoal_tracker(hosts[0], work.program), opentracker(hosts[1], load.info_hashes())
        for tracker in trackers:
            load.fill(tracker)
        if f"\nshoal_tracker_peers {PEERS}\n".encode() not in hosts[0].request(METRICS_URL)[1]:
            raise CheckFailed("the tracker did not record every peer")
        yield trackers


def speed_rows(load: Load, trackers: tuple[Tracker, Tracker], mode: str) -> Iterator[Row]:
    speeds: list[list[Speed]] = [[], []]
    for run in range(RUNS):
        for index in (run % 2, 1 - run % 2):
            speeds[index].append(load.measure(trackers[index], mode))
    for field, unit in (("per_second", "a second"), ("per_cpu_second", "per CPU-second")):
        ours, theirs = (statistics.median(getattr(speed, field) for speed in runs) for runs in speeds)
        yield Row(Table.TRACKER, load.subject, f"announces {unit} over {MODES[mode]}", count_text(ours),
                  "≥ opentracker", ours >= theirs, f"opentracker {count_text(theirs)}; {runs_text()}")


def tracker_load(work: Workspace) -> Iterator[Row]:
    program = work.program.binary.with_name("tracker_load")
    for swarms in (1, 1000, PEERS):
        load = Load(program, swarms)
        with full_trackers(work, load) as trackers:
            ours, theirs = (tracker.process.peak_memory() for tracker in trackers)
            yield at_most(Table.TRACKER, load.subject, "memory with a million peers", ours, 256 * MIB,
                          memory_text, f"opentracker {memory_text(theirs)}")
            if swarms == PEERS:
                continue  # Its answers would name no peers.
            for mode in MODES:
                yield from speed_rows(load, trackers, mode)
