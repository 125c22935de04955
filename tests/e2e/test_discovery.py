"""Players find a node that nobody named: by DNS, and by multicast."""

import socket
import sys

import pytest

from tests.e2e.support.admin import title_file
from tests.e2e.support.files import write
from tests.e2e.support.processes import HANG_SECONDS, program
from tests.e2e.support.roles import Game, Studio
from tests.e2e.support.room import SLOW, watch_for_strays
from tests.harness.process import wait_until

PORT = 7462
GROUP = ("239.255.74.62", PORT)
AUTO = ("--node", "auto")
LAN = ("--peers", "lan", "--linger", "0")


def query(nonce):
    return (b"SHOAL?01" + nonce).ljust(32, b"\0")


@pytest.fixture
def start_node(v1, shoal, studio, network):
    def start(host, listen=f"0.0.0.0:{PORT}", *flags, of=studio):
        node = host.start(*shoal.command("node", "--origin", of.repository, "--trust", title_file(of),
                                         "--cache", network.new_path(), "--listen", listen, *flags))
        return node.wait_for(r"listening on .*:(\d+)")[1]

    return start


@pytest.fixture
def install(v1, shoal, studio, network, cdn):
    """Gives whether a node supplied the game."""
    def run(host, *flags, **options):
        game = Game(host.shoal(shoal), studio, network.new_path())
        supplied = game.install(cdn.url, *flags, **options).json["bytes"]
        assert game.differences() == []
        return supplied["node"] > supplied["origin"]

    return run


@pytest.fixture
def start_dns(network):
    def start(*records):
        host = network.host()
        # --no-daemon keeps it from changing user, which a user namespace forbids.
        server = host.start(program("dnsmasq", "dnsmasq-base"), "--no-daemon", "--conf-file=/dev/null",
                            "--no-resolv", "--no-hosts", "--local=/#/",
                            *(f"--host-record={name},{target.address}" for name, target in records))
        host.wait_for_port(server, 53, "udp")
        return f"nameserver {host.address}\n"

    return start


@pytest.mark.parametrize("name, search", [("shoal-node.party.example", "search party.example\n"),
                                          ("shoal-node.internal", "")])
def test_dns_leads_across_a_router(network, start_node, start_dns, install, name, search):
    server, player = network.host(), network.subnet().host()
    start_node(server)
    player.set_resolv_conf(start_dns((name, server)) + search)
    assert install(player, *AUTO)
    assert not install(player)


def test_what_dns_names_must_prove_to_be_a_node(network, start_node, start_dns, install, tmp_path):
    portal, server, player = network.hosts(3)
    write(tmp_path / "portal/.well-known/shoal-node", b"Welcome to the hotel's network")
    pages = portal.start(sys.executable, "-m", "http.server", "--directory", tmp_path / "portal", str(PORT))
    portal.wait_for_port(pages, PORT)
    player.set_resolv_conf(start_dns(("shoal-node.internal", portal)))
    assert not install(player, *AUTO)
    assert pages.stderr.count("GET ") == 1

    start_node(server)
    player.set_resolv_conf(start_dns(("shoal-node.internal", portal), ("shoal-node.internal", server)))
    assert install(player, *AUTO)


def test_a_node_without_the_title_is_passed_over(shoal, studio, network, start_node, start_dns, install):
    other = Studio(shoal, network.new_path())
    other.publish("1")
    stranger, server, player = network.hosts(3)
    start_node(stranger, of=other)
    start_node(server)
    names = start_dns(("shoal-node.party.example", stranger), ("shoal-node.internal", server))
    player.set_resolv_conf(names + "search party.example\n")
    for _ in range(3):
        assert install(player, *AUTO, trust=title_file(studio))


def test_a_dns_server_that_never_answers_holds_nothing_up(network, install):
    silent, player = network.hosts(2)
    with silent.socket(kind=socket.SOCK_DGRAM) as sink:
        sink.bind((silent.address, 53))
        # The resolver would wait 450 s for each name, which is longer than any test may take.
        player.set_resolv_conf(f"nameserver {silent.address}\n" * 3 + "options timeout:30 attempts:5\n")
        assert not install(player, *AUTO)
        sink.settimeout(HANG_SECONDS)
        assert b"\x0ashoal-node" in sink.recv(512)


