"""A cache node as its clients and its disk see it."""

import hashlib
import http.client
import itertools
import signal
from contextlib import closing
from urllib.parse import urlsplit

from tests.e2e.support.admin import AdministeredNode
from tests.e2e.support.files import files_in
from tests.e2e.support.processes import HANG_SECONDS
from tests.e2e.support.roles import Game
from tests.harness.process import wait_until

# Every period of a client's patience is a multiple of this, so a busy machine is never taken for a dead node.
PATIENT = ("--stall-timeout", "120")
IMPATIENT = ("--stall-timeout", "2")


class CacheNode(AdministeredNode):
    def connect(self):
        return closing(http.client.HTTPConnection(urlsplit(self.url).netloc, timeout=HANG_SECONDS))

    def get(self, path, headers=None, method="GET"):
        """The status and the body."""
        with self.connect() as server:
            server.request(method, path, headers=headers or {})
            reply = server.getresponse()
            return reply.status, reply.read()

    def freeze(self):
        self._process.send_signal(signal.SIGSTOP)

    def file_of(self, repository_object):
        return self.cache / url_of(repository_object).lstrip("/")

    def holds(self, repository_object):
        """Whether it has a good copy."""
        try:
            return self.file_of(repository_object).read_bytes() == repository_object.read_bytes()
        except FileNotFoundError:
            return False

    def wait_until_held(self, repository_object):
        wait_until(lambda: self.holds(repository_object), f"the node to hold {repository_object.name}")

    def wait_for_error(self, text):
        wait_until(lambda: any(text in it["message"] for it in self.status()["errors"]), text)


def url_of(repository_object):
    return f"/objects/{repository_object.parent.name}/{repository_object.name}"


def largest_object(studio):
    return max(studio.objects(), key=lambda path: path.stat().st_size)


def unverified_files(cache):
    files = files_in(cache / "objects")
    return [path for path in files if hashlib.sha256(path.read_bytes()).hexdigest() != path.stem]


class Event:
    """Starts nodes, each with a cache of its own, and gives players their folders."""

    def __init__(self, studio, folder, cleanup):
        self._studio = studio
        self._paths = (folder / f"event-{number}" for number in itertools.count())
        self._cleanup = cleanup

    def node(self, origin, *flags, trust=None, shoal=None, cache=None):
        flags = ("--origin", origin, "--trust", trust or self._studio.public_key, *flags)
        node = CacheNode(shoal or self._studio.shoal, cache or next(self._paths), *flags)
        return self._cleanup.enter_context(node)

    def warm_node(self, origin, *flags, version="1", **options):
        node = self.node(origin, *flags, **options)
        node.wait_for_complete(version)
        return node

    def configured_node(self, settings):
        node = CacheNode(self._studio.shoal, settings.with_name("cache"), "--config", settings)
        return self._cleanup.enter_context(node)

    def game(self):
        return Game(self._studio.shoal, self._studio, next(self._paths))
