"""Peers and trackers that die, freeze, crawl or lie cost a player nothing but a moment."""

import os
import socket
import struct

import pytest

from tests.e2e.support.files import KIB, MIB, noise, write
from tests.e2e.support.room import BRISK, INTERNET, LAN, LEAVE, STAY, from_origin, from_peers, wait_to_meet
from tests.harness.player import seeding_port
from tests.harness.wire import BadPeer, Connection, Message


def test_a_peer_that_sends_bad_data_is_banned(room, network):
    player = room.player()
    with BadPeer(network.host()) as liar:
        client = player.install(*LAN, *STAY, "--peer-listen", "0.0.0.0:6881")
        client.wait_for_log(f"peer banned address={liar.host.address}")
        with pytest.raises(ConnectionError):
            Connection(liar.host, player.address, 6881, room.info_hash())
        room.cdn.limit(None)
        assert from_peers(client) == 0
    assert room.is_exact(player)


def test_a_peer_that_sends_a_bad_patch_is_banned(room, network, studio):
    player = room.owner()
    write(studio.build / "data/season-1.pak", noise(6 * MIB, "season 1"))
    studio.publish_revision("2", "--effort", "fast")
    with BadPeer(network.host()) as liar:
        client = player.update(*LAN, *LEAVE)
        client.wait_for_log(f"peer banned address={liar.host.address}")
        room.cdn.limit(None)
        assert from_peers(client) == 0
    assert room.is_exact(player)


def test_an_honest_peer_is_not_blamed_for_a_liar(room, network):
    owner, player = room.owner(), room.player()
    owner.seed(*LAN)
    owner.host.limit_sending(BRISK)
    with BadPeer(network.host()) as liar:
        client = player.install(*LAN)
        room.assert_served_by_peers(player, client)
    assert liar.requests > 0
    assert f"peer banned address={owner.address}" not in client.stderr


def test_a_peer_that_offers_all_and_sends_nothing_is_passed_over(room, network):
    player = room.player()
    with BadPeer(network.host(), mute=True) as mute:
        client = player.install(*LAN)
        client.wait_until(lambda: mute.requests, "a request to the peer")
        room.cdn.limit(None)
        assert from_peers(client) == 0
    assert room.is_exact(player)


@pytest.mark.parametrize("fault", ["kill", "freeze"])
def test_the_origin_takes_over_from_a_seeder_that_is_gone(fault, room):
    owner, player = room.owner(), room.player()
    seeder = owner.seed(*LAN)
    owner.host.limit_sending(4 * MIB)
    before = owner.host.bytes_sent()
    client = player.install(*LAN)
    client.wait_until(lambda: owner.host.bytes_sent() > before + 2 * MIB, "pieces from the seeder")
    getattr(seeder, fault)()
    room.cdn.limit(None)
    assert from_peers(client) < room.size
    assert room.is_exact(player)


@pytest.mark.parametrize("fault", ["kill", "freeze"])
def test_the_claims_of_a_player_who_is_gone_lapse(fault, room):
    victim, player = room.player(), room.player()
    room.cdn.limit(200 * KIB)
    doomed, client = victim.install(*LAN, *STAY), player.install(*LAN, *STAY)
    wait_to_meet(client, victim)
    wait_to_meet(doomed, player)
    # Only a peer that has introduced itself as Shoal owes a heartbeat, so let the two talk for a while.
    received = victim.host.bytes_received()
    doomed.wait_until(lambda: victim.host.bytes_received() > received + 50 * KIB, "more of the download")
    getattr(doomed, fault)()
    if fault == "freeze":
        client.wait_for_log(f"peer silent address={victim.address}")
    room.cdn.limit(None)
    client.result()
    assert room.is_exact(player)
    if fault == "freeze":
        doomed.thaw()
        doomed.result()
        assert room.is_exact(victim)


def test_a_slow_seeder_does_not_hold_a_player_back(room):
    owner, player = room.owner(), room.player()
    owner.seed(*LAN)
    owner.host.limit_sending(50 * KIB)
    client = player.install(*LAN)
    wait_to_meet(client, owner)
    room.cdn.limit(BRISK)
    assert from_origin(client) > room.size * 0.75
    assert room.is_exact(player)


def test_trackers_that_refuse_or_hang_stop_neither_the_install_nor_the_exit(room, internet):
    host = internet.host()
    with host.socket() as hung, host.socket(kind=socket.SOCK_DGRAM) as deaf:
        hung.bind((host.address, 1))
        hung.listen()
        deaf.bind((host.address, 1))
        urls = (f"{scheme}://{host.address}:{port}/announce" for scheme in ("http", "udp") for port in (1, 2))
        room.set_channel(*(word for url in urls for word in ("--tracker", url)))
        assert room.assert_served_by_origin(room.player(), *INTERNET, *LEAVE).wait() == 0


@pytest.mark.parametrize("damage", [os.unlink, lambda path: write(path, b"spoilt")], ids=["gone", "spoilt"])
def test_an_install_does_without_a_lost_torrent(damage, room, studio):
    first_hash = room.torrent().partition(b"6:pieces")[2].partition(b":")[2][:20]
    damage(next(path for path in studio.objects() if first_hash in path.read_bytes()))
    assert room.assert_served_by_origin(room.player(), *LAN, *LEAVE).wait() == 0


def test_requests_outside_the_torrent_do_not_harm_a_seeder(room, network):
    owner, player = room.owner(), room.player()
    seeder = owner.seed(*LAN)
    swarm = (network.host(), owner.address, seeding_port(seeder), room.info_hash())
    for piece, offset, size in [(1 << 20, 0, KIB), (0, MIB - 1, 16 * KIB), (0, 0, 1 << 30), (0, 1 << 31, 1)]:
        with Connection(*swarm) as peer:
            peer.send(Message.HAVE_NONE)
            peer.send(Message.INTERESTED)
            next(peer.messages(Message.UNCHOKE))
            peer.send(Message.REQUEST, struct.pack(">III", piece, offset, size))
            assert next(peer.messages(Message.PIECE, Message.REJECT))[0] == Message.REJECT
    room.assert_served_by_peers(player, player.install(*LAN))
    assert seeder.stop() == 0
