"""A room of players behind one uplink draws one copy."""

import random
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tests.bench.folders import plain_size
from tests.bench.generated import write_noise
from tests.bench.published import Published
from tests.bench.report import Row, Table, at_most
from tests.bench.units import MB, MIB, memory_text, size_text, time_text
from tests.bench.venue import Outcome, Venue, copies_row, slowdown_row, venue
from tests.bench.workspace import Workspace
from tests.harness.player import Player
from tests.harness.process import Process, wait_until

UPLINK = 12 * MB
PEERS = ("--peers", "lan", "--linger", "600")
PEER_MEMORY = 256 * MIB
PLAYERS = 16
INSTALL_COPIES = 1.1
INSTALL_SLOWDOWN = 1.25
UPDATE_PATCHES = 1.2
UPDATE_ALLOWANCE = 2 * MIB
HALL_PLAYERS = 64
HALL_TITLE = 40 * MB
HALL_COPIES = 1.2


@dataclass(frozen=True)
class Arrival:
    name: str
    gap_seconds: float = 0
    killed_share: float = 0


TOGETHER = Arrival("together")
ARRIVALS = (TOGETHER, Arrival("0.5 s apart", gap_seconds=0.5), Arrival("a quarter killed", killed_share=0.25))


def room_install(published: Published) -> Iterator[Row]:
    work, pair, repository = published.work, published.pair, published.first.path
    space = PLAYERS * plain_size(pair.old)
    with venue(work, repository, space, UPLINK) as room:
        alone = room.install_alone(pair.old)
    for arrival in ARRIVALS:
        what = f"{PLAYERS} install, {arrival.name}"
        with venue(work, repository, space, UPLINK) as room:
            crowd = _gather(room, room.players(PLAYERS), Player.install, arrival, alone, pair.old)
            yield copies_row(Table.ROOMS, pair.name, what, crowd.origin_bytes, alone.origin_bytes,
                             INSTALL_COPIES)
            yield slowdown_row(Table.ROOMS, pair.name, what, crowd, alone, INSTALL_SLOWDOWN)
            if arrival is TOGETHER:
                yield peak_memory_row(pair.name, f"install with peers, the most of {PLAYERS}", crowd.clients)


def room_update(published: Published) -> Iterator[Row]:
    work, pair = published.work, published.pair
    first, second = published.first.path, published.second.path
    space = PLAYERS * (plain_size(pair.old) + plain_size(pair.new))

    def update(room: Venue, count: int, arrival: Arrival, alone: Outcome | None) -> Outcome:
        players = room.players(count)
        room.prepare(players)
        room.offer(second)
        return _gather(room, players, Player.update, arrival, alone, pair.new)

    with venue(work, first, space, UPLINK) as room:
        alone = update(room, 1, TOGETHER, None)
    patch = alone.clients[0].result()["download_bytes"]
    metadata = alone.origin_bytes - patch
    limit = UPDATE_PATCHES * patch + UPDATE_ALLOWANCE + PLAYERS * metadata
    for arrival in ARRIVALS:
        with venue(work, first, space, UPLINK) as room:
            crowd = update(room, PLAYERS, arrival, alone)
            cpu = sum(client.cpu_seconds() for client in crowd.clients)
            beside = (f"the patch is {size_text(patch)} and a client's metadata {size_text(metadata)}; "
                      f"took {time_text(crowd.seconds)} and {time_text(cpu)} of CPU, "
                      f"one client alone {time_text(alone.seconds)}")
            yield at_most(Table.ROOMS, pair.name, f"{PLAYERS} update, {arrival.name}: sent by the origin",
                          crowd.origin_bytes, limit, size_text, beside)
            if arrival is TOGETHER:
                yield peak_memory_row(pair.name, f"update with peers, the most of {PLAYERS}", crowd.clients)


def hall(work: Workspace) -> Iterator[Row]:
    with work.scratch() as build, work.scratch() as repository:
        write_noise(build / "data.pak", HALL_TITLE, random.Random(1))
        work.publish(build, repository, 1)
        with venue(work, repository, HALL_PLAYERS * HALL_TITLE, UPLINK) as room:
            alone = room.install_alone(build)
            crowd = _gather(room, room.players(HALL_PLAYERS), Player.install, TOGETHER, alone, build)
    what = f"{HALL_PLAYERS} install together"
    row = copies_row(Table.ROOMS, size_text(HALL_TITLE), what, crowd.origin_bytes, alone.origin_bytes,
                     HALL_COPIES)
    yield replace(row, beside=f"took {time_text(crowd.seconds)}, one client alone {time_text(alone.seconds)}")


def peak_memory_row(subject: str, what: str, processes: Sequence[Process]) -> Row:
    peak = max(process.peak_memory() for process in processes)
    return at_most(Table.MEMORY, subject, what, peak, PEER_MEMORY, memory_text)


def _gather(
    room: Venue, players: list[Player], command: Callable[..., Process], arrival: Arrival,
    alone: Outcome | None, expected: Path,
) -> Outcome:
    """Those who are killed die once the origin has sent half of what one client draws `alone`."""
    before = room.cdn.host.bytes_sent()
    clients = []
    for player in players:
        clients.append(command(player, *PEERS))
        time.sleep(arrival.gap_seconds)
    survivors = len(players) - round(len(players) * arrival.killed_share)
    if alone and survivors < len(players):
        midway = before + alone.origin_bytes / 2
        wait_until(lambda: room.cdn.host.bytes_sent() > midway, "half of the download")
        for client in clients[survivors:]:
            client.kill()
    return room.finish(clients[:survivors], players[:survivors], expected)
