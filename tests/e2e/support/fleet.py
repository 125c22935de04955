"""A tracker on loopback, as reporters and readers see it."""

import http.client
import json
import re
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

from tests.e2e.support.processes import HANG_SECONDS, background
from tests.harness.reports import MOST_IN_A_REQUEST
from tests.harness.servers import LOOPBACK


class FleetTracker:
    def __init__(self, process):
        self.process = process
        line = process.stdout.readline()
        assert line.startswith("listening on "), process.stderr.read()
        self.url = line.split()[-1]
        self.address = urlsplit(self.url).netloc

    def request(self, path, body=None, headers=None):
        """The status and the text."""
        with closing(http.client.HTTPConnection(self.address, timeout=HANG_SECONDS)) as server:
            server.request("GET" if body is None else "POST", path, body, headers or {})
            reply = server.getresponse()
            return reply.status, reply.read().decode()

    def send(self, reports):
        for start in range(0, len(reports), MOST_IN_A_REQUEST):
            body = b"".join(reports[start:start + MOST_IN_A_REQUEST])
            assert self.request("/report", body) == (200, "ok\n")

    def titles(self):
        return json.loads(self.request("/api/fleet")[1])["titles"]

    def counts(self, metric, *labels):
        """The values that are not zero, by those of their labels."""
        found = {}
        pattern = rf"(?m)^shoal_tracker_fleet_{metric}\{{(.*)\}} ([1-9]\d*)$"
        for text, value in re.findall(pattern, self.request("/metrics")[1]):
            named = dict(re.findall(r'(\w+)="((?:[^"\\]|\\.)*)"', text))
            key = " ".join(named[label] for label in labels)
            found[key] = found.get(key, 0) + int(value)
        return found

    def outcomes(self):
        return self.counts("reports_total", "release", "event", "error")


@contextmanager
def fleet_tracker(shoal, *flags):
    with background(shoal.command("tracker", "--listen", f"{LOOPBACK}:0", *flags)) as process:
        yield FleetTracker(process)
