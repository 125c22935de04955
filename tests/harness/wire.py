"""Just enough of BitTorrent's wire protocol to question a peer, and to be a bad one."""

import os
import re
import socket
import struct
import threading
from collections.abc import Iterator
from contextlib import suppress
from enum import IntEnum

from tests.harness.network import Host
from tests.harness.process import PATIENCE_SECONDS

PROTOCOL = b"\x13BitTorrent protocol"
FAST_EXTENSION = bytes(7) + b"\x04"
ALL_EXTENSIONS = bytes(5) + b"\x10\0\x04"
HANDSHAKE_SIZE = 68
BLOCK_SIZE = 1 << 14
DISCOVERY_GROUP, DISCOVERY_PORT = "239.192.152.143", 6771
ANNOUNCEMENT = re.compile(r"Port: (\d+).*Infohash: (\w{40})", re.DOTALL)


class Message(IntEnum):
    UNCHOKE = 1
    INTERESTED = 2
    BITFIELD = 5
    REQUEST = 6
    PIECE = 7
    HAVE_ALL = 14
    HAVE_NONE = 15
    REJECT = 16
    EXTENDED = 20


class Connection:
    """Dials from `host` and shakes hands. Every call raises ConnectionError once the peer has hung up."""

    def __init__(
        self, host: Host, address: str, port: int, info_hash: str, extensions: bytes = FAST_EXTENSION
    ) -> None:
        self._socket = host.socket()
        try:
            self._socket.settimeout(PATIENCE_SECONDS)
            self._socket.connect((address, port))
            self._socket.sendall(PROTOCOL + extensions + bytes.fromhex(info_hash) + os.urandom(20))
            self._read(HANDSHAKE_SIZE)
        except OSError:
            self._socket.close()
            raise

    def __enter__(self) -> "Connection":
        return self

    def __exit__(self, *exception: object) -> None:
        self._socket.close()

    def send(self, kind: int, payload: bytes = b"", times: int = 1) -> None:
        self._socket.sendall((struct.pack(">IB", len(payload) + 1, kind) + payload) * times)

    def messages(self, *kinds: Message) -> Iterator[tuple[int, bytes]]:
        """Passes over those of other kinds."""
        while True:
            message = self._read(int.from_bytes(self._read(4), "big"))
            if message and message[0] in kinds:
                yield message[0], message[1:]

    def offered(self, piece_count: int) -> set[int]:
        """The pieces that the peer names when the connection opens."""
        kind, bits = next(self.messages(Message.BITFIELD, Message.HAVE_ALL, Message.HAVE_NONE))
        if kind == Message.BITFIELD:
            return {piece for piece in range(piece_count) if bits[piece // 8] & (0x80 >> piece % 8)}
        return set(range(piece_count if kind == Message.HAVE_ALL else 0))

    def _read(self, size: int) -> bytes:
        data = b""
        while len(data) < size:
            if not (more := self._socket.recv(size - len(data))):
                raise ConnectionResetError("the peer hung up")
            data += more
        return data


class BadPeer:
    """While the context is open, it dials whoever announces a torrent on its subnet, and offers every piece.

    It answers each request with noise, or not at all if it is `mute`.
    """

    def __init__(self, host: Host, mute: bool = False) -> None:
        self.host = host
        self.requests = 0
        self._mute = mute
        self._dialled: set[tuple[str, int, str]] = set()

    def __enter__(self) -> "BadPeer":
        self._ear = self.host.socket(kind=socket.SOCK_DGRAM)
        self._ear.bind(("", DISCOVERY_PORT))
        membership = socket.inet_aton(DISCOVERY_GROUP) + socket.inet_aton(self.host.address)
        self._ear.setsockopt(socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP, membership)
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()
        return self

    def __exit__(self, *exception: object) -> None:
        with suppress(OSError):  # It complains that the socket is not connected, but wakes the reader.
            self._ear.shutdown(socket.SHUT_RD)
        self._listener.join()
        self._ear.close()

    def _listen(self) -> None:
        while True:
            packet, sender = self._ear.recvfrom(2048)
            if not packet:
                return
            if announced := ANNOUNCEMENT.search(packet.decode("latin-1")):
                swarm = (sender[0], int(announced[1]), announced[2])
                if swarm not in self._dialled:
                    self._dialled.add(swarm)
                    threading.Thread(target=self._misbehave, args=swarm, daemon=True).start()

    def _misbehave(self, address: str, port: int, info_hash: str) -> None:
        with suppress(OSError), Connection(self.host, address, port, info_hash) as victim:
            victim.send(Message.HAVE_ALL)
            victim.send(Message.UNCHOKE)
            for _, request in victim.messages(Message.REQUEST):
                self.requests += 1
                if not self._mute:
                    size = min(int.from_bytes(request[8:], "big"), BLOCK_SIZE)
                    victim.send(Message.PIECE, request[:8] + os.urandom(size))
        self._dialled.discard((address, port, info_hash))
