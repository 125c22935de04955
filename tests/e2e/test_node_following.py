"""The node follows channels, preloads from any kind of upstream, and serves with the uplink down."""

import shutil
import time

import pytest

from tests.e2e.support.admin import HOSTILE, title_file
from tests.e2e.support.faulty_server import Gate, no_fault
from tests.e2e.support.files import KIB, MIB, files_in, noise, sprinkle
from tests.e2e.support.nodes import PATIENT, Event, largest_object, url_of
from tests.e2e.support.processes import background, refusing_connections
from tests.e2e.support.roles import Studio
from tests.harness.process import wait_until

EAGER = ("--check-interval", "0.05")


@pytest.fixture
def event(studio, tmp_path, cleanup):
    return Event(studio, tmp_path, cleanup)


@pytest.fixture
def nowhere():
    with refusing_connections() as url:
        yield url


def test_a_new_release_and_its_patch_are_there_before_players_ask(studio, installed, nginx, event):
    node = event.warm_node(nginx.url, *EAGER)
    sprinkle(studio.build / "data/world.pak", 1)
    studio.publish("2")
    node.wait_for_complete("2")
    nginx.take_log()
    update = installed.run("update", "--node", node.url, *PATIENT)
    assert installed.differences() == [] and 0 < update.json["bytes"]["node"] < MIB
    assert not any(request.path.startswith("/objects/") for request in nginx.take_log())


def test_it_follows_every_release_on_offer(v1, studio, nginx, event):
    node = event.warm_node(nginx.url, *EAGER)
    studio.publish_revision("2", "--requires", "app>=2")
    v2 = studio.copy_build()
    studio.publish_revision("3", "--rollout", "0")
    for version in "123":
        node.wait_for_complete(version)
    assert {it["version"] for it in node.title()["releases"] if it["current"]} == set("123")

    nginx.take_log()
    for flags, tree in [(("--host", "app=1"), v1), (("--host", "app=2"), v2), (("--version", "3"), None)]:
        game = event.game()
        game.install(node.url, *flags)
        assert game.differences(tree) == []
    assert not any(request.path.startswith("/objects/") for request in nginx.take_log())


def test_preloading_keeps_to_the_cap_and_players_do_not(v1, studio, game, nginx, event):
    started = time.monotonic()
    node = event.node(nginx.url, "--limit", "20000")
    wait_until(lambda: node.status()["traffic"]["uplink_bytes"] > 30_000, "preloading to begin")
    assert node.status()["traffic"]["uplink_bytes"] < 50_000 + 20_000 * (time.monotonic() - started)
    # At the cap, this would take minutes.
    game.install(node.url, "--stall-timeout", "30")
    node.wait_for_complete("1")
    assert time.monotonic() - started < largest_object(studio).stat().st_size / 20_000


def test_with_the_uplink_down_it_serves_whole_installs_after_a_kill(v1, studio, start_faulty, nowhere, event):
    studio.publish_revision("2")
    origin = start_faulty()
    node = event.warm_node(origin.url, version="2")
    node.run("preload", "--version", "1")
    node.wait_for_complete("1")
    node.kill()
    origin.fault = lambda exchange: exchange.answer(503)
    node.start()

    as_source, as_node, older = event.game(), event.game(), event.game()
    as_source.install(node.url)
    assert "out of date" in as_node.install(nowhere, "--node", node.url).stderr
    older.install(node.url, "--version", "1")
    assert as_source.differences() == as_node.differences() == older.differences(v1) == []


@pytest.mark.parametrize("outage", ["failing", "silent"])
def test_an_outage_midway_leaves_the_last_whole_release(outage, v1, studio, faulty, nowhere, event):
    def withhold_content(exchange):
        if exchange.is_content:
            exchange.answer(404)

    def fall_silent(exchange):
        exchange.body = bytes(MIB)
        gate(exchange)

    node = event.warm_node(faulty.url, *EAGER)
    faulty.fault = withhold_content
    for version in range(2, 8):
        studio.publish_revision(str(version))
        wait_until(lambda: node.title()["channels"][0]["version"] == str(version), "the new channel")
    ahead = event.game()
    ahead.install(studio.repository)
    node.kill()
    with Gate(0) as gate:
        faulty.fault = fall_silent if outage == "silent" else lambda exchange: exchange.answer(503)
        node.start()
        newcomer = event.game()
        assert newcomer.install(nowhere, "--node", node.url, *PATIENT).json["version"] == "1"
        assert newcomer.differences(v1) == []
        if outage == "failing":
            assert ahead.run("update", "--source", node.url).json["version"] == "7"
        faulty.fault = no_fault
    node.wait_for_complete("7")
    assert newcomer.run("update", "--source", node.url).json["version"] == "7"


