"""The cases by name, and which of them a command line asks for."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from tests.bench.archive import big_archive
from tests.bench.behind import three_behind
from tests.bench.cap import bandwidth_cap
from tests.bench.compilers import other_compilers
from tests.bench.corpus import PAIRS, Pair
from tests.bench.patching import patch_applying, patch_making
from tests.bench.published import Published
from tests.bench.report import Row
from tests.bench.small_files import one_byte, small_files
from tests.bench.speed import PAIRS_WITH_CASYNC_TARGETS, install_time, latency, publish_time
from tests.bench.story import story
from tests.bench.workspace import Workspace

PAIR_NAMES = tuple(pair.name for pair in PAIRS)


@dataclass(frozen=True)
class PairCase:
    name: str
    summary: str
    run: Callable[[Published], Iterator[Row]]
    pairs: tuple[str, ...] = PAIR_NAMES  # It runs on others only if both it and they are named.


@dataclass(frozen=True)
class OwnCase:
    name: str
    summary: str
    run: Callable[[Workspace], Iterator[Row]]


PAIR_CASES = (
    PairCase("story", "exactness, downloads, memory, disk, idle update and offline rollback", story),
    PairCase("publish", "a first fast publish beside casync", publish_time, PAIRS_WITH_CASYNC_TARGETS),
    PairCase("install", "an install beside casync", install_time, PAIRS_WITH_CASYNC_TARGETS),
    PairCase("latency", "an install with a delay on each request", latency),
    PairCase("patch", "CPU and memory to make the patch, beside hdiffz if it is on PATH", patch_making),
    PairCase("apply", "an update beside a fresh install", patch_applying),
)
OWN_CASES = (
    OwnCase("small-files", "an install of 50,000 files beside cp", small_files),
    OwnCase("one-byte", "one byte changed among 50,000 files", one_byte),
    OwnCase("behind", "three releases behind", three_behind),
    OwnCase("compilers", "point releases from other compilers", other_compilers),
    OwnCase("archive", "1% of a 3 GB archive overwritten", big_archive),
    OwnCase("cap", "the bandwidth cap", bandwidth_cap),
)
NAMES = (*PAIR_NAMES, *(case.name for case in PAIR_CASES), *(case.name for case in OWN_CASES))


def cases_on(pair: Pair, names: list[str]) -> list[PairCase]:
    named = [case for case in PAIR_CASES if case.name in names]
    usual = [case for case in named or PAIR_CASES if pair.name in case.pairs]
    if any(name in PAIR_NAMES for name in names):
        return (named or usual) if pair.name in names else []
    return usual if named or not names else []


def own_cases(names: list[str]) -> list[OwnCase]:
    return [case for case in OWN_CASES if case.name in names or not names]


def help_text() -> str:
    return "\n".join([
        f"pairs: {' '.join(PAIR_NAMES)}",
        "\ncases that run on the named pairs, or on all that they have a target for:",
        *(f"  {case.name:12} {case.summary}" for case in PAIR_CASES),
        "\ncases that bring their own data:",
        *(f"  {case.name:12} {case.summary}" for case in OWN_CASES),
    ])
