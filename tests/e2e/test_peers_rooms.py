"""Players who download together draw about one copy from the origin."""

import pytest

from tests.e2e.support.files import KIB, MIB, noise, sprinkle, write
from tests.e2e.support.roles import METADATA_BYTES
from tests.e2e.support.room import LAN, LEAVE, STAY, from_origin, from_peers, wait_to_meet

PLAYERS = 4
# The benchmark holds a room to much less. This bound must hold on a busy machine, and is still half of what
# the players would draw without peers.
COPIES = 2


def publish_patch(studio):
    """Gives the size of the update. Whole chunks would be over three times as much."""
    sprinkle(studio.build / "data/maps.pak", "2")
    write(studio.build / "data/season-1.pak", noise(3 * MIB, "season 1"))
    return studio.publish("2", "--effort", "fast").json["update"]["bytes"]


def test_a_room_installs_from_one_copy(room):
    players = [room.player() for _ in range(PLAYERS)]
    room.cdn.limit(5 * MIB)
    clients = [player.install(*LAN, *STAY) for player in players]
    assert all(from_peers(client) > 0 for client in clients)
    assert room.cdn.take_bytes() < COPIES * room.size
    assert all(map(room.is_exact, players))


def test_a_patch_travels_through_a_room_as_a_patch(room, studio):
    players = [room.owner() for _ in range(PLAYERS)]
    patch_size = publish_patch(studio)
    clients = [player.update(*LAN, *STAY) for player in players]
    assert all(from_peers(client) + from_origin(client) < 2 * patch_size for client in clients)
    assert room.cdn.take_bytes() < COPIES * patch_size
    assert all(map(room.is_exact, players))


def test_a_lingering_player_passes_the_patch_on(room, studio, shoal):
    early, late = room.owner(), room.owner()
    v1 = studio.copy_build()
    patch_size = publish_patch(studio)
    room.cdn.limit(None)
    early.update(*LAN, *STAY).result()
    room.cdn.limit(200 * KIB)
    client = late.update(*LAN, *LEAVE)
    room.assert_served_by_peers(late, client, patch_size)
    assert from_peers(client) < 2 * patch_size
    assert client.wait() == 0
    assert shoal.run("rollback", late.folder).json["requests"] == 0
    assert room.is_exact(late, v1)


def test_an_update_without_a_patch_takes_only_the_new_pieces(room, studio):
    player = room.owner()
    studio.revise(4 * MIB)
    size = studio.publish("2", "--no-patch").json["update"]["bytes"]
    room.owner().seed(*LAN)
    room.cdn.limit(300 * KIB)
    client = player.update(*LAN)
    room.assert_served_by_peers(player, client, size)
    assert from_peers(client) < size + 2 * MIB


def test_a_player_serves_while_still_downloading(room):
    early, late = room.player(), room.player()
    first = early.install(*LAN, *LEAVE)
    room.cdn.limit(8 * MIB)
    first.wait_until(lambda: early.host.bytes_received() > room.size / 3, "a part of the title")
    room.cdn.limit(400 * KIB)
    second = late.install(*LAN, *LEAVE)
    second.wait_until(lambda: late.host.bytes_received() > 2 * MIB, "pieces")
    assert first.running and "{" not in first.stdout
    room.cdn.limit(None)
    assert from_peers(second) > 0
    assert (first.wait(), second.wait()) == (0, 0)
    assert room.is_exact(early) and room.is_exact(late)


def test_linger_serves_after_the_result_and_blocks_nothing(room, studio, shoal):
    early, late = room.player(), room.player()
    lingering = room.assert_served_by_origin(early, *LAN, *STAY)
    room.assert_served_by_peers(late, late.install(*LAN, *LEAVE))

    shoal.run("run", early.folder, "--", "true")
    studio.publish_revision("2")
    room.cdn.limit(None)
    assert early.update().wait() == 0
    assert room.is_exact(early)
    assert lingering.stop() == 0
    assert lingering.stdout.rstrip().endswith("}")


def test_linger_ends_by_itself(room):
    assert room.assert_served_by_origin(room.player(), *LAN, "--linger", "1").wait() == 0


def test_a_staged_update_comes_from_peers_and_commits_later(room, studio):
    player = room.owner()
    studio.revise(6 * MIB)
    studio.publish("2", "--effort", "fast")
    room.owner().seed(*LAN)
    assert from_peers(player.update(*LAN, *STAY, "--stage")) > 3 * MIB
    assert from_origin(player.update()) < METADATA_BYTES
    assert room.is_exact(player)


def test_a_pin_takes_an_older_release_from_a_neighbour(room, studio):
    v1 = studio.copy_build()
    room.owner().seed(*LAN)
    write(studio.build / "data/maps.pak", noise(8 * MIB, "new maps"))
    studio.publish("2", "--effort", "fast")
    player = room.owner()
    assert from_peers(player.start("pin", "1", *LAN)) > 4 * MIB
    assert room.is_exact(player, v1)


def test_a_repair_takes_lost_files_from_a_neighbour(room):
    room.owner().seed(*LAN)
    player = room.owner()
    (player.folder / "data/maps.pak").unlink()
    room.assert_served_by_peers(player, player.start("repair", *LAN), 8 * MIB)


@pytest.mark.parametrize("end, exit_code", [("stop", 130), ("kill", None)])
def test_an_interrupted_install_keeps_what_peers_gave(end, exit_code, room):
    owner, player = room.owner(), room.player()
    owner.seed(*LAN)
    owner.host.limit_sending(6 * MIB)
    room.cdn.limit(100 * KIB)
    client = player.install(*LAN)
    wait_to_meet(client, owner)
    client.wait_until(lambda: player.host.bytes_received() > room.size * 0.6, "most of the title")
    owner.host.limit_sending(10 * KIB)
    assert getattr(client, end)() == exit_code
    room.cdn.limit(None)
    assert from_origin(player.install()) < room.size * 0.8
    assert room.is_exact(player)
