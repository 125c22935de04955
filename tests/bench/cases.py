"""The cases by name, and which of them a command line asks for."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from tests.bench.aging import aging
from tests.bench.archive import big_archive
from tests.bench.behind import three_behind
from tests.bench.buckets import bucket_publish
from tests.bench.cap import bandwidth_cap
from tests.bench.compilers import other_compilers
from tests.bench.containers import packed_pair, real_bundles
from tests.bench.corpus import PAIRS, Pair
from tests.bench.csharp import through_csharp
from tests.bench.fleet import doctor_time, report_load
from tests.bench.library import huge_install, library_size, through_c
from tests.bench.neighbours import bad_neighbours, good_neighbour
from tests.bench.node_cold import cold_alone, cold_crowd, whole_event
from tests.bench.node_warm import full_start, warm_throughput
from tests.bench.patching import patch_applying, patch_making
from tests.bench.published import Published
from tests.bench.report import Row
from tests.bench.rooms import hall, room_install, room_update
from tests.bench.sealed import sealed_beside_plain
from tests.bench.small_files import one_byte, small_files
from tests.bench.speed import PAIRS_WITH_CASYNC_TARGETS, install_time, latency, publish_time
from tests.bench.story import story
from tests.bench.tracker import tracker_load
from tests.bench.windows import beside_linux
from tests.bench.workspace import Workspace
from tests.bench.yielding import yielding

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
    PairCase("bucket", "a publish to SeaweedFS beside a local one and an upload", bucket_publish, ("stk",)),
    PairCase("aging", "a fresh install after 100 releases of scattered change", aging, ("scripts", "exe")),
    PairCase("install", "an install beside casync", install_time, PAIRS_WITH_CASYNC_TARGETS),
    PairCase("latency", "an install with a delay on each request", latency),
    PairCase("patch", "CPU and memory to make the patch, beside hdiffz if it is on PATH", patch_making),
    PairCase("apply", "an update beside a fresh install", patch_applying),
    PairCase("library", "install, update, poll, pause and cancel from C", through_c, ("stk",)),
    PairCase("csharp", "install, update, poll and resolve from C#", through_csharp, ("stk",)),
    PairCase("windows", "install, update and roll back under Wine beside Linux", beside_linux, ("exe", "wz")),
    PairCase("sealed", "publish, install, update and unlock beside plain", sealed_beside_plain, ("wz",)),
    PairCase("doctor", "how long `shoal doctor` takes, near and far", doctor_time, ("stk",)),
    PairCase("packed", "an update of the files in a zip, and in an LZ4HC bundle", packed_pair, ("scripts",)),
    PairCase("room", "16 peers install together, staggered, and with some killed", room_install, ("wz",)),
    PairCase("room-update", "the same for an update", room_update, ("scripts", "wz")),
    PairCase("neighbour", "an install from one seeder on the LAN", good_neighbour, ("wz",)),
    PairCase("bad-peers", "absent, slow, lying or frozen peers; dead trackers", bad_neighbours, ("exe",)),
    PairCase("node-warm", "a warm node's throughput beside nginx's", warm_throughput, ("wz",)),
    PairCase("node-crowd", "50 clients install through a cold node", cold_crowd, ("wz",)),
    PairCase("node-cold", "one client through a cold node, through nginx, and direct", cold_alone, ("wz",)),
)
OWN_CASES = (
    OwnCase("small-files", "an install of 50,000 files beside cp", small_files),
    OwnCase("one-byte", "one byte changed among 50,000 files", one_byte),
    OwnCase("huge", "opening 250,000 files from C, resolving them, and cancelling", huge_install),
    OwnCase("size", "the stripped library without peers", library_size),
    OwnCase("behind", "three releases behind", three_behind),
    OwnCase("compilers", "point releases from other compilers", other_compilers),
    OwnCase("bundles", "updates of the Unity bundles in $SHOAL_BENCH_BUNDLES/NAME/vN", real_bundles),
    OwnCase("archive", "1% of a 3 GB archive overwritten", big_archive),
    OwnCase("cap", "the bandwidth cap", bandwidth_cap),
    OwnCase("hall", "64 peers install together", hall),
    OwnCase("tracker", "announces a second and memory, beside opentracker", tracker_load),
    OwnCase("reports", "health reports a second at the tracker, and its memory", report_load),
    OwnCase("yield", "a player's own traffic while seeding to the internet", yielding),
    OwnCase("node-event", "500 clients on two subnets install through a cold node", whole_event),
    OwnCase("node-start", "a node starts with a million objects", full_start),
)
SETS = {
    "peers": ("room", "room-update", "hall", "neighbour", "bad-peers", "yield", "tracker"),
    "node": ("node-warm", "node-crowd", "node-event", "node-cold", "node-start"),
}
NAMES = (*PAIR_NAMES, *(case.name for case in PAIR_CASES), *(case.name for case in OWN_CASES), *SETS)


def expand_sets(names: list[str]) -> list[str]:
    return [member for name in names for member in SETS.get(name, (name,))]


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
        "\nsets of cases:",
        *(f"  {name:12} {' '.join(members)}" for name, members in SETS.items()),
    ])
