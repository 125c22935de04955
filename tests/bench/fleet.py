"""Running a launch: the reports that a tracker can take, and how long `shoal doctor` needs."""

import re
import statistics
import time
from collections.abc import Iterator

from tests.bench.folders import CheckFailed
from tests.bench.origin import serve
from tests.bench.published import Published
from tests.bench.race import RUNS, runs_text
from tests.bench.report import Row, Table, at_most
from tests.bench.units import count_text, memory_text, size_text, time_text
from tests.bench.workspace import Workspace
from tests.harness.network import Network
from tests.harness.reports import DAMAGED, report
from tests.harness.servers import LOOPBACK
from tests.harness.trackers import PORT, Tracker, shoal_tracker

URL = f"http://{LOOPBACK}:{PORT}"
SECONDS = 2
REPORTS_PER_REQUEST = 3
INVENTED_NAMES = 5000
DOCTOR_SECONDS = 60

# Each client makes a connection for one request.
WRK_SCRIPT = """
local requests, last = {{}}, 0
function init()
    for hex in io.lines("{bodies}") do
        local body = hex:gsub("..", function(pair) return string.char(tonumber(pair, 16)) end)
        table.insert(requests, wrk.format("POST", "/report", {{ Connection = "close" }}, body))
    end
end
function request()
    last = last % #requests + 1
    return requests[last]
end
function done(summary)
    print("totals", summary.requests, summary.duration, summary.errors.status)
end
"""


def _update(version: str) -> bytes:
    download = report("download", version, mirrors={"cdn.example.com": 10**9}, peers=10**9)
    return report("check", version) + download + report("verification", version)


def _invention(name: str) -> bytes:
    return REPORTS_PER_REQUEST * report("load", name, title=name, error=DAMAGED, platform=name,
                                        mirrors={name: 1}, files=[name])


def _counted(tracker: Tracker) -> int:
    page = tracker.host.request(f"{URL}/metrics")[1]
    return sum(map(int, re.findall(rb"(?m)^shoal_tracker_fleet_reports_total\{.*\} (\d+)$", page)))


def _send(tracker: Tracker, bodies: list[bytes]) -> tuple[int, float, float]:
    """The reports that were accepted, the seconds, and the tracker's CPU seconds."""
    listing, script = tracker.host.folder / "bodies", tracker.host.folder / "reports.lua"
    listing.write_text("".join(body.hex() + "\n" for body in bodies))
    script.write_text(WRK_SCRIPT.format(bodies=listing))
    before = tracker.process.cpu_seconds()
    output = tracker.host.run("wrk", "-t1", "-c32", f"-d{SECONDS}s", "-s", script, URL)
    requests, microseconds, refused = map(int, output.rpartition("totals")[2].split())
    if refused > 0 or requests == 0:
        raise CheckFailed(f"the tracker refused reports: {output}")
    return requests * REPORTS_PER_REQUEST, microseconds / 1e6, tracker.process.cpu_seconds() - before


def report_load(work: Workspace) -> Iterator[Row]:
    loads = {"updates to 10 releases": [_update(f"1.{number}") for number in range(10)],
             "invented names": [_invention(f"made-up-{number}") for number in range(INVENTED_NAMES)]}
    for subject, bodies in loads.items():
        with Network(work.folder) as network:
            host = network.host()
            host.address = LOOPBACK
            tracker = shoal_tracker(host, work.program, "--report-rate", "100000000")
            runs = [_send(tracker, bodies) for _ in range(RUNS)]
            started = time.monotonic()
            counted = _counted(tracker)
            scrape_seconds = time.monotonic() - started
            # A row that loses its place takes its counts along.
            if counted < 0.99 * sum(reports for reports, _, _ in runs):
                raise CheckFailed("the tracker's metrics lack reports that it accepted")
            for unit, column in (("a second", 1), ("per CPU-second", 2)):
                rate = statistics.median(run[0] / run[column] for run in runs)
                yield Row(Table.TRACKER, subject, f"health reports {unit}", count_text(rate),
                          beside=f"{REPORTS_PER_REQUEST} to a connection; {runs_text()}")
            yield Row(Table.TRACKER, subject, "a scrape", time_text(scrape_seconds))
            yield Row(Table.TRACKER, subject, "memory", memory_text(tracker.process.peak_memory()))


def doctor_time(published: Published) -> Iterator[Row]:
    work, name = published.work, published.pair.name
    for delay_ms in (0, 50):
        with serve(work, published.first.path, delay_ms) as origin:
            for flags in ((), ("--full",)):
                run = origin.run("doctor", origin.url, "--trust", work.public_key, *flags)
                (place,) = run.cost.json["places"]
                if place["objects_hashed" if flags else "objects_checked"] != place["objects"]:
                    raise CheckFailed(f"doctor left objects out: {place}")
                what = f"{' '.join(('doctor', *flags))}, {delay_ms} ms a request"
                beside = f"{place['objects']} objects, {run.requests} requests, {size_text(run.size)}"
                yield at_most(Table.DOCTOR, name, what, run.cost.seconds, DOCTOR_SECONDS, time_text, beside)
