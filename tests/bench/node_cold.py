"""Installs through a cache node that starts empty."""

import json
import random
import statistics
from collections.abc import Iterator
from pathlib import Path

from tests.bench.caches import start_lancache, start_node
from tests.bench.folders import plain_size, require_equal
from tests.bench.generated import write_noise
from tests.bench.published import Published
from tests.bench.race import RUNS, runs_text
from tests.bench.report import Row, Table, at_most
from tests.bench.units import MB, count_text, memory_text, size_text, time_text
from tests.bench.venue import PATIENCE_SECONDS, Outcome, Venue, copies_row, slowdown_row, venue
from tests.bench.workspace import Workspace

UPLINK = 6 * MB
DELAY_MS = 30
COPIES = 1.02
CROWD = 50
CROWD_SLOWDOWN = 1.15
EVENT_PLAYERS = 500
EVENT_HOSTS_PER_SUBNET = 25
EVENT_TITLE = 20 * MB
SPEEDUP_OVER_NGINX = 2
SLOWDOWN_OVER_DIRECT = 1.15


def cold_crowd(published: Published) -> Iterator[Row]:
    work, pair = published.work, published.pair
    with work.scratch() as folder, \
            venue(work, published.first.path, CROWD * plain_size(pair.old), UPLINK, DELAY_MS) as event:
        alone = event.install_alone(pair.old)
        players = event.players(CROWD)
        node = start_node(event, folder)
        crowd = event.finish([player.install("--node", node.url) for player in players], players, pair.old)
        what = f"{CROWD} install through a cold node at {UPLINK // MB} MB/s and {DELAY_MS} ms"
        yield copies_row(Table.NODE, pair.name, what, crowd.origin_bytes, alone.origin_bytes, COPIES)
        yield slowdown_row(Table.NODE, pair.name, what, crowd, alone, CROWD_SLOWDOWN)


def whole_event(work: Workspace) -> Iterator[Row]:
    with work.scratch() as build, work.scratch() as repository, work.scratch() as folder:
        write_noise(build / "data.pak", EVENT_TITLE, random.Random(1))
        copy = work.publish(build, repository, 1).json["install_bytes"]
        with venue(work, repository, EVENT_PLAYERS * EVENT_TITLE, UPLINK, DELAY_MS) as event:
            yield from _event_rows(event, build, folder, copy)


def _event_rows(event: Venue, build: Path, folder: Path, copy: int) -> Iterator[Row]:
    halls = (event.network.subnet(), event.network.subnet())
    hosts = [hall.host() for _ in range(EVENT_HOSTS_PER_SUBNET) for hall in halls]
    players = [event.player(hosts[number % len(hosts)]) for number in range(EVENT_PLAYERS)]
    node = start_node(event, folder)
    clients = [player.install("--node", node.url) for player in players]
    results = [json.loads(client.wait_for(r"^\{.*", PATIENCE_SECONDS)[0]) for client in clients]
    seconds = max(client.finished_at() for client in clients) - clients[0].started_at
    for player, result in zip(players, results):
        if result["ok"]:
            require_equal(build, player.folder)

    subject, what = size_text(EVENT_TITLE), f"{EVENT_PLAYERS} install on two routed subnets"
    content = sum(each.body_bytes for each in event.cdn.take_log() if each.path.startswith("/objects/"))
    yield copies_row(Table.NODE, subject, f"{what}, objects", content, copy, COPIES)
    errors = [result["error"] for result in results if not result["ok"]]
    beside = f"took {time_text(seconds)}; the node's peak memory {memory_text(node.process.peak_memory())}"
    yield at_most(Table.NODE, subject, f"{what}: failures", len(errors), 0, count_text,
                  errors[0] if errors else beside)


def cold_alone(published: Published) -> Iterator[Row]:
    work, pair = published.work, published.pair

    def direct(event: Venue, _: Path) -> Outcome:
        return event.install_alone(pair.old)

    def through_node(event: Venue, folder: Path) -> Outcome:
        return event.install_alone(pair.old, "--node", start_node(event, folder).url)

    def through_nginx(event: Venue, folder: Path) -> Outcome:
        return event.install_alone(pair.old, source=start_lancache(event, folder).url)

    ways = (direct, through_node, through_nginx)
    times: list[list[float]] = [[] for _ in ways]
    for _ in range(RUNS):
        for way, seconds in zip(ways, times):
            with work.scratch() as folder, \
                    venue(work, published.first.path, plain_size(pair.old), None, DELAY_MS) as event:
                seconds.append(way(event, folder).seconds)
    alone, node, nginx = (statistics.median(seconds) for seconds in times)
    what = f"one client on a cold node at {DELAY_MS} ms, {runs_text()}"
    yield Row(Table.NODE, pair.name, what, f"{nginx / node:.2f}x ({time_text(node)})",
              f"≥ {SPEEDUP_OVER_NGINX}x nginx's speed", nginx >= SPEEDUP_OVER_NGINX * node,
              f"through nginx {time_text(nginx)}")
    yield at_most(Table.NODE, pair.name, what, node, alone * SLOWDOWN_OVER_DIRECT, time_text,
                  f"direct {time_text(alone)}")
