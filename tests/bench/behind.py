"""A player who skipped releases, beside one who took each."""

from collections.abc import Iterator

from tests.bench import corpus
from tests.bench.origin import serve
from tests.bench.report import Row, Table, at_most
from tests.bench.units import size_text
from tests.bench.workspace import Workspace

SHARE_OF_SINGLE_UPDATES = 1.1


def three_behind(work: Workspace) -> Iterator[Row]:
    first, *later = sorted(corpus.fetch(corpus.SERIES).glob("v?"))
    with work.scratch() as repository, work.scratch() as eager, work.scratch() as late:
        work.publish(first, repository, 1)
        with serve(work, repository) as origin:
            origin.install(eager, first)
            origin.install(late, first)
            steps = []
            for version, build in enumerate(later, start=2):
                work.publish(build, repository, version)
                steps.append(origin.update(eager, build).size)
            at_once = origin.update(late, later[-1]).size
    yield at_most(Table.UPDATE_DOWNLOAD, corpus.SERIES, f"{len(later)} releases behind", at_once,
                  sum(steps) * SHARE_OF_SINGLE_UPDATES, size_text,
                  "one at a time: " + " + ".join(map(size_text, steps)))
