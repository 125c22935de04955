"""What one player gains from a good neighbour, and loses to bad ones."""

import statistics
from collections.abc import Callable, Iterator
from pathlib import Path

from tests.bench.folders import CheckFailed, plain_size
from tests.bench.published import Published
from tests.bench.race import RUNS, runs_text
from tests.bench.report import Row, Table, at_most
from tests.bench.rooms import PEERS, UPLINK, peak_memory_row
from tests.bench.units import MB, size_text, time_text
from tests.bench.venue import Outcome, Venue, venue
from tests.harness.player import Player
from tests.harness.process import Process, wait_until
from tests.harness.wire import BadPeer

ORIGIN_SHARE = 0.02
LAN_RATE = 300 * MB
SLOWDOWN = 1.1
ALLOWANCE_SECONDS = 0.5
FREEZE_ALLOWANCE_SECONDS = 3
SLOW_PEER_RATE = MB // 5


def good_neighbour(published: Published) -> Iterator[Row]:
    pair, size = published.pair, plain_size(published.pair.old)
    with venue(published.work, published.first.path, 2 * size, UPLINK) as room:
        _, seeder = _start_seeder(room)
        runs = [room.install_alone(pair.old, *PEERS) for _ in range(RUNS)]
        memory = peak_memory_row(pair.name, "`shoal seed`", [seeder])
    copy, sent = published.first.cost.json["install_bytes"], max(run.origin_bytes for run in runs)
    what = "a new machine beside one that seeds"
    yield Row(Table.ROOMS, pair.name, f"{what}: sent by the origin, worst of {RUNS}", f"{sent / copy:.2%}",
              f"≤ {ORIGIN_SHARE:.0%}", sent <= ORIGIN_SHARE * copy, size_text(sent))
    seconds = statistics.median(run.seconds for run in runs)
    yield Row(Table.ROOMS, pair.name, f"{what}: speed, {runs_text()}", f"{size / seconds / MB:.0f} MB/s",
              f"≥ {LAN_RATE // MB} MB/s", size / seconds >= LAN_RATE,
              f"{size_text(size)} installed in {time_text(seconds)}, start and commit included")
    yield memory


def bad_neighbours(published: Published) -> Iterator[Row]:
    pair = published.pair

    def seconds_with(trouble: Callable[[Venue, Path], Outcome]) -> float:
        with venue(published.work, published.first.path, 2 * plain_size(pair.old), UPLINK) as room:
            return trouble(room, pair.old).seconds

    off = seconds_with(Venue.install_alone)
    for what, trouble, allowance in (
        ("no peer", _nobody, ALLOWANCE_SECONDS),
        (f"a peer that sends {SLOW_PEER_RATE / MB:g} MB/s", _slow_peer, ALLOWANCE_SECONDS),
        ("a fellow downloader who uploads as slowly", _slow_uploader, ALLOWANCE_SECONDS),
        ("a fellow downloader who downloads as slowly", _slow_downloader, ALLOWANCE_SECONDS),
        ("a peer that sends bad data", _liar, ALLOWANCE_SECONDS),
        ("trackers that never answer", _dead_trackers, ALLOWANCE_SECONDS),
        ("a peer that offers all and sends nothing", _mute_peer, FREEZE_ALLOWANCE_SECONDS),
        ("a fellow downloader who freezes", _frozen_downloader, FREEZE_ALLOWANCE_SECONDS),
    ):
        yield at_most(Table.BAD_PEERS, pair.name, f"install with {what}", seconds_with(trouble),
                      off * SLOWDOWN + allowance, time_text, f"{time_text(off)} with peers off")


def _start_seeder(room: Venue) -> tuple[Player, Process]:
    owner = room.player()
    room.prepare([owner])
    seeder = owner.seed("--peers", "lan")
    seeder.wait_for_log("sharing version")
    room.cdn.take_log()
    return owner, seeder


def _nobody(room: Venue, expected: Path) -> Outcome:
    return room.install_alone(expected, *PEERS)


def _slow_peer(room: Venue, expected: Path) -> Outcome:
    owner, _ = _start_seeder(room)
    owner.host.limit_sending(SLOW_PEER_RATE)
    return _having_met_a_peer(room.install_alone(expected, *PEERS))


def _slow_uploader(room: Venue, expected: Path) -> Outcome:
    """Without peers the two would share the origin, so the fellow has one of its own."""
    fellow = room.player(source=room.add_origin().url)
    fellow.install(*PEERS, "--upload-limit", str(SLOW_PEER_RATE))
    return _having_met_a_peer(room.install_alone(expected, *PEERS))


def _slow_downloader(room: Venue, expected: Path) -> Outcome:
    room.player().install(*PEERS, "--limit", str(SLOW_PEER_RATE))
    return _having_met_a_peer(room.install_alone(expected, *PEERS))


def _liar(room: Venue, expected: Path) -> Outcome:
    with BadPeer(room.network.host()):
        return _having_met_a_peer(room.install_alone(expected, *PEERS))


def _mute_peer(room: Venue, expected: Path) -> Outcome:
    with BadPeer(room.network.host(), mute=True):
        return _having_met_a_peer(room.install_alone(expected, *PEERS))


def _dead_trackers(room: Venue, expected: Path) -> Outcome:
    host = room.internet.host()
    host.administer(f"ip route add blackhole {room.network.lan.cidr}")
    trackers = (f"--tracker={scheme}://{host.address}:6969/announce" for scheme in ("http", "udp"))
    return room.install_alone(expected, "--peers", "internet", *trackers)


def _frozen_downloader(room: Venue, expected: Path) -> Outcome:
    fellow, player = room.players(2)
    frozen, client = fellow.install(*PEERS), player.install(*PEERS)
    wait_until(lambda: room.cdn.host.bytes_sent() > UPLINK, "a second's download")
    frozen.freeze()
    return _having_met_a_peer(room.see_off(client, player, expected))


def _having_met_a_peer(outcome: Outcome) -> Outcome:
    if "peer connected" not in outcome.clients[0].stderr:
        raise CheckFailed("the client never met the peer")
    return outcome
