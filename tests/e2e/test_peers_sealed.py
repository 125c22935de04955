"""The swarm of a sealed release carries only ciphertext, before its launch and after."""

import json

import pytest

from tests.e2e.support.files import KIB, MIB, files_in, noise, write
from tests.e2e.support.room import INTERNET, LAN, SLOW, from_origin, from_peers, start_aria2
from tests.e2e.support.sealing import WAITING, Launch, learnt_from
from tests.harness.player import seeding_port
from tests.harness.trackers import shoal_tracker


@pytest.fixture
def launch(room):
    return Launch(room.studio)


def wait_for_success(client):
    assert client.wait() == 0
    return client


def test_a_peer_without_the_key_learns_only_sizes(launch, room, studio, internet, shoal, tmp_path):
    launch.publish_secrets("2")
    key = ("--release-key", launch.key_file("2"))
    tracker = shoal_tracker(internet.host(), shoal)
    flags = (*INTERNET, "--tracker", tracker.url())
    reviewer = room.player(internet)
    room.cdn.limit(None)
    assert reviewer.install(*key).wait() == 0
    room.cdn.limit(SLOW)
    reviewer.seed(*flags)
    tracker.wait_for_peers(room.info_hash("2"))

    mirror = tmp_path / "mirror"
    aria2 = start_aria2(internet.host(), room.torrent("2"), mirror, tracker, "--seed-time=0")
    assert aria2.wait() == 0
    stream = max(files_in(mirror), key=lambda path: path.stat().st_size).read_bytes()
    assert len(stream) > room.size and learnt_from(mirror) == set()
    assert (studio.build / "data/music.pak").read_bytes()[:32] not in stream and bytes(32) not in stream

    player = room.player()
    room.assert_served_by_peers(player, player.install(*flags, *key))


@pytest.mark.parametrize("route", ["packs", "patch"])
def test_players_preload_from_each_other(route, launch, room, studio):
    first, second = room.owner(), room.owner()
    write(studio.build / "data/new.pak", noise(6 * MIB, "new"))
    launch.publish_secrets("2", *(["--no-patch"] if route == "packs" else []))
    room.cdn.limit(None)
    assert f"route={route}" in wait_for_success(first.update()).stderr
    room.cdn.limit(SLOW)
    first.seed(*LAN).wait_for_log("sharing preload of=2")

    client = wait_for_success(second.update(*LAN))
    assert client.result()["preloaded"] and from_peers(client) > 4 * MIB > from_origin(client)
    assert learnt_from(second.folder) == set()
    launch.unlock("2")
    client = second.update(*LAN)
    assert from_peers(client) == 0 and from_origin(client) < 2 * KIB
    assert room.is_exact(second)


def test_an_origin_seeds_a_locked_release_with_no_key(launch, room, studio, shoal):
    launch.publish_secrets("2", "--channel", "next")
    origin = room.network.host().start(
        *shoal.command("serve", "-v", studio.repository, "--listen", "127.0.0.1:0", *LAN))
    seeding_port(origin)
    origin.wait_for_log("sharing packs of=2")
    player = room.player()
    client = player.install(*LAN, "--channel", "next")
    assert client.wait() == WAITING
    assert json.loads(client.stdout)["bytes"]["peers"] > room.size / 2 and learnt_from(player.folder) == set()
    launch.unlock("2", "--channel", "next")
    assert from_origin(player.update()) < 2 * KIB
    assert room.is_exact(player)
