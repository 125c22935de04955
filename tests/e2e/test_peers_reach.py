"""Whom a client finds, whom it talks to, and when it stays quiet."""

import socket

import pytest

from tests.e2e.support.files import KIB, noise, write
from tests.e2e.support.room import (INTERNET, LAN, LEAVE, STAY, from_peers, peers_met, uploaded, wait_to_meet,
                                    watch_for_strays)
from tests.harness.player import seeding_port
from tests.harness.trackers import shoal_tracker
from tests.harness.wire import Connection

NAT_PMP_PORT = 5351
NO_NODE = ("--node", "off")  # Looking for one sends a packet.


@pytest.fixture
def tracker(internet, shoal):
    return shoal_tracker(internet.host(), shoal)


def test_a_neighbour_is_found_with_no_server(room):
    seeder = room.owner().seed(*LAN)
    player = room.player()
    client = player.install(*LAN, *LEAVE)
    room.assert_served_by_peers(player, client)
    assert client.wait() == 0
    assert room.cdn.take_bytes() < room.size / 2
    assert uploaded(seeder) >= from_peers(client)


def test_lan_refuses_a_caller_from_another_subnet(room, network):
    owner = room.owner()
    swarm = (owner.address, seeding_port(owner.seed(*LAN)), room.info_hash())
    with Connection(network.host(), *swarm):
        pass
    with pytest.raises(ConnectionError):
        Connection(network.subnet().host(), *swarm)


def test_lan_does_not_call_another_subnet_that_a_tracker_names(room, network, tracker):
    room.owner(network.subnet()).seed(*INTERNET, "--tracker", tracker.url())
    tracker.wait_for_peers(room.info_hash())
    player = room.player()
    strays = watch_for_strays(player.host, room.cdn.host, tracker.host, allowing_multicast=True)
    room.assert_served_by_origin(player, *LAN, *STAY, "--tracker", tracker.url())
    tracker.wait_for_peers(room.info_hash(), 2)
    assert strays() == 0


def test_lan_range_adds_an_events_other_subnets(room, network, tracker):
    other_hall = network.subnet()
    ranges = ("--lan-range", other_hall.cidr, "--lan-range", network.lan.cidr)
    flags = (*LAN, "--tracker", tracker.url(), *ranges)
    room.owner(other_hall).seed(*flags)
    tracker.wait_for_peers(room.info_hash())
    player = room.player()
    room.assert_served_by_peers(player, player.install(*flags))


def test_lan_leaves_the_channels_trackers_alone(room, tracker):
    room.set_channel("--tracker", tracker.url())
    player = room.player()
    strays = watch_for_strays(player.host, room.cdn.host, allowing_multicast=True)
    assert room.assert_served_by_origin(player, *LAN, *LEAVE).wait() == 0
    assert strays() == 0


def test_a_loopback_address_sends_nothing_off_the_machine(room):
    room.owner().seed(*LAN)
    player = room.player()
    strays = watch_for_strays(player.host, room.cdn.host)
    client = room.assert_served_by_origin(player, *LAN, *STAY, "--peer-listen", "127.0.0.1:6881")
    assert 6881 in player.host.listening_ports()
    with room.network.host().socket() as caller, pytest.raises(ConnectionRefusedError):
        assert strays() == 0
        caller.connect((player.address, 6881))
    assert client.stop() == 0


def test_peers_on_one_machine_meet_over_loopback(room):
    owner = room.owner()
    tracker = owner.host.start(*room.shoal.command("tracker", "--listen", "127.0.0.1:0"))
    url = tracker.wait_for(r"http://\S+")[0] + "/announce"
    flags = (*LAN, "--peer-listen", "127.0.0.1:0", "--tracker", url)
    strays = watch_for_strays(owner.host, room.cdn.host)
    owner.seed(*flags)
    player = room.player(host=owner.host)
    room.assert_served_by_peers(player, player.install(*flags))
    assert strays() == 0


@pytest.mark.parametrize("flags", [(), ("--peers", "off")], ids=["default", "off"])
def test_with_peers_off_no_socket_listens(flags, room, tracker):
    room.set_channel("--tracker", tracker.url())
    player = room.player()
    strays = watch_for_strays(player.host, room.cdn.host)
    client = player.install(*flags)
    client.wait_for_log("plan made")
    client.wait_until(lambda: player.host.bytes_received() > 256 * KIB, "the download")
    assert player.host.listening_ports("tcp") == player.host.listening_ports("udp") == set()
    room.cdn.limit(None)
    assert client.wait() == 0
    assert strays() == 0


