"""The node as a cache: what it fetches, keeps, evicts and heals."""

import http.client
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.e2e.support.disks import private_disk
from tests.e2e.support.faulty_server import Gate, Once, no_fault
from tests.e2e.support.files import KIB, MIB, files_in, noise, overwrite, write
from tests.e2e.support.nodes import PATIENT, Event, largest_object, unverified_files, url_of
from tests.e2e.support.roles import METADATA_BYTES, downloaded, sent
from tests.harness.process import wait_until


@pytest.fixture
def event(studio, tmp_path, cleanup):
    return Event(studio, tmp_path, cleanup)


def flip_a_byte(exchange):
    exchange.body = bytes([exchange.body[0] ^ 1]) + exchange.body[1:]


def spoil_content(exchange):
    if exchange.is_content:
        flip_a_byte(exchange)


def test_a_crowd_on_a_cold_node_draws_one_copy(v1, studio, nginx, event):
    node = event.node(nginx.url, "--no-preload")
    games = [event.game() for _ in range(8)]
    with ThreadPoolExecutor(len(games)) as pool:
        results = list(pool.map(lambda game: game.install(nginx.url, "--node", node.url, *PATIENT), games))
    assert all(game.differences() == [] for game in games)
    assert all(downloaded(result) < METADATA_BYTES for result in results)
    node.wait_for_complete("1")
    objects = [request for request in nginx.take_log() if request.path.startswith("/objects/")]
    assert sent(objects) <= sum(path.stat().st_size for path in studio.objects())


def test_bytes_are_served_as_they_arrive_and_kept_only_when_whole(v1, studio, faulty, event):
    pack = largest_object(studio)
    node = event.node(faulty.url, "--no-preload")

    def hold_back_the_end(exchange):
        if f"-{pack.stat().st_size - 1}/" in exchange.headers.get("Content-Range", ""):
            gate(exchange)

    faulty.fault = hold_back_the_end
    with node.connect() as first, node.connect() as second:
        with Gate(0) as gate:
            replies = []
            for client in (first, second):
                client.request("GET", url_of(pack))
                replies.append(client.getresponse())
            assert [reply.read(64 * KIB) for reply in replies] == [pack.read_bytes()[:64 * KIB]] * 2
            assert not node.file_of(pack).exists()
        assert [reply.read() for reply in replies] == [pack.read_bytes()[64 * KIB:]] * 2
    node.wait_until_held(pack)


def test_a_filling_node_says_how_far_it_has_come(v1, studio, faulty, event):
    with Gate(MIB) as faulty.fault:
        node = event.node(faulty.url)
        wait_until(lambda: int(node.get("/filled")[1]) >= MIB, "the first bytes")
        assert int(node.get("/filled")[1]) < 2 * MIB
    node.wait_for_complete("1")
    assert int(node.get("/filled")[1]) == node.title()["cached_bytes"]


def test_a_small_range_of_a_cold_pack_comes_first(v1, studio, faulty, event):
    pack = largest_object(studio)
    node = event.node(faulty.url, "--no-preload")
    with Gate(0) as faulty.fault:
        for start in (3 * MIB, pack.stat().st_size - 100):
            wanted = {"Range": f"bytes={start}-{start + 99}"}
            assert node.get(url_of(pack), wanted) == (206, pack.read_bytes()[start:start + 100])
    node.wait_until_held(pack)


@pytest.mark.parametrize(
    "method, wanted, status, part",
    [
        ("GET", "bytes=-10", 206, slice(-10, None)),
        ("GET", "bytes=4000000-", 206, slice(4000000, None)),
        ("GET", "bytes=100-15000000", 206, slice(100, None)),
        ("GET", "bytes=0-1,5-6", 200, slice(None)),
        ("GET", "bytes=15000000-15000001", 416, None),
        ("GET", "bytes=99000000-", 416, None),
        ("HEAD", "bytes=5-6", 206, slice(0)),
    ],
)
def test_any_range_works_cold_and_warm(method, wanted, status, part, v1, studio, nginx, event):
    pack = largest_object(studio)
    node = event.node(nginx.url, "--no-preload")
    for _ in ("cold", "warm"):
        reply = node.get(url_of(pack), {"Range": wanted}, method)
        assert reply[0] == status and (part is None or reply[1] == pack.read_bytes()[part])
        node.wait_until_held(pack)


