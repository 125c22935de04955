"""How closely `--limit` holds."""

import random
from collections.abc import Iterator

from tests.bench.generated import write_noise
from tests.bench.origin import serve
from tests.bench.report import Row, Table
from tests.bench.units import MB, size_text, time_text
from tests.bench.workspace import Workspace

RATES = (1 * MB, 20 * MB)
SECONDS = 6
TOLERANCE = 0.05


def bandwidth_cap(work: Workspace) -> Iterator[Row]:
    for rate in RATES:
        with work.scratch() as build, work.scratch() as repository, work.scratch() as game:
            write_noise(build / "data.pak", rate * SECONDS, random.Random(1))
            work.publish(build, repository, 1)
            with serve(work, repository) as origin:
                install = origin.install(game, build, "--limit", str(rate))
        error = install.size / install.cost.seconds / rate - 1
        yield Row(Table.NETWORK, size_text(install.size), f"install capped at {rate / MB:g} MB/s",
                  f"{error:+.1%}", f"within {TOLERANCE:.0%}", abs(error) <= TOLERANCE,
                  f"took {time_text(install.cost.seconds)}, start and commit included")