def test_it_never_steps_back_and_takes_no_forgery(v1, shoal, studio, faulty, event, tmp_path):
    old = studio.channel_file.read_bytes()
    studio.publish_revision("2")
    new = studio.channel_file.read_bytes()
    forger = Studio(shoal, tmp_path / "forger")
    for version in "123":
        forger.publish(version)
    node = event.warm_node(faulty.url, *EAGER, version="2")
    for served in (old, forger.channel_file.read_bytes(), b"junk"):
        studio.channel_file.write_bytes(served)
        node.kill()
        faulty.log.clear()
        node.start()
        wait_until(lambda: sum("channels" in exchange.path for exchange in faulty.log) > 3, "some checks")
        assert node.get("/channels/stable.bin") == (200, new)


def test_a_channel_is_followed_once_a_player_asks_for_it(v1, studio, game, nginx, event):
    studio.publish_revision("2", "--channel", "beta")
    node = event.warm_node(nginx.url)
    assert game.install(node.url, "--channel", "beta").json["version"] == "2"
    event.game().install(node.url, "--channel", "gamma", expect=8)
    assert [channel["name"] for channel in node.title()["channels"]] == ["beta", "stable"]


def test_a_bad_or_mistyped_channel_harms_no_other(v1, studio, nginx, event):
    studio.promote("1", "--from", "stable", "--channel", "late")
    (studio.repository / "channels/beta.bin").write_bytes(studio.channel_file.read_bytes()[:-9])
    node = event.warm_node(nginx.url, "--channel", "beta", "--channel", "stable")
    assert [node.get(f"/channels/typo{number}.bin")[0] for number in range(9)] == [404] * 9
    assert node.get("/channels/late.bin")[0] == 200


