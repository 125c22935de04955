"""Peers beside the other options of a command."""

import os

import pytest

from tests.e2e.support.files import KIB, MIB, noise, write
from tests.e2e.support.room import INTERNET, LAN, LEAVE, SLOW, STAY, wait_to_share
from tests.harness.player import seeding_port
from tests.harness.trackers import shoal_tracker


def publish_season(studio):
    write(studio.build / "data/season-1.pak", noise(16 * MIB, "season 1"))
    return studio.publish("2", "--effort", "fast", "--no-patch").json["install_bytes"]


def test_a_staged_release_is_served_while_lingering(room, studio):
    owner = room.owner()
    size = publish_season(studio)
    room.cdn.limit(None)
    held, pieces = wait_to_share(owner.update(*LAN, *STAY, "--stage"), "2")
    assert held == pieces
    room.cdn.limit(SLOW)
    player = room.player()
    room.assert_served_by_peers(player, player.install(*LAN), size)


def test_an_older_folder_does_not_hide_a_newer_one(room, studio):
    old = room.owner()
    size = publish_season(studio)
    new = room.player(host=old.host)
    room.prepare(new)
    seeding_port(new.seed(old.folder, *LAN))
    player = room.player()
    room.assert_served_by_peers(player, player.install(*LAN), size)


def test_serve_announces_to_the_trackers_of_every_channel(room, internet, studio, shoal):
    tracker = shoal_tracker(internet.host(), shoal)
    studio.promote("1", "--channel", "beta")
    room.set_channel("--tracker", tracker.url())
    host = internet.host()
    host.start(*shoal.command("serve", studio.repository, "--listen", f"{host.address}:80", *INTERNET))
    tracker.wait_for_peers(room.info_hash())


def test_a_capped_download_still_prefers_a_neighbour(room):
    seeding_port(room.owner().seed(*LAN))
    room.cdn.limit(None)
    player = room.player()
    room.assert_served_by_peers(player, player.install(*LAN, "--limit", "4MB/s"))


def test_lan_announces_nothing_into_a_tunnel(room):
    owner = room.owner()
    if not os.access("/dev/net/tun", os.W_OK):
        pytest.skip("this user may not make tunnels")
    owner.host.administer("ip tuntap add dev tun0 mode tun; ip address add 10.8.0.2/24 dev tun0")
    owner.host.administer("ip link set tun0 up")
    seeder = owner.seed(*LAN)
    seeding_port(seeder)
    listening = owner.host.administer("ss --no-header --listening --tcp --numeric")
    assert owner.address in listening
    assert "10.8.0.2" not in listening


def test_lingering_checks_a_channel_that_the_command_did_not(room):
    owner = room.owner()
    room.set_channel("--peers", "off")
    client = owner.start("pin", "1", *LAN, *STAY)
    client.wait_for_log("has peers off")
    assert "sharing" not in client.stderr


def test_a_slow_peer_keeps_an_install_alive_without_the_origin(room):
    owner, player = room.owner(), room.player()
    seeding_port(owner.seed(*LAN))
    owner.host.limit_sending(60 * KIB)
    room.cdn.limit(100 * KIB)
    client = player.install(*LAN, *LEAVE, "--stall-timeout", "5")
    client.wait_for_log("claimed pieces")
    room.cdn.stop()
    client.wait_for_log("going on with peers alone")
    before = owner.host.bytes_sent()
    client.wait_until(lambda: owner.host.bytes_sent() > before + 240 * KIB, "the peer to go on")
    owner.host.limit_sending(None)
    room.assert_served_by_peers(player, client)