@pytest.mark.parametrize(
    "config",
    ["max_ranges 0;", "sub_filter_types *; sub_filter unheard-of same;"],
    ids=["no ranges", "no lengths"],
)
def test_an_upstream_without_ranges_sends_each_object_once(config, v1, studio, game, start_nginx, event):
    origin = start_nginx(config)
    node = event.node(origin.url, "--no-preload")
    game.install(node.url)
    assert game.differences() == []
    node.wait_for_complete("1")
    assert [request.path for request in origin.take_log()].count(url_of(largest_object(studio))) == 1


def test_it_is_no_open_proxy(v1, studio, nginx, start_faulty, event):
    (studio.repository / "secret.bin").write_bytes(b"secret")
    other = start_faulty()
    node = event.warm_node(nginx.url)
    nginx.take_log()
    name = node.title()["name"]
    for path in ("/secret.bin", "/objects/../secret.bin", "/keys/../secret.bin", "/channels/..%2fsecret.bin",
                 f"/titles/{name}/secret.bin", f"/titles/{name}/../../shoal-node", "/titles/other/keys/1.bin",
                 "/objects/00/" + "1" * 64 + ".bin", f"{other.url}/secret.bin"):
        assert node.get(path, {"Host": other.url.removeprefix("http://")})[0] in (400, 404)
    assert node.get("/objects/00/" + "0" * 64 + ".bin")[0] == 404
    assert other.log == [] and not any("secret" in request.path for request in nginx.take_log())


def test_wrong_bytes_from_upstream_are_never_kept_or_completed(v1, studio, game, start_faulty, event):
    origin = start_faulty(spoil_content)
    pack = largest_object(studio)
    node = event.node(origin.url, "--no-preload")
    with pytest.raises(http.client.IncompleteRead):
        node.get(url_of(pack))
    node.wait_for_error("wrong bytes")
    wait_until(lambda: node.get(url_of(pack), {"Cache-Control": "no-cache"})[0] == 502, "the node to give up")
    assert not node.file_of(pack).exists() and unverified_files(node.cache) == []


def test_one_bad_reply_from_upstream_heals(v1, studio, game, start_faulty, event):
    node = event.node(start_faulty(Once(flip_a_byte)).url, "--no-preload")
    game.install(node.url, *PATIENT)
    assert game.differences() == []
    node.wait_until_held(largest_object(studio))


def test_a_lying_mirror_gives_way_to_the_next(v1, studio, nginx, start_faulty, event):
    node = event.warm_node(start_faulty(spoil_content).url, "--origin", nginx.url)
    assert unverified_files(node.cache) == []


@pytest.mark.parametrize("damage", ["rot", "cut", "gone"])
def test_a_client_never_needs_the_origin_for_a_damaged_object(damage, v1, studio, game, nginx, event):
    node = event.warm_node(nginx.url, "--scrub-rate", "0")
    pack = largest_object(studio)
    cached = node.file_of(pack)
    {"rot": lambda: overwrite(cached, 2 * MIB, b"rot"), "cut": lambda: cached.write_bytes(b"short"),
     "gone": cached.unlink}[damage]()
    assert downloaded(game.install(nginx.url, "--node", node.url, *PATIENT)) < METADATA_BYTES
    assert game.differences() == []
    node.wait_until_held(pack)


def test_groundless_complaints_cost_little(v1, studio, nginx, event):
    node = event.warm_node(nginx.url, "--scrub-rate", "0")
    pack = largest_object(studio)
    nginx.take_log()
    for _ in range(50):
        assert node.get(url_of(pack), {"Cache-Control": "no-cache", "Range": "bytes=0-9"})[0] == 206
    assert 1 <= node.status()["disk"]["checked_objects"] < 25
    assert not any(request.path.startswith("/objects/") for request in nginx.take_log())


