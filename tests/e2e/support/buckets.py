"""A repository in SeaweedFS, and a proxy before it that shows what a publisher sends and makes faults."""

import http.client
import re
import subprocess
import threading
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler
from urllib.parse import quote
from urllib.request import urlopen

from tests.e2e.support.faulty_server import FaultyServer, no_fault
from tests.e2e.support.files import KIB
from tests.e2e.support.processes import HANG_SECONDS
from tests.harness.seaweed import PUBLIC_BUCKET
from tests.harness.servers import LOOPBACK


class Bucket:
    def __init__(self, seaweed, prefix, name=PUBLIC_BUCKET):
        self._seaweed = seaweed
        self.address = f"s3://{name}/{prefix}"
        self.place = f"{name}/{quote(prefix)}"
        self.url = f"{seaweed.url}/{self.place}"

    def headers(self, path):
        """As a player gets them."""
        with urlopen(f"{self.url}/{path}") as reply:
            return reply.headers

    def put(self, path, text):
        subprocess.check_call(self._seaweed.curl("--request", "PUT", "--data", text, f"{self.url}/{path}"))

    def delete(self, path):
        subprocess.check_call(self._seaweed.curl("--request", "DELETE", f"{self.url}/{path}"))


@dataclass
class Call:
    """A request on its way to the store. A fault may change it, hold it up, or answer it with `status`."""

    method: str
    path: str
    headers: dict
    body: bytes
    status: int | None = None
    error: str = ""
    loses_reply: bool = False

    @property
    def file(self):
        named = re.search(r"(objects|channels|keys|upkeep)/[^?]*$", self.path)
        return named[0] if named else ""

    @property
    def is_pack(self):
        return self.method == "PUT" and len(self.body) > 64 * KIB

    def writes(self, start):
        return self.method == "PUT" and self.file.startswith(start)


class Forwarder(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def forward(self):
        headers = {name.lower(): value for name, value in self.headers.items()}
        call = Call(self.command, self.path, headers, self.rfile.read(int(headers.get("content-length", 0))))
        self.server.fault(call)
        if call.status:
            body = f"<Error><Code>{call.error}</Code></Error>".encode()
            status, headers = call.status, [("Content-Length", len(body))]
        else:
            status, headers, body = self._ask_store(call)
        if call.loses_reply:
            self.close_connection = True
            return
        self.send_response_only(status)
        for name, value in headers:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if call.method == "HEAD" else body)

    def _ask_store(self, call):
        store = http.client.HTTPConnection(LOOPBACK, self.server.store_port, timeout=HANG_SECONDS)
        store.request(call.method, call.path, call.body or None, call.headers)
        reply = store.getresponse()
        body = reply.read()
        store.close()
        self.server.log.append(call)
        headers = [header for header in reply.getheaders() if header[0].lower() != "transfer-encoding"]
        return reply.status, headers + [("Content-Length", len(body))] * reply.chunked, body

    do_GET = do_HEAD = do_PUT = do_DELETE = forward

    def log_message(self, *_):
        pass


class StoreProxy(FaultyServer):
    """`fault` sees each Call, from many threads. `log` has those that the store answered, in that order."""

    def __init__(self, seaweed):
        super().__init__(None, no_fault, Forwarder)
        self.store_port = seaweed.port


class Hold:
    """A fault that holds up the first call that `matches`, until its context ends."""

    def __init__(self, matches):
        self._matches = matches
        self._first = threading.Lock()
        self._reached = threading.Event()
        self._opened = threading.Event()

    def __call__(self, call):
        if self._matches(call) and self._first.acquire(blocking=False):
            self._reached.set()
            self._opened.wait()

    def wait_until_reached(self):
        assert self._reached.wait(HANG_SECONDS)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._opened.set()
