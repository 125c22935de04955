"""A cache node on loopback, as its admin sees it."""

import http.client
import json
import subprocess
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

from tests.e2e.support.processes import HANG_SECONDS
from tests.harness.process import wait_until
from tests.harness.servers import LOOPBACK

# Markup, a metric's label and a terminal's quoting would each end early on this.
HOSTILE = "<img src=x onerror=\"document.title='owned'\">\\\"} 1 $(id) é"


def title_file(studio, *urls):
    path = studio.home / "game.title"
    flags = [word for url in urls for word in ("--url", url)]
    path.write_text(studio.shoal.run("title", studio.repository, *flags).json["title_file"])
    return path


class AdministeredNode:
    """It runs while the context is open. `flags` are for `shoal node`; a cache and an address are added."""

    def __init__(self, shoal, cache, *flags):
        self.shoal = shoal
        self.cache = cache
        self._flags = flags if "--config" in flags else (*flags, "--cache", cache)
        self._log = cache.with_name(f"{cache.name}.log")
        self.url = f"http://{LOOPBACK}:0"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        self.kill()

    def start(self):
        """Again on the same port."""
        address = urlsplit(self.url).netloc
        command = self.shoal.command("node", *self._flags, "--listen", address, "--no-discovery", "-v")
        with self._log.open("a") as log:
            self._process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True)
        line = self._process.stdout.readline()
        assert line.startswith("listening on "), self.log
        self.url = line.split()[-1]

    def kill(self):
        with self._process:
            self._process.kill()

    def stop(self):
        """Gives the line of JSON."""
        self._process.terminate()
        return json.loads(self._process.communicate(timeout=HANG_SECONDS)[0])

    @property
    def log(self):
        return self._log.read_text()

    @property
    def token(self):
        """From the node's view of the disk, which may have mounts of its own."""
        return Path(f"/proc/{self._process.pid}/root{self.cache}/admin/token").read_text().strip()

    def run(self, action, *arguments, **options):
        return self.shoal.run("node", action, *arguments, "--cache", self.cache, **options)

    def request(self, path, body=None, headers=None, method=None):
        """The reply, with its text as `text`."""
        with closing(http.client.HTTPConnection(urlsplit(self.url).netloc, timeout=HANG_SECONDS)) as server:
            server.request(method or ("GET" if body is None else "POST"), path, body, headers or {})
            reply = server.getresponse()
            reply.text = reply.read().decode()
            return reply

    def status(self):
        """As of now, and as an admin sees it."""
        headers = {"Authorization": f"Bearer {self.token}"}
        assert self.request("/api/refresh", "{}", headers).status == 200
        return json.loads(self.request("/api/status", headers=headers).text)

    def visitors_status(self):
        return json.loads(self.request("/api/status").text)

    def title(self):
        """Its only one."""
        (title,) = self.status()["titles"]
        return title

    def wait_for_complete(self, version):
        def is_complete():
            releases = (release for title in self.status()["titles"] for release in title["releases"])
            return any((it["version"], it["state"]) == (version, "complete") for it in releases)

        wait_until(is_complete, f"version {version} to be complete")
