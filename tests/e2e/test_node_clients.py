"""What a client does when its node, or its origin, lets it down."""

import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.e2e.support.admin import title_file
from tests.e2e.support.faulty_server import Gate
from tests.e2e.support.files import MIB, sprinkle
from tests.e2e.support.nodes import IMPATIENT, PATIENT, Event
from tests.e2e.support.processes import refusing_connections
from tests.e2e.support.roles import METADATA_BYTES, Game, Studio, downloaded
from tests.harness.servers import LOOPBACK


@pytest.fixture
def event(studio, tmp_path, cleanup):
    return Event(studio, tmp_path, cleanup)


@pytest.fixture
def silent():
    """The URL of a server that takes connections and never answers."""
    with socket.create_server((LOOPBACK, 0)) as server:
        yield f"http://{LOOPBACK}:{server.getsockname()[1]}"


def assert_does_without(node_url, game, origin, *flags):
    result = game.install(origin.url, "--node", node_url, *flags)
    assert game.differences() == [] and downloaded(result) > MIB
    assert result.stderr.count("going on without the node") == 1
    return result


def test_a_dead_node(v1, game, nginx):
    with refusing_connections() as url:
        assert_does_without(url, game, nginx)


def test_a_frozen_node(v1, game, nginx, event):
    node = event.warm_node(nginx.url)
    node.freeze()
    assert "does not answer" in assert_does_without(node.url, game, nginx, *IMPATIENT).stderr


def test_a_node_with_another_title(v1, shoal, game, nginx, event, tmp_path):
    other = Studio(shoal, tmp_path / "other")
    other.publish("1", "--title", "other")
    node = event.warm_node(other.repository, trust=other.public_key)
    assert game.install(nginx.url, "--node", node.url).json["bytes"]["node"] == 0
    assert game.differences() == []


def test_a_node_whose_uplink_is_stuck(v1, game, nginx, faulty, event):
    with Gate(0) as faulty.fault:
        node = event.node(faulty.url)
        assert_does_without(node.url, game, nginx, *IMPATIENT)


def test_a_node_that_dies_midway(v1, game, nginx, faulty, event):
    with Gate(2 * MIB) as faulty.fault, ThreadPoolExecutor(1) as pool:
        node = event.node(faulty.url, "--no-preload")
        install = pool.submit(assert_does_without, node.url, game, nginx, *PATIENT)
        faulty.fault.wait_until_reached()
        node.kill()
        install.result()


def test_a_lying_node(v1, studio, game, nginx, faulty):
    def lie(exchange):
        exchange.body = bytes(len(exchange.body))

    faulty.fault = lie
    # A path that names the title is used as it is.
    (studio.repository / "titles").mkdir()
    (studio.repository / "titles/game").symlink_to("..")
    result = game.install(nginx.url, "--node", f"{faulty.url}/titles/game")
    assert game.differences() == [] and "wrong bytes" in result.stderr
    assert any(exchange.request_headers.get("Cache-Control") == "no-cache" for exchange in faulty.log)


def test_the_node_gets_no_credentials_and_no_proxy_and_cannot_redirect(v1, game, nginx, start_faulty):
    elsewhere = start_faulty()
    node = start_faulty(lambda exchange: exchange.answer(302, headers={"Location": elsewhere.url}))

    def act_as_the_origin(exchange):
        exchange.path = "/" + exchange.path.split("/", 3)[3]
        file = proxy.root / exchange.path[1:]
        exchange.answer(200, file.read_bytes()) if file.exists() else exchange.answer(404)

    proxy = start_faulty(act_as_the_origin)
    game.install(f"{nginx.url}?token=secret", "--node", node.url, "--header", "X-Token: secret",
                 "--auth-command", "echo 'X-Other: secret'", env={"http_proxy": proxy.url})
    assert game.differences() == []
    assert node.log and proxy.log and not elsewhere.log
    assert not any("secret" in f"{exchange.query} {exchange.request_headers}" for exchange in node.log)


def test_the_channel_comes_from_the_origin_first(v1, shoal, studio, game, nginx, event, tmp_path):
    shoal.run("export", studio.repository, tmp_path / "usb")
    node = event.warm_node(tmp_path / "usb")
    studio.publish_revision("2")
    result = game.install(nginx.url, "--node", node.url, *PATIENT)
    assert game.differences() == []
    assert result.json["bytes"]["node"] > 3 * MIB > downloaded(result)


def test_a_silent_origin_gives_way_to_the_node(v1, studio, game, nginx, silent, event):
    node = event.warm_node(nginx.url)
    result = game.install(silent, "--node", node.url, "--stall-timeout", "8", trust=title_file(studio))
    assert game.differences() == [] and downloaded(result) == 0


def test_a_stale_node_never_takes_an_install_back(v1, shoal, studio, game, nginx, event, tmp_path):
    shoal.run("export", studio.repository, tmp_path / "usb")
    node = event.warm_node(tmp_path / "usb")
    studio.publish_revision("2")
    game.install(nginx.url)
    with refusing_connections() as url:
        failure = game.run("update", "--source", url, "--node", node.url, *IMPATIENT, expect=4)
    assert "older channel" in failure.stderr
    assert game.status()["version"] == "2"


def test_with_the_origin_away_packs_stand_in_for_a_patch(studio, installed, event):
    before = studio.objects()
    sprinkle(studio.build / "data/world.pak", 1)
    studio.publish("2")
    # Of the new objects, only the pack is larger than the patch's segments.
    sorted(studio.objects() - before, key=lambda path: path.stat().st_size)[-2].unlink()
    node = event.node(studio.repository)
    with refusing_connections() as url:
        update = installed.run("update", "--source", url, "--node", node.url)
    assert installed.differences() == [] and downloaded(update) < METADATA_BYTES


def test_a_malformed_node_is_a_usage_error(v1, game, nginx):
    assert "node" in game.install(nginx.url, "--node", "ftp://node", expect=2).json["error"]


def test_the_node_seeds_what_it_holds(v1, shoal, studio, network, cdn, tmp_path):
    node_host, player_host = network.hosts(2)
    node = node_host.start(*shoal.command(
        "node", "-v", "--origin", cdn.url, "--trust", studio.public_key, "--cache", tmp_path / "cache",
        "--listen", f"{node_host.address}:8080", "--peers", "lan", "--no-discovery"))
    node.wait_for_log(r"sharing version=1 pieces=(\d+)/\1\b")
    cdn.limit(100_000)
    game = Game(player_host.shoal(shoal), studio, tmp_path / "game")
    assert game.install(cdn.url, "--peers", "lan", "--node", "off").json["bytes"]["peers"] > MIB
