"""Networks as players have them: with no gateway, behind NAT, with IPv6, or plugged in late."""

from tests.e2e.support.files import KIB, MIB
from tests.e2e.support.room import INTERNET, LAN, LEAVE, SLOW, STAY, from_peers
from tests.harness.cdn import Cdn
from tests.harness.trackers import shoal_tracker


def hide_behind_nat(network, subnet):
    network.router.administer(f"""nft -f - <<END
        table ip nat {{
            chain out {{
                type nat hook postrouting priority 100
                ip saddr {subnet.cidr} ip daddr != {subnet.cidr} masquerade
            }}
        }}\nEND""")


def add_ipv6(*players):
    for number, player in enumerate(players, 1):
        player.host.administer(f"ip address add 2001:db8::{number}/64 dev eth0")


def test_a_lan_needs_no_gateway(room, network, studio):
    room.cdn = Cdn(network.host(), studio.repository, SLOW)
    owner, player = room.owner(), room.player()
    for each in (owner, player):
        each.host.administer("ip route delete default")
    owner.seed(*LAN)
    room.assert_served_by_peers(player, player.install(*LAN))


def test_two_players_on_one_machine_find_each_other(room):
    owner = room.owner()
    owner.seed(*LAN)
    player = room.player(host=owner.host)
    room.assert_served_by_peers(player, player.install(*LAN))


def test_a_seeder_that_starts_late_is_used(room):
    owner, player = room.owner(), room.player()
    room.cdn.limit(300 * KIB)
    client = player.install(*LAN)
    client.wait_until(lambda: player.host.bytes_received() > 100 * KIB, "the download")
    owner.seed(*LAN)
    room.assert_served_by_peers(player, client)


def test_a_seeder_follows_its_machine_to_another_network(room, network):
    owner, player = room.player(), room.player()
    assert room.assert_served_by_origin(owner, *LAN, *LEAVE).wait() == 0
    owner.host.administer("ip address flush dev eth0; ip address add 10.99.0.2/24 dev eth0")
    seeder = owner.seed(*LAN)
    owner.host.administer(f"""
        ip address flush dev eth0
        ip address add {owner.address}/24 dev eth0
        ip route add default via {network.lan.gateway}""")
    seeder.wait_until(room.prober(owner, seeder), "the seeder to know its new neighbours")
    room.assert_served_by_peers(player, player.install(*LAN))


def test_neighbours_meet_over_ipv6(room):
    owner, player = room.owner(), room.player()
    add_ipv6(owner, player)
    owner.host.administer(f"ip route add blackhole {player.address}")
    owner.seed(*LAN)
    room.assert_served_by_peers(player, player.install(*LAN))


def test_neighbours_with_ipv4_and_ipv6_keep_one_connection(room):
    owner, player = room.owner(), room.player()
    add_ipv6(owner, player)
    owner.seed(*LAN, "--upload-limit", "300K")
    room.cdn.limit(100 * KIB)
    client = player.install(*LAN)
    client.wait_until(lambda: player.host.bytes_received() > 500 * KIB, "the download")
    connections = ("ss", "--no-header", "--tcp", "state", "established", "not", "dst", room.cdn.host.address)
    client.wait_until(lambda: len(player.host.run(*connections).splitlines()) == 1, "one connection to close")
    assert client.running


def test_a_player_behind_nat_downloads_from_the_internet(room, network, internet, shoal):
    hide_behind_nat(network, network.lan)
    tracker = shoal_tracker(internet.host(), shoal)
    room.set_channel("--tracker", tracker.url("udp"))
    room.owner(internet).seed(*INTERNET)
    tracker.wait_for_peers(room.info_hash())
    player = room.player()
    room.assert_served_by_peers(player, player.install(*INTERNET))


def test_a_room_with_ipv4_and_ipv6_still_draws_one_copy(room):
    players = [room.player() for _ in range(4)]
    add_ipv6(*players)
    room.cdn.limit(5 * MIB)
    clients = [player.install(*LAN, *STAY) for player in players]
    assert all(0 < from_peers(client) < room.size for client in clients)
    assert room.cdn.take_bytes() < 2 * room.size
    assert all(map(room.is_exact, players))
