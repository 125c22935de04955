"""What seeding over a home uplink does to the player's own traffic."""

import random
import socket
import statistics
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tests.bench.folders import CheckFailed
from tests.bench.generated import write_noise
from tests.bench.report import Row, Table
from tests.bench.units import KIB, MB, time_text
from tests.bench.venue import Venue, venue
from tests.bench.workspace import Workspace
from tests.harness.network import Host
from tests.harness.process import wait_until
from tests.harness.trackers import shoal_tracker

UPLINK = 2 * MB
QUEUE_MS = 500
TITLE = 100 * MB
ORIGIN_RATE = MB // 10  # Slow, so that the far player keeps asking the seeder.
SETTLE_SECONDS = 3
SECONDS = 4
PING_GAP_SECONDS = 0.1


@dataclass(frozen=True)
class Burden:
    upload_rate: float
    ping_seconds: float
    own_rate: float


def yielding(work: Workspace) -> Iterator[Row]:
    with work.scratch() as build, work.scratch() as repository:
        write_noise(build / "data.pak", TITLE, random.Random(1))
        work.publish(build, repository, 1)
        polite = _seed_from_home(work, repository, "--peers", "internet")
        plain = _seed_from_home(work, repository, "--peers", "lan", "--lan-range", "0.0.0.0/0")
    subject = f"{_rate_text(UPLINK)} up, with a queue of {QUEUE_MS} ms"
    for what, text in (
        ("upload on an idle link", [_rate_text(each.upload_rate) for each in (polite, plain)]),
        ("median delay of a game's packets", [time_text(each.ping_seconds) for each in (polite, plain)]),
        ("the player's own TCP upload", [_rate_text(each.own_rate) for each in (polite, plain)]),
    ):
        yield Row(Table.NETWORK, subject, f"seeding with `--peers internet`: {what}", text[0],
                  beside=f"{text[1]} when seeding by TCP, as on a LAN")


def _seed_from_home(work: Workspace, repository: Path, *peers: str) -> Burden:
    with venue(work, repository, 2 * TITLE, ORIGIN_RATE) as world:
        tracker = shoal_tracker(world.internet.host(), work.program)
        flags = (*peers, "--tracker", tracker.url())
        home, far = world.player(), world.player(world.internet.host())
        world.prepare([home])
        home.seed(*flags)
        tracker.wait_for_peers(work.shoal("torrent", repository, "1").json["info_hash"])
        world.internet.limit_inflow(UPLINK, QUEUE_MS)
        before = home.host.bytes_sent()
        far.install(*flags)
        wait_until(lambda: home.host.bytes_sent() > before + 100 * KIB, "the seeder to upload")
        time.sleep(SETTLE_SECONDS)
        return _measure(world, home.host)


def _measure(world: Venue, home: Host) -> Burden:
    server = world.internet.host()
    before, started = home.bytes_sent(), time.monotonic()
    delay = statistics.median(_packet_delays(home, server))
    upload_rate = (home.bytes_sent() - before) / (time.monotonic() - started)
    return Burden(upload_rate, delay, _tcp_rate(home, server))


def _packet_delays(home: Host, server: Host) -> Iterator[float]:
    """A lost packet counts as one that took twice the queue's length."""
    with home.socket(kind=socket.SOCK_DGRAM) as sender, server.socket(kind=socket.SOCK_DGRAM) as receiver:
        receiver.bind((server.address, 0))
        receiver.settimeout(2 * QUEUE_MS / 1000)
        end = time.monotonic() + SECONDS
        while (sent_at := time.monotonic()) < end:
            sender.sendto(b"move", receiver.getsockname())
            try:
                receiver.recv(KIB)
            except TimeoutError:
                pass
            yield time.monotonic() - sent_at
            time.sleep(PING_GAP_SECONDS)


def _tcp_rate(home: Host, server: Host) -> float:
    with server.socket() as listener:
        listener.bind((server.address, 0))
        listener.listen()
        address, port = listener.getsockname()
        home.start("bash", "-c", f"exec cat /dev/zero >/dev/tcp/{address}/{port}")
        listener.settimeout(SECONDS)
        with listener.accept()[0] as connection:
            _receive_for(connection, SETTLE_SECONDS)
            return _receive_for(connection, SECONDS) / SECONDS


def _receive_for(connection: socket.socket, seconds: float) -> int:
    size, end = 0, time.monotonic() + seconds
    while time.monotonic() < end:
        if not (data := connection.recv(64 * KIB)):
            raise CheckFailed("the player's own upload ended")
        size += len(data)
    return size


def _rate_text(rate: float) -> str:
    return f"{rate / MB:.2f} MB/s"