def test_a_pin_moves_on_only_when_the_new_release_is_whole(v1, studio, faulty, event):
    node = event.warm_node(faulty.url, "--pin", *EAGER)
    before = wait_until(lambda: (disk := node.status()["disk"])["used"] == disk["pinned"] and disk, "the pin")
    with Gate(0) as faulty.fault:
        for path in files_in(studio.build):
            path.write_bytes(noise(MIB // 4, f"new {path.name}"))
        studio.publish("2", "--no-patch")
        faulty.fault.wait_until_reached()
        assert node.status()["disk"]["pinned"] >= before["pinned"] - 4 * KIB
        faulty.fault = no_fault
    wait_until(lambda: node.status()["disk"]["pinned"] < 2 * MIB, "the pin to move")


def test_denials_do_not_make_it_renew_without_end(v1, start_nginx, event, tmp_path):
    origin = start_nginx("location /objects/00/ { return 403; }")
    runs = tmp_path / "runs"
    node = event.warm_node(origin.url, "--auth-command", f"echo >>{runs}; echo 'X-Token: 1'")
    for number in range(20):
        assert node.get(f"/objects/00/{number:064}.bin")[0] == 404
    assert len(runs.read_text()) < 20


def test_headers_need_one_server_to_be_for(shoal, studio, nginx, nowhere, tmp_path):
    flags = ["--trust", studio.public_key, "--cache", tmp_path / "cache", "--listen", "127.0.0.1:0"]
    origins = ["--origin", nowhere, "--origin", nginx.url]
    refusal = shoal.run("node", *flags, *origins, "--header", "X-Token: 1", expect=2)
    assert "SHOAL_URL" in refusal.json["error"]


def test_preloading_goes_on_while_a_client_asks_for_what_does_not_exist(v1, faulty, event):
    def keep_waiting(exchange):
        if exchange.status == 404 and "objects" in exchange.path:
            exchange.answer(200, bytes(MIB))
            gate(exchange)

    node = event.node(faulty.url, "--no-preload", *PATIENT)
    with Gate(0) as gate, node.connect() as client:
        faulty.fault = keep_waiting
        client.request("GET", f"/objects/00/{0:064}.bin")
        gate.wait_until_reached()
        node.run("preload")
        node.wait_for_complete("1")


def test_a_usb_disk_may_come_and_go(v1, shoal, studio, nowhere, event, tmp_path):
    usb, elsewhere = tmp_path / "usb", tmp_path / "in-a-pocket"
    node = event.node(usb, "--origin", nowhere, *EAGER)
    node.wait_for_error("attached")
    for version in "12":
        if version == "2":
            studio.publish_revision("2")
        shoal.run("export", studio.repository, elsewhere)
        elsewhere.rename(usb)
        node.wait_for_complete(version)
        usb.rename(elsewhere)
        game = event.game()
        game.install(node.url)
        assert game.differences() == []
    assert node.status()["traffic"]["uplink_bytes"] == 0


def test_an_old_or_damaged_usb_disk_only_saves_what_it_can(v1, studio, nginx, event, tmp_path):
    usb = shutil.copytree(studio.repository, tmp_path / "usb")
    old_pack = largest_object(studio)
    for path in studio.objects() - {old_pack}:
        (usb / url_of(path).lstrip("/")).write_bytes(b"scratched")
    studio.publish_revision("2")
    node = event.warm_node(nginx.url, "--origin", usb, version="2")
    assert url_of(old_pack) not in [request.path for request in nginx.take_log()]
    assert node.title()["channels"][0]["version"] == "2"


def test_nodes_feed_each_other_from_shoal_serve(v1, shoal, studio, game, event):
    with background(shoal.command("serve", studio.repository, "--listen", "127.0.0.1:0")) as origin:
        first = event.node(origin.stdout.readline().split()[-1], "--no-preload")
        second = event.warm_node(first.url)
    game.install(second.url)
    assert game.differences() == []


def test_each_title_has_its_own_path_whatever_its_name(studio, game, nginx, nowhere, event, tmp_path):
    name = f"../a+b/{HOSTILE}"
    studio.publish("1", "--title", name)
    other = Studio(studio.shoal, tmp_path / "other")
    other.publish("7", "--title", "other")
    trust = title_file(studio)
    settings = tmp_path / "node.toml"
    settings.write_text(f"""cache = "cache"
        [[title]]\nfile = "{trust}"\norigins = ["{nginx.url}"]
        [[title]]\nfile = "{title_file(other)}"\norigins = ["{other.repository}"]""")
    node = event.configured_node(settings)
    node.wait_for_complete("1")
    game.install(nowhere, "--node", node.url, trust=trust)
    assert game.differences() == []
    assert node.get("/titles/other/channels/stable.bin") == (200, other.channel_file.read_bytes())
    assert node.get("/channels/stable.bin")[0] == 404


def test_a_purge_lasts_and_spares_what_another_release_needs(v1, studio, faulty, event):
    node = event.warm_node(faulty.url, *EAGER)
    shared, before = largest_object(studio), studio.objects()
    studio.publish_revision("2")
    own = max(studio.objects() - before, key=lambda path: path.stat().st_size)
    node.wait_for_complete("2")
    node.run("purge", node.title()["name"], "--version", "2")
    node.stop()
    faulty.log.clear()
    node.start()
    wait_until(lambda: sum("channels" in exchange.path for exchange in faulty.log) > 3, "some checks")
    assert node.holds(shared) and not node.holds(own)
    node.run("preload")
    node.wait_until_held(own)


def test_preloading_waits_while_a_player_does(v1, studio, faulty, event):
    pack = largest_object(studio)
    node = event.node(faulty.url, "--no-preload")
    wait_until(lambda: any(it["total_bytes"] for it in node.title()["releases"]), "the release to be listed")
    with Gate(0) as faulty.fault, node.connect() as player:
        player.request("GET", url_of(pack), headers={"Range": "bytes=0-99999"})
        faulty.fault.wait_until_reached()
        node.run("preload")
        # Its own small requests for the channel pass meanwhile.
        assert node.get("/channels/stable.bin")[0] == 200
        assert sum(exchange.is_content for exchange in faulty.log) == 1
    node.wait_for_complete("1")
