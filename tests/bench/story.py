"""Publish, install, update, verify and roll back one pair, with the bytes, memory and disk of each step."""

from collections.abc import Iterator
from pathlib import Path

from tests.bench.corpus import Pair
from tests.bench.folders import require_equal
from tests.bench.idle_update import idle_update_rows
from tests.bench.install_state import chunk_lists, read_chunks, state_row
from tests.bench.origin import Download, serve
from tests.bench.published import Published
from tests.bench.report import Row, Table, at_most
from tests.bench.units import MB, MIB, memory_text, size_text, time_text
from tests.bench.workspace import Cost, Workspace

PUBLISH_MEMORY = 256 * MIB
INSTALL_MEMORY = 128 * MIB
UPDATE_MEMORY = 192 * MIB


def memory_row(subject: str, what: str, cost: Cost, limit: int) -> Row:
    took = f"took {time_text(cost.seconds)}"
    return at_most(Table.MEMORY, subject, what, cost.peak_memory, limit, memory_text, took)


def story(published: Published) -> Iterator[Row]:
    work, pair = published.work, published.pair
    yield memory_row(pair.name, "publish v1", published.first.cost, PUBLISH_MEMORY)
    with work.scratch() as game:
        with serve(work, published.first.path) as origin:
            yield from _install_rows(pair, origin.install(game, pair.old))
            yield state_row(pair.name, "the install", game, pair.old)
            old_lists = chunk_lists(game)
            old_chunks = read_chunks(old_lists, pair.old)

            origin.offer(published.second.path)
            yield from _update_rows(pair, origin.update(game, pair.new))
            new_chunks = read_chunks(chunk_lists(game) - old_lists, pair.new)
            yield state_row(pair.name, "the update", game, pair.new, old_chunks - new_chunks)
            yield from idle_update_rows(work, origin, pair.name, game)

        took = time_text(work.shoal("verify", game).seconds)
        yield Row(Table.EXACTNESS, pair.name, "install, update, verify", "exact", "exact", True,
                  f"verify took {took}")
        yield offline_row(work, pair.name, "roll back", pair.old, "rollback", game)
        yield offline_row(work, pair.name, "roll forward", pair.new, "pin", game, "2")


def offline_row(
    work: Workspace, subject: str, what: str, expected: Path, command: str, game: Path, *args: str
) -> Row:
    cost = work.shoal(command, game, *args)
    require_equal(expected, game)
    requests = cost.json["requests"]
    return Row(Table.EXACTNESS, subject, f"{what} with nginx stopped", f"exact, {requests} requests",
               "exact, 0 requests", requests == 0, f"took {time_text(cost.seconds)}")


def _install_rows(pair: Pair, install: Download) -> Iterator[Row]:
    peers = f"recorded: longtail {pair.longtail.install_mb:,} MB, desync {pair.desync.install_mb:,} MB"
    limit = pair.install_target
    yield at_most(Table.INSTALL_DOWNLOAD, pair.name, "v1", install.size, limit, size_text, peers)
    yield memory_row(pair.name, "install", install.cost, INSTALL_MEMORY)


def _update_rows(pair: Pair, update: Download) -> Iterator[Row]:
    peers = (f"recorded: hdiffz {pair.hdiffz_mb:,} MB, longtail {pair.longtail.update_mb:,} MB, "
             f"desync {pair.desync.update_mb:,} MB")
    limit = pair.update_target_mb * MB
    yield at_most(Table.UPDATE_DOWNLOAD, pair.name, "v1 to v2", update.size, limit, size_text, peers)
    yield memory_row(pair.name, "update", update.cost, UPDATE_MEMORY)
