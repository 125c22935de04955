"""Windows and Linux share repositories, installs and pieces."""

import shutil

import pytest

from tests.e2e.support.files import KIB, sprinkle, write
from tests.e2e.support.roles import METADATA_BYTES, Game, downloaded
from tests.e2e.support.room import INTERNET, LAN, LEAVE
from tests.harness.player import Player
from tests.harness.trackers import shoal_tracker


@pytest.fixture(params=["from Windows to Linux", "from Linux to Windows"])
def systems(request, shoal, linux):
    return (shoal, linux) if request.param.endswith("Linux") else (linux, shoal)


def packs_and_patches(repository):
    """The smallest objects hold signatures, which differ each time."""
    return {path.name for path in repository.glob("objects/*/*") if path.stat().st_size > KIB}


def test_both_publish_the_same_objects(studio, linux):
    write(studio.build / "Zed/é.txt", b"line\r\nline\n\x1a" * 9000)
    write(studio.build / "_a b", b"")
    shutil.copy(studio.shoal.binary, studio.build / "bin/tool")
    (studio.build / "bin/tool").chmod(0o644)
    other = studio.home / "on-linux"
    for version in "12":
        flags = ("--title", "reef", "--effort", "fast")
        ours = studio.publish(version, *flags)
        theirs = linux.run("publish", studio.build, other, "--key", studio.key, "--version", version, *flags)
        assert ours.json["release"] == theirs.json["release"]
        assert packs_and_patches(studio.repository) == packs_and_patches(other)
        sprinkle(studio.build / "data/world.pak", version)


def test_each_installs_and_patches_what_the_other_published(systems, studio, nginx, tmp_path):
    studio.shoal, player = systems
    game = Game(player, studio, tmp_path / "game")
    studio.publish("1")
    first = studio.copy_build()
    game.install(nginx.url)
    sprinkle(studio.build / "data/world.pak", "edit")
    studio.publish("2")
    assert downloaded(game.run("update")) < METADATA_BYTES
    assert game.differences() == []
    game.run("rollback")
    assert game.differences(first) == []


@pytest.mark.parametrize("with_state", [True, False])
def test_a_copied_install_is_adopted_for_free(with_state, systems, studio, v1, nginx, linux, tmp_path):
    original, copy = (Game(system, studio, tmp_path / name) for system, name in zip(systems, "ab"))
    original.install(nginx.url)
    studio.configure('executable = ["bin/game"]')
    studio.publish_revision("2")
    original.run("update")
    # As on a USB stick, times and modes are lost.
    shutil.copytree(original.folder, copy.folder, copy_function=shutil.copyfile,
                    ignore=None if with_state else shutil.ignore_patterns(".shoal"))
    assert downloaded(copy.run("update") if with_state else copy.install(nginx.url)) < METADATA_BYTES
    copy.run("verify")
    (studio.build / "shoal.toml").unlink()
    assert copy.differences() == (["bin/game: executable bits differ"] if copy.shoal is linux else [])
    if with_state:
        assert copy.run("rollback").json["requests"] == 0
        assert copy.differences(v1) == []


def on_windows(start_wine, room, host):
    return Player(host, start_wine(host=host.launcher).shoal(), room.cdn.url, room.studio.public_key,
                  room.network.new_path())


@pytest.mark.parametrize("seeds", ["Windows", "Linux"])
def test_peers_on_a_lan_find_each_other_and_exchange_pieces(seeds, room, linux, start_wine):
    room.shoal = linux
    players = [on_windows(start_wine, room, room.network.host()), room.player()]
    owner, player = players if seeds == "Windows" else reversed(players)
    room.prepare(owner).seed(*LAN)
    room.assert_served_by_peers(player, player.install(*LAN, *LEAVE, "--node", "off"))


@pytest.mark.parametrize("scheme", ["http", "udp"])
def test_linux_peers_meet_through_a_tracker_on_windows(scheme, room, internet, linux, start_wine):
    room.shoal = linux
    host = internet.host()
    tracker = shoal_tracker(host, start_wine(host=host.launcher).shoal())
    flags = (*INTERNET, "--tracker", tracker.url(scheme))
    room.owner(internet).seed(*flags)
    tracker.wait_for_peers(room.info_hash())
    player = room.player()
    room.assert_served_by_peers(player, player.install(*flags, *LEAVE))


@pytest.mark.parametrize("serves", ["Windows", "Linux"])
def test_a_player_finds_a_node_on_the_other_system(serves, room, studio, linux, start_wine):
    room.cdn.limit(None)
    hosts = room.network.hosts(2)
    machines = [(hosts[0], start_wine(host=hosts[0].launcher).shoal()), (hosts[1], linux)]
    (host, server), guest = machines if serves == "Windows" else reversed(machines)
    flags = ("--origin", room.cdn.url, "--trust", studio.public_key, "--cache", room.network.new_path())
    host.start(*server.command("node", *flags, "--listen", "0.0.0.0:7462")).wait_for("listening on")
    # The search is short, and a busy machine may miss it.
    players = (Player(*guest, room.cdn.url, studio.public_key, room.network.new_path()) for _ in range(5))
    reports = (player.install(*LAN, *LEAVE, "--node", "auto").result() for player in players)
    assert any(report["bytes"]["node"] > room.size / 2 for report in reports)