def test_a_dry_run_does_without_peers(room):
    player = room.player()
    strays = watch_for_strays(player.host, room.cdn.host)
    assert player.install(*LAN, *STAY, *NO_NODE, "--dry-run").wait() == 0
    assert strays() == 0


def test_a_tracker_never_sees_the_origins_credentials(room, internet):
    host = internet.host()
    with host.socket() as tracker:
        tracker.bind((host.address, 80))
        tracker.listen()
        tracker.settimeout(60)
        room.set_channel("--tracker", f"http://{host.address}/announce")
        room.player().install(*INTERNET, "--header", "Authorization: sesame")
        with tracker.accept()[0] as connection:
            request = connection.recv(4 * KIB)
    assert b"info_hash=" in request and b"sesame" not in request


def test_a_tiny_update_does_without_peers(room, studio):
    player = room.owner()
    write(studio.build / "motd.txt", noise(20 * KIB, "motd"))
    studio.publish("2")
    strays = watch_for_strays(player.host, room.cdn.host)
    assert player.update(*LAN, *LEAVE, *NO_NODE).wait() == 0
    assert strays() == 0
    assert room.is_exact(player)


def test_internet_uses_the_trackers_in_shoal_toml(room, studio, internet, tracker):
    studio.configure(f'trackers = ["{tracker.url("udp")}"]')
    studio.publish_revision("2", "--no-patch")
    (studio.build / "shoal.toml").unlink()
    room.owner(internet).seed(*INTERNET)
    tracker.wait_for_peers(room.info_hash("2"))
    player = room.player()
    room.assert_served_by_peers(player, player.install(*INTERNET))


def test_internet_peers_tell_each_other_of_more_peers(room, network, internet, shoal, tracker):
    other_tracker = shoal_tracker(internet.host(), shoal)
    stranger, go_between, player = room.owner(internet), room.player(network.subnet()), room.player()
    room.cdn.limit(200 * KIB)
    room.set_channel("--tracker", other_tracker.url())
    stranger.seed(*INTERNET, "--upload-limit", "200K")
    other_tracker.wait_for_peers(room.info_hash())
    wait_to_meet(go_between.install(*INTERNET, *STAY, "--tracker", tracker.url()), stranger)
    tracker.wait_for_peers(room.info_hash())
    other_tracker.process.kill()
    wait_to_meet(player.install(*INTERNET, *STAY, "--tracker", tracker.url()), stranger)


def test_ports_are_mapped_only_on_request(room, network):
    player = room.player()
    with network.router.socket(kind=socket.SOCK_DGRAM) as gateway:
        gateway.bind((network.lan.gateway, NAT_PMP_PORT))
        gateway.setblocking(False)
        assert room.assert_served_by_origin(player, *INTERNET, *LEAVE).wait() == 0
        with pytest.raises(BlockingIOError):
            gateway.recv(100)
        gateway.settimeout(60)
        player.seed(*INTERNET, "--map-ports")
        assert gateway.recvfrom(100)[1][0] == player.address


def test_the_channels_switch_turns_peers_off_and_on_for_everyone(room):
    owner = room.owner()
    seeder = owner.seed(*LAN, "--refresh", "1")
    offered = room.prober(owner, seeder)
    room.set_channel("--peers", "off")
    player = room.player()
    strays = watch_for_strays(player.host, room.cdn.host)
    client = room.assert_served_by_origin(player, *LAN, *LEAVE, *NO_NODE)
    assert (strays(), peers_met(client)) == (0, set())
    seeder.wait_until(lambda: not offered(), "the seeder to obey")

    room.set_channel("--peers", "on")
    seeder.wait_until(offered, "the seeder to go on")
    player = room.player()
    room.assert_served_by_peers(player, player.install(*LAN))


@pytest.mark.parametrize("flags", [
    ("--peers", "everyone"),
    (*LAN, "--lan-range", "10.77.0.0/33"),
    (*LAN, "--lan-range", "hall-b"),
    (*LAN, "--tracker", "ftp://127.0.0.1/announce"),
    (*LAN, "--peer-listen", "127.0.0.1:70000"),
    (*LAN, "--linger", "-1"),
    (*LAN, "--upload-limit", "fast"),
], ids=" ".join)
def test_a_bad_flag_is_named_before_anything_is_written(flags, network, shoal, studio, v1, tmp_path):
    arguments = (studio.repository, tmp_path / "game", "--trust", studio.public_key, *flags)
    error = network.host().shoal(shoal).run("install", *arguments, expect=2).json["error"]
    assert flags[-1] in error or flags[-2] in error
    assert not (tmp_path / "game").exists()