def test_a_node_that_never_greets_holds_nothing_up(network, start_dns, install):
    frozen, player = network.hosts(2)
    player.set_resolv_conf(start_dns(("shoal-node.internal", frozen)))
    with frozen.socket() as listener:
        listener.bind((frozen.address, PORT))
        listener.listen()
        assert not install(player, *AUTO)


def test_lan_peers_find_a_node_on_their_own_subnet(network, start_node, install):
    server, player = network.hosts(2)
    start_node(server, f"{server.address}:0")
    # A player waits so briefly that a node on a busy machine may be late.
    wait_until(lambda: install(player, *LAN), "an install from the node")
    assert not install(network.subnet().host(), *LAN)


def test_a_node_seeds_to_its_subnet_as_its_settings_say(v1, shoal, studio, network, cdn, tmp_path):
    server, player = network.hosts(2)
    (tmp_path / "node.toml").write_text(f"""
        listen = "{server.address}:0"
        cache = "cache"
        peers = "lan"
        [[title]]
        file = '{title_file(studio, cdn.url)}'""")
    node = server.start(*shoal.command("node", "-v", "--config", "node.toml"))
    node.wait_for(f"seeding on {server.address}:")
    node.wait_for_log(r"sharing version=1 pieces=(\d+)/\1\b")
    cdn.limit(SLOW / 4)
    game = Game(player.shoal(shoal), studio, network.new_path())
    from_peers = game.install(cdn.url, *LAN, "--node", "off").json["bytes"]["peers"]
    assert from_peers > 0 and game.differences() == []
    assert node.stop() == 0
    assert node.result()["bytes"]["uploaded"] > 0


def test_nothing_is_asked_unless_the_player_allows_it(network, cdn, start_node, install):
    server, player = network.hosts(2)
    start_node(server)
    player.set_resolv_conf(f"nameserver {server.address}\n")
    strays = watch_for_strays(player, cdn.host)
    assert not install(player)
    assert not install(player, *LAN, "--peer-listen", "127.0.0.1:0")
    assert strays() == 0


def test_only_a_whole_multicast_query_gets_an_answer_and_a_shorter_one(network, start_node):
    server, hidden, narrowed, quiet, asker = network.hosts(5)
    start_node(narrowed, f"0.0.0.0:{PORT}", "--peers", "lan", "--peer-listen", "127.0.0.1:0")
    start_node(hidden, "127.0.0.1:0")
    start_node(quiet, f"0.0.0.0:{PORT}", "--no-discovery")
    port = int(start_node(server, "0.0.0.0:0"))
    assert PORT not in quiet.listening_ports("udp")
    with asker.socket(kind=socket.SOCK_DGRAM) as asking:
        asking.settimeout(HANG_SECONDS)
        asking.sendto(query(b"unicast."), (server.address, PORT))
        for datagram in (b"", b"x" * 999, query(b"short...")[:-1], query(b"first..."), query(b"second..")):
            asking.sendto(datagram, GROUP)
        for nonce in (b"first...", b"second.."):
            answer, (sender, _) = asking.recvfrom(2048)
            assert (sender, answer) == (server.address, b"SHOAL!01" + nonce + port.to_bytes(2, "little"))
            assert len(answer) < len(query(nonce))


def test_a_node_answers_on_a_cable_that_is_plugged_in_later(network, start_node):
    server, asker = network.hosts(2)
    server.administer("ip link set eth0 down")
    start_node(server)
    server.administer("ip link set eth0 up")
    with asker.socket(kind=socket.SOCK_DGRAM) as asking:
        asking.settimeout(0.1)
        for _ in range(10 * HANG_SECONDS):
            asking.sendto(query(b"anybody?"), GROUP)
            try:
                assert asking.recvfrom(2048)[1][0] == server.address
                return
            except TimeoutError:
                pass
    pytest.fail("the node never answered")
