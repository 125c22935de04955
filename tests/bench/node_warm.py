"""A cache node that has everything: how fast it serves beside nginx, and how soon after a start."""

import hashlib
import os
import re
import statistics
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tests.bench.caches import Cache, start_lancache, start_node
from tests.bench.folders import CheckFailed, file_sizes, plain_size
from tests.bench.generated import write
from tests.bench.published import Published
from tests.bench.race import runs_text
from tests.bench.report import Row, Table, at_most
from tests.bench.units import MB, MIB, count_text, memory_text, time_text
from tests.bench.venue import Venue, venue
from tests.bench.workspace import Workspace
from tests.harness.network import Host
from tests.harness.process import wait_until

CONNECTIONS = (1, 64, 1000)
LOAD_SECONDS = 3
RUNS = 5  # the scheduler may keep both ends on one core for a whole run
NODE_MEMORY = 256 * MIB
MANY_OBJECTS = 1_000_000
PAGE_SIZE = 4096
START_SECONDS = 1
INDEXING_SECONDS = 600

# Each range is one of nginx's slices, which is its best case.
WRK_SCRIPT = """
local requests, last = {{}}, 0
function init()
    for _, part in ipairs({{ {parts} }}) do
        table.insert(requests, wrk.format("GET", part[1], {{ Range = part[2] }}))
    end
end
function request()
    last = last % #requests + 1
    return requests[last]
end
function done(summary)
    local errors = summary.errors.connect + summary.errors.read + summary.errors.write + summary.errors.status
    print("totals", summary.bytes, summary.duration, errors)
end
"""


@dataclass(frozen=True, order=True)
class Load:
    rate: float
    cpu_seconds_per_gb: float


def warm_throughput(published: Published) -> Iterator[Row]:
    work, pair, repository = published.work, published.pair, published.first.path
    with work.scratch() as ours, work.scratch() as theirs, \
            venue(work, repository, plain_size(pair.old), None) as event:
        node, nginx, host = start_node(event, ours), start_lancache(event, theirs), event.network.host()
        event.install_alone(pair.old, "--node", node.url)
        event.install_alone(pair.old, source=nginx.url)
        event.cdn.stop()
        script = host.folder / "ranges.lua"
        script.write_text(WRK_SCRIPT.format(parts=", ".join(_slices(repository))))
        for connections in CONNECTIONS:
            runs = [[_load(host, script, cache, connections) for cache in (node, nginx)] for _ in range(RUNS)]
            shoal, peer = (sorted(loads)[RUNS // 2] for loads in zip(*runs))
            yield Row(Table.NODE, pair.name, f"warm 1 MiB ranges, {connections:,} at once, {runs_text(RUNS)}",
                      _load_text(shoal), "≥ nginx's", shoal.rate >= peer.rate, f"nginx {_load_text(peer)}")
        yield at_most(Table.MEMORY, pair.name, f"node, with {CONNECTIONS[-1]:,} connections",
                      node.process.peak_memory(), NODE_MEMORY, memory_text)


def _slices(repository: Path) -> Iterator[str]:
    for path, size in sorted(file_sizes(repository / "objects").items()):
        for start in range(0, size - MIB + 1, MIB):
            yield f'{{"/{os.path.relpath(path, repository)}", "bytes={start}-{start + MIB - 1}"}}'


def _load(host: Host, script: Path, cache: Cache, connections: int) -> Load:
    cpu_before = cache.process.cpu_seconds()
    output = host.run("prlimit", "--nofile=4096", "wrk", f"--threads={min(connections, 2)}", "--timeout=60",
                      f"--connections={connections}", f"--duration={LOAD_SECONDS}", "--script", script,
                      cache.url)
    size, microseconds, errors = map(int, output.partition("totals")[2].split())
    if errors or not size:
        raise CheckFailed(f"wrk met errors at {cache.url}: {output}")
    return Load(size / microseconds * 1e6, (cache.process.cpu_seconds() - cpu_before) / size * 1e9)


def _load_text(load: Load) -> str:
    return f"{load.rate / MB:,.0f} MB/s, {time_text(load.cpu_seconds_per_gb)} of CPU a GB"


def full_start(work: Workspace) -> Iterator[Row]:
    with work.scratch() as build, work.scratch() as repository:
        write(build / "readme.txt", b"a title")
        work.publish(build, repository, 1)
        with venue(work, repository, MANY_OBJECTS * PAGE_SIZE, None) as event:
            folder = event.network.new_path()
            start_node(event, folder).process.stop()
            sample = _fill(folder)
            node = _start_and_index(event, folder)
            for what, end in (("a clean stop", "stop"), ("a kill", "kill")):
                times = []
                for _ in range(RUNS):
                    getattr(node.process, end)()
                    node = start_node(event, folder)
                    if event.network.router.request(f"{node.url}/{sample}")[0] != 200:
                        raise CheckFailed(f"the node does not serve {sample}")
                    times.append(time.monotonic() - node.process.started_at)
                yield at_most(Table.NODE, f"{count_text(MANY_OBJECTS)} objects",
                              f"from a start after {what} to the first object, {runs_text(RUNS)}",
                              statistics.median(times), START_SECONDS, time_text,
                              f"in {memory_text(node.process.peak_memory())}; the cache is on tmpfs")


def _fill(cache: Path) -> str:
    """Gives the path of one of the objects."""
    for prefix in range(256):
        (cache / f"objects/{prefix:02x}").mkdir(parents=True, exist_ok=True)
    for number in range(MANY_OBJECTS):
        content = b"%d" % number
        name = hashlib.sha256(content).hexdigest()
        path = f"objects/{name[:2]}/{name}.bin"
        with open(f"{cache}/{path}", "wb", buffering=0) as file:
            file.write(content)
    return path


def _start_and_index(event: Venue, folder: Path) -> Cache:
    node = start_node(event, folder)

    def is_indexed() -> bool:
        time.sleep(0.5)
        metrics = event.network.router.request(f"{node.url}/metrics")[1].decode()
        count = re.search(r"^shoal_node_objects (\S+)", metrics, re.MULTILINE)
        if count is None:
            raise CheckFailed("the node's metrics do not count its objects")
        return float(count[1]) >= MANY_OBJECTS

    wait_until(is_indexed, "the node to index its objects", INDEXING_SECONDS)
    return node
