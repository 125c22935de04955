"""Peers that bend the protocol cost neither a download nor a seeder's memory."""

import struct
import threading
import time
from contextlib import suppress

import pytest

from tests.e2e.support.files import MIB, noise, write
from tests.e2e.support.room import BRISK, LAN, LEAVE, from_peers, wait_to_share
from tests.harness.player import seeding_port
from tests.harness.process import PATIENCE_SECONDS
from tests.harness.wire import ALL_EXTENSIONS, BLOCK_SIZE, Connection, Message

PORT = 6881
LISTEN = ("--peer-listen", f"0.0.0.0:{PORT}")
NOTE = bytes([20])
SERIAL, SEEN, CLAIMS, DOWNLOADING, OBJECTIONS = 2, 3, 4, 6, 8


def dial(host, player, client, info_hash, **options):
    """Once the download has joined the swarm."""
    made = []

    def answers():
        with suppress(ConnectionError):
            made.append(Connection(host, player.address, PORT, info_hash, **options))
        return bool(made)

    client.wait_until(answers, "the download to listen")
    return made[0]


def fields_of(note):
    """Of a protobuf message, undecoded. Shoal's notes start with their rank, and these are short."""
    fields, rest = {}, note[9:]
    while rest:
        tag, rest = rest[0], rest[1:]
        size = 1 + rest[0] if tag & 7 == 2 else 1 + next(i for i, byte in enumerate(rest) if byte < 128)
        fields[tag >> 3], rest = rest[:size], rest[size:]
    return fields


def test_a_peer_that_objects_to_every_claim_is_overruled(room, network):
    player = room.player()
    client = player.install(*LAN, *LEAVE, *LISTEN)
    objections = []

    def object_to_all(victim):
        with suppress(OSError):
            victim.send(Message.HAVE_NONE)
            victim.send(Message.EXTENDED, b"\0d1:md10:shoal_notei20eee")
            for _, message in victim.messages(Message.EXTENDED):
                note = fields_of(message[1:]) if message[:1] == NOTE else {}
                answer = bytes([DOWNLOADING << 3, 1, SEEN << 3]) + note.get(SERIAL, b"\0")
                if CLAIMS in note:
                    time.sleep(0.1)  # so that earlier objections expire, and a free piece is always found
                    objections.append(note[CLAIMS])
                    answer += bytes([OBJECTIONS << 3 | 2]) + note[CLAIMS]
                victim.send(Message.EXTENDED, NOTE + answer)

    with dial(network.host(), player, client, room.info_hash(), extensions=ALL_EXTENSIONS) as victim:
        threading.Thread(target=object_to_all, args=[victim], daemon=True).start()
        client.wait_until(lambda: len(objections) > 1, "claims")
        room.cdn.limit(BRISK)
        assert from_peers(client) == 0
    assert room.is_exact(player)


def test_a_liar_that_hangs_up_at_once_is_banned(room, network):
    player, liar = room.player(), network.host()
    client = player.install(*LAN, *LEAVE, *LISTEN)
    with dial(liar, player, client, room.info_hash()) as victim:
        victim.send(Message.HAVE_ALL)
        victim.send(Message.UNCHOKE)
        asked = (request[:4] for _, request in victim.messages(Message.REQUEST))
        piece = next(asked)
        while piece == struct.pack(">I", room.size // MIB):  # the last is short
            victim.send(Message.REJECT, piece + struct.pack(">II", 0, BLOCK_SIZE))
            piece = next(asked)
        for offset in range(0, MIB, BLOCK_SIZE):
            victim.send(Message.PIECE, piece + struct.pack(">I", offset) + bytes(BLOCK_SIZE))
        victim.send(Message.UNCHOKE, b"malformed")
        client.wait_for_log(f"peer banned address={liar.address}")


def test_blocks_that_nobody_asked_for_end_the_connection(room, network, studio):
    owner = room.owner()
    write(studio.build / "data/season-1.pak", noise(4 * MIB, "season 1"))
    studio.publish("2", "--effort", "fast", "--no-patch")
    seeder = owner.seed(*LAN)
    _, pieces = wait_to_share(seeder, "2")
    with Connection(network.host(), owner.address, seeding_port(seeder), room.info_hash("2")) as victim:
        victim.send(Message.HAVE_ALL)
        victim.send(Message.PIECE, struct.pack(">II", pieces - 2, 0) + bytes(BLOCK_SIZE))
        seeder.wait_for_log("peer left .* reason=invalid piece")


def test_a_peer_that_never_reads_is_dropped(room, network):
    owner = room.owner()
    seeder = owner.seed(*LAN)
    deadline = time.monotonic() + PATIENCE_SECONDS
    with Connection(network.host(), owner.address, seeding_port(seeder), room.info_hash()) as victim:
        victim.send(Message.HAVE_NONE)
        victim.send(Message.INTERESTED)
        with pytest.raises(ConnectionError):
            while time.monotonic() < deadline:
                victim.send(Message.REQUEST, struct.pack(">III", 1 << 20, 0, 1024), times=60_000)
                time.sleep(0.05)
    assert seeder.peak_memory() < 256 * MIB