def test_the_scrub_heals_what_nobody_asks_for(v1, studio, nginx, event):
    node = event.warm_node(nginx.url, "--check-interval", "0.05")
    pack = largest_object(studio)
    overwrite(node.file_of(pack), MIB, b"rot")
    node.wait_until_held(pack)
    assert node.status()["disk"]["damaged_objects"] == 1


def publish_unrelated(studio, version, size):
    """Gives its pack."""
    before = studio.objects()
    for path in files_in(studio.build):
        write(path, b"small")
    write(studio.build / "data/world.pak", noise(size, version))
    studio.publish(version, "--no-patch")
    return max(studio.objects() - before, key=lambda path: path.stat().st_size)


def test_the_least_recently_used_goes_first_and_the_pinned_never(studio, nginx, event):
    pinned, used, unused, new = (publish_unrelated(studio, version, MIB) for version in "1234")
    node = event.node(nginx.url, "--no-preload", "--disk-budget", "3.5MiB")
    node.run("pin", "--version", "1")
    node.wait_for_complete("1")
    for pack in (used, unused, used):
        node.get(url_of(pack))
        node.wait_until_held(pack)
    node.stop()
    node.start()
    node.get(url_of(new))
    node.wait_until_held(new)
    assert [node.holds(pack) for pack in (pinned, used, unused)] == [True, True, False]
    assert sum(path.stat().st_size for path in files_in(node.cache / "objects")) <= 3.5 * MIB


def test_a_title_larger_than_the_budget_is_still_served(v1, game, nginx, event):
    node = event.node(nginx.url, "--disk-budget", "1MiB")
    node.wait_for_error("not preloaded")
    assert downloaded(game.install(nginx.url, "--node", node.url, *PATIENT)) < METADATA_BYTES
    assert game.differences() == []
    assert node.status()["disk"]["used"] <= MIB


def test_a_kill_and_a_damaged_index_lose_no_object(v1, studio, faulty, event):
    node = event.warm_node(faulty.url, "--check-interval", "0.05")
    node.stop()
    node.start()
    held = {path for path in studio.objects() if node.holds(path)}
    with Gate(MIB) as faulty.fault:
        studio.publish_revision("2")
        faulty.fault.wait_until_reached()
        node.kill()
    (index,) = files_in(node.cache / "index")
    overwrite(index, 8 * KIB, b"\xff" * 64)

    faulty.fault = no_fault
    faulty.log.clear()
    node.start()
    node.wait_for_complete("2")
    assert unverified_files(node.cache) == []
    assert not {url_of(path) for path in held} & {exchange.path for exchange in faulty.log}
    wait_until(lambda: files_in(node.cache / "drafts") == [], "the drafts to go")
    wait_until(lambda: node.status()["disk"]["objects"] == len(files_in(node.cache / "objects")), "the index")


def test_on_a_full_disk_it_serves_and_loses_nothing(v1, studio, game, nginx, event, tmp_path):
    with private_disk(tmp_path / "disk", "-t", "tmpfs", "-o", "size=32m", "tmpfs") as disk:
        node = event.warm_node(nginx.url, shoal=disk.game(studio).shoal, cache=tmp_path / "disk/cache")
        held = files_in(disk.root / "cache/objects")
        disk.fill()
        studio.publish_revision("2")
        for restarts in (False, True):
            if restarts:
                node.kill()
                node.start()
            player = event.game()
            assert downloaded(player.install(nginx.url, "--node", node.url, *PATIENT)) < METADATA_BYTES
            assert player.differences() == []
        assert node.status()["disk"]["full"]
        assert set(held) <= set(files_in(disk.root / "cache/objects"))
        node.kill()
        disk.unfill()
        node.start()
        node.wait_for_complete("2")


def test_a_cache_is_one_nodes_own_folder(v1, shoal, studio, nginx, event):
    flags = ["--origin", nginx.url, "--trust", studio.public_key, "--listen", "127.0.0.1:0", "--no-discovery"]
    shoal.run("node", *flags, "--cache", event.node(nginx.url).cache, expect=7)
    assert "empty" in shoal.run("node", *flags, "--cache", studio.build, expect=2).json["error"]
