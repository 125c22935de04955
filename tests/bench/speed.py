"""Publishing and installing a pair beside casync, and installing it over a slow link."""

from collections.abc import Iterator
from pathlib import Path

from tests.bench.folders import require_equal, warm
from tests.bench.origin import Download, serve
from tests.bench.published import Published
from tests.bench.race import race, runs_text
from tests.bench.report import Row, Table, at_most
from tests.bench.units import MB, count_text, size_text, time_text
from tests.bench.workspace import Cost

PAIRS_WITH_CASYNC_TARGETS = ("stk", "wz")
INSTALL_SPEEDUP = 7
PUBLISH_SPEEDUP = 3.5
DELAY_MS = 30
DELAY_ALLOWANCE_SECONDS = 1
BASE_REQUESTS = 10
BYTES_PER_REQUEST = 4 * MB
CASYNC_INDEX = "v1.caidx"  # casync puts its chunk store beside it.


def publish_time(published: Published) -> Iterator[Row]:
    work, pair = published.work, published.pair
    warm(pair.old)
    shoal, casync = race(
        work,
        lambda repository: work.publish(pair.old, repository, 1, "--effort", "fast"),
        lambda store: _casync_make(published, store),
    )
    yield _speedup_row(Table.PUBLISH_TIME, pair.name, "`--effort fast`", shoal, casync, PUBLISH_SPEEDUP)


def install_time(published: Published) -> Iterator[Row]:
    work, pair = published.work, published.pair
    with work.scratch() as store, serve(work, store) as theirs, serve(work, published.first.path) as ours:

        def extract(game: Path) -> Cost:
            cost = work.peer("casync", "extract", f"{theirs.url}/{CASYNC_INDEX}", game)
            require_equal(pair.old, game)
            return cost

        _casync_make(published, store)
        warm(store)
        warm(published.first.path)
        shoal, casync = race(work, lambda game: ours.install(game, pair.old).cost, extract)
    yield _speedup_row(Table.INSTALL_TIME, pair.name, "from nginx", shoal, casync, INSTALL_SPEEDUP)


def latency(published: Published) -> Iterator[Row]:
    work, pair, repository = published.work, published.pair, published.first.path
    downloads: list[Download] = []
    warm(repository)
    with serve(work, repository) as near, serve(work, repository, DELAY_MS) as far:

        def install_from_afar(game: Path) -> Cost:
            downloads.append(far.install(game, pair.old))
            return downloads[-1].cost

        direct, delayed = race(
            work, lambda game: near.install(game, pair.old).cost, install_from_afar
        )
    what = f"install with {DELAY_MS} ms a request"
    yield at_most(Table.NETWORK, pair.name, f"{what}, {runs_text()}", delayed,
                  direct + DELAY_ALLOWANCE_SECONDS, time_text, f"{time_text(direct)} with no delay")
    worst = max(downloads, key=lambda download: download.requests)
    yield at_most(Table.NETWORK, pair.name, "its requests", worst.requests,
                  BASE_REQUESTS + worst.size // BYTES_PER_REQUEST, count_text, f"for {size_text(worst.size)}")


def _casync_make(published: Published, store: Path) -> Cost:
    store.mkdir()
    return published.work.peer("casync", "make", store / CASYNC_INDEX, published.pair.old)


def _speedup_row(table: Table, name: str, what: str, shoal: float, casync: float, target: float) -> Row:
    what, figure = f"{what}, {runs_text()}", f"{casync / shoal:.2f}x ({time_text(shoal)})"
    beside = f"casync {time_text(casync)}"
    if name not in PAIRS_WITH_CASYNC_TARGETS:
        return Row(table, name, what, figure, beside=beside)
    return Row(table, name, what, figure, f"≥ {target}x casync's speed", casync / shoal >= target, beside)
