"""Stock Prometheus on loopback."""

import json
import urllib.error
import urllib.request
from contextlib import contextmanager
from urllib.parse import quote

from tests.e2e.support.processes import background, program
from tests.harness.servers import LOOPBACK, free_ports, wait_until_listening


@contextmanager
def prometheus(folder, targets, rule_files=()):
    """Scrapes each host:port. Gives a function from a query to its series, or to None while it starts."""
    settings = {"global": {"scrape_interval": "1s", "evaluation_interval": "200ms"},
                "rule_files": list(map(str, rule_files)),
                "scrape_configs": [{"job_name": "shoal", "static_configs": [{"targets": targets}]}]}
    (folder / "prometheus.yml").write_text(json.dumps(settings))
    (port,) = free_ports(1)
    command = [program("prometheus", "prometheus"), f"--config.file={folder}/prometheus.yml",
               "--log.level=error", f"--web.listen-address={LOOPBACK}:{port}",
               f"--storage.tsdb.path={folder}/data"]

    def query(text):
        url = f"http://{LOOPBACK}:{port}/api/v1/query?query={quote(text)}"
        try:
            with urllib.request.urlopen(url) as reply:
                return json.load(reply)["data"]["result"]
        except urllib.error.HTTPError:
            return None

    with background(command) as process:
        assert wait_until_listening(process, port)
        yield query
