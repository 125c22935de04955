"""A web server for the faults that nginx cannot be made to show."""

import re
import socket
import struct
import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.e2e.support.files import KIB
from tests.e2e.support.processes import HANG_SECONDS
from tests.harness.servers import LOOPBACK


@dataclass
class Exchange:
    """A request and its correct reply, which a fault then spoils."""

    path: str
    query: str
    request_headers: dict
    status: int = 200
    headers: dict = field(default_factory=dict)
    body: bytes = b""
    # Sent in place of the body, whose length is still announced. If they fall short, the connection is reset.
    pieces: Iterable[bytes] | None = None
    is_endless: bool = False  # Then no length is announced.

    @property
    def is_content(self):
        """In the tests' small repositories, only file content comes in replies of this size."""
        return len(self.body) > 64 * KIB

    def answer(self, status, body=b"", headers=None):
        self.status, self.body, self.headers = status, body, headers or {}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        exchange = self._correct_reply()
        with self.server.lock:
            self.server.log.append(exchange)
            self.server.fault(exchange)
        self.send_response(exchange.status)
        framing = {"Connection": "close"} if exchange.is_endless else {"Content-Length": len(exchange.body)}
        for name, value in {**exchange.headers, **framing}.items():
            self.send_header(name, value)
        self.end_headers()
        if sum(map(self.wfile.write, exchange.pieces or [exchange.body])) < len(exchange.body):
            self._reset()

    def _correct_reply(self):
        path, _, query = self.path.partition("?")
        exchange = Exchange(path, query, dict(self.headers))
        file = self.server.root / path.lstrip("/")
        if not file.is_file():
            exchange.answer(404)
        elif wanted := re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", "")):
            first, last = map(int, wanted.groups())
            content_range = f"bytes {first}-{last}/{file.stat().st_size}"
            exchange.answer(206, file.read_bytes()[first:last + 1], {"Content-Range": content_range})
        else:
            exchange.answer(200, file.read_bytes())
        return exchange

    def _reset(self):
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.connection.close()
        self.close_connection = True

    def log_message(self, *_):
        pass


def no_fault(_exchange):
    pass


class FaultyServer(ThreadingHTTPServer):
    """Serves `root`. `fault` sees each Exchange, one at a time, and may be replaced at any moment."""

    request_queue_size = 128

    def __init__(self, root, fault=no_fault, handler=Handler):
        super().__init__((LOOPBACK, 0), handler)
        self.root = root
        self.fault = fault
        self.log = []
        self.lock = threading.Lock()
        self.url = f"http://{LOOPBACK}:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,)).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Once:
    """A fault that spoils only the first reply with file content."""

    def __init__(self, fault):
        self._fault = fault
        self.happened = False

    def __call__(self, exchange):
        if exchange.is_content and not self.happened:
            self.happened = True
            self._fault(exchange)


class Gate:
    """A fault that lets `budget` bytes of content through, then is silent until its context ends."""

    def __init__(self, budget):
        self._budget = budget
        self._reached = threading.Event()
        self._opened = threading.Event()

    def __call__(self, exchange):
        if exchange.is_content:
            passing = min(self._budget, len(exchange.body))
            self._budget -= passing
            if passing < len(exchange.body):
                exchange.pieces = self._pause(exchange.body, passing)

    def _pause(self, body, offset):
        yield body[:offset]
        self._reached.set()
        self._opened.wait()
        yield body[offset:]

    def wait_until_reached(self):
        assert self._reached.wait(HANG_SECONDS)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._opened.set()
