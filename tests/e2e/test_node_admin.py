"""The node's settings, its admin API and commands, and its metrics."""

import json
import re
import shutil
import subprocess
import time
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.e2e.support.admin import HOSTILE, AdministeredNode, title_file
from tests.e2e.support.nodes import largest_object, url_of
from tests.e2e.support.processes import program, refusing_connections
from tests.e2e.support.prometheus import prometheus
from tests.e2e.support.roles import Studio
from tests.harness.process import wait_until
from tests.harness.servers import LOOPBACK

SHIPPED = Path(__file__).parents[2] / "clients/node"


@pytest.fixture
def start_node(shoal, tmp_path, cleanup):
    return lambda *flags: cleanup.enter_context(AdministeredNode(shoal, tmp_path / "cache", *flags))


@pytest.fixture
def node(v1, studio, nginx, start_node):
    """It holds version 1."""
    started = start_node("--trust", title_file(studio, nginx.url))
    started.wait_for_complete("1")
    return started


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def test_the_commands_preload_pin_and_purge(v1, studio, game, nginx, start_node):
    studio.publish_revision("2")
    node = start_node("--origin", nginx.url, "--trust", studio.public_key, "--no-preload")
    name = wait_until(lambda: node.title()["releases"] and node.title()["name"], "the title's name")

    node.run("preload")
    node.wait_for_complete("2")
    node.run("pin", name, "--version", "1")
    node.wait_for_complete("1")
    status = node.run("status").json
    assert {it["version"]: it["pinned"] for it in status["titles"][0]["releases"]} == {"1": True, "2": False}
    assert 0 < status["disk"]["pinned"] < status["disk"]["used"]
    node.run("unpin", name)
    wait_until(lambda: node.status()["disk"]["pinned"] == 0, "the pins to go")

    served = game.install(nginx.url, "--node", node.url).json["bytes"]["node"]
    wait_until(lambda: node.status()["traffic"]["lan_bytes"] >= served, "the traffic to be counted")
    assert [client["address"] for client in node.run("status").json["clients"]["latest"]] == [LOOPBACK]
    text = subprocess.check_output([node.shoal.binary, "node", "status", "--node", node.url], text=True)
    assert re.search(r"stable +2 +complete", text)

    assert "did you mean" in node.run("purge", name[:-1], expect=2).json["error"]
    assert node.run("purge", name).json["bytes_freed"] >= served / 2
    assert node.title()["cached_bytes"] < served / 100
    assert node.stop()["ok"]
    assert "no node runs" in node.run("status", expect=4).json["error"]


def test_visitors_share_one_status_a_second(node, studio):
    def hits():
        metric = re.search(r"(?m)^shoal_node_hits_total (\d+)", node.request("/metrics").text)[1]
        return {int(metric), node.visitors_status()["traffic"]["hits"]}

    path, seen, started = url_of(largest_object(studio)), set(), time.monotonic()
    for _ in range(50):
        assert node.request(path, headers={"Range": "bytes=0-0"}, method="HEAD").status < 300
        seen |= hits()
    assert len(seen) <= 3 + 2 * (time.monotonic() - started)
    wait_until(lambda: min(hits()) >= 50, "the next status")


def test_a_change_shows_as_soon_as_it_is_answered(v1, studio, start_node):
    node = start_node()
    name = node.run("add", title_file(studio), "--origin", studio.repository).json["title"]
    assert name in node.request("/.well-known/shoal-node").text.splitlines()
    for action in ("pin", "unpin") * 3:
        node.run(action)
        assert node.visitors_status()["titles"][0]["pinned"] == (action == "pin")
    node.run("remove", name)
    assert node.visitors_status()["titles"] == []


def test_the_help_says_what_an_omitted_version_means(shoal):
    for action, meaning in {"pin": "on offer", "unpin": "all versions", "purge": "all versions"}.items():
        assert meaning in subprocess.check_output([shoal.binary, "node", action, "--help"], text=True)


def test_an_added_title_stays_until_it_is_removed(v1, shoal, studio, game, start_node, tmp_path):
    shoal.run("export", studio.repository, "usb")
    node = start_node()
    assert "bare key" in node.run("add", studio.public_key, "--origin", "usb", expect=2).json["error"]
    node.run("add", title_file(studio), expect=2)
    name = node.run("add", title_file(studio), "--origin", "usb", "--pin").json["title"]
    node.run("add", title_file(studio), "--origin", "usb", expect=2)
    node.wait_for_complete("1")

    node.kill()
    shutil.rmtree(tmp_path / "usb")
    node.start()
    assert (node.title()["name"], node.title()["pinned"]) == (name, True)
    with refusing_connections() as origin:
        game.install(origin, "--node", node.url, trust=title_file(studio))
    assert game.differences() == []

    node.run("remove", name)
    node.kill()
    node.start()
    assert node.status()["titles"] == []


def test_a_damaged_record_of_a_title_does_not_stop_the_node(v1, studio, start_node):
    node = start_node()
    node.run("add", title_file(studio), "--origin", studio.repository)
    node.kill()
    (record,) = (node.cache / "admin/titles").iterdir()
    assert record.stat().st_mode & 0o077 == 0
    record.write_text("{")
    node.start()
    assert node.status()["titles"] == []
    assert record.name in node.log


def test_changes_need_the_token(node, shoal, tmp_path):
    name, token = node.title()["name"], node.token
    purge = json.dumps({"title": name})
    assert (node.cache / "admin/token").stat().st_mode & 0o777 == 0o600
    for headers in ({}, bearer(""), bearer(token[:-1]), bearer(token + "0"), {"Cookie": f"token={token}"}):
        assert node.request("/api/purge", purge, headers).status == 401
    assert node.request(f"/api/purge?token={token}", purge).status == 401
    assert node.request("/api/purge", headers=bearer(token)).status == 404
    (tmp_path / "wrong").write_text("0" * 32)
    shoal.run("node", "purge", name, "--node", node.url, expect=2)
    shoal.run("node", "purge", name, "--node", node.url, "--token-file", "wrong", expect=3)
    assert node.title()["releases"][0]["state"] == "complete"
    assert node.visitors_status()["clients"]["latest"] is None

    assert "restart the node" in node.run("remove", name, expect=2).json["error"]
    node.kill()
    node.start()
    assert node.request("/api/purge", purge, bearer(token)).status == 200
    assert token not in node.log


def test_a_token_may_come_from_a_file(shoal, start_node, tmp_path):
    (tmp_path / "token").write_text("secret")
    flags = ["--cache", "cache", "--listen", f"{LOOPBACK}:0", "--token-file", "token"]
    refused = shoal.run("node", *flags, expect=2)
    assert "secret" not in refused.stdout + refused.stderr
    (tmp_path / "token").write_text("\ufeffa-long-enough-secret-token\r\n")
    node = start_node("--token-file", "token")
    assert node.request("/api/status", headers=bearer("a-long-enough-secret-token")).status == 200
    assert not (node.cache / "admin/token").exists()


def test_other_sites_get_nothing(node):
    purge = json.dumps({"title": node.title()["name"]})
    for headers in ({"Origin": "http://other.example"}, {"Origin": "null"}, {"Sec-Fetch-Site": "cross-site"}):
        assert node.request("/api/purge", purge, {**bearer(node.token), **headers}).status == 403
    preflight = node.request("/api/purge", method="OPTIONS", headers={"Origin": "http://other.example"})
    assert preflight.status >= 400 and preflight.getheader("Access-Control-Allow-Origin") is None
    assert node.title()["releases"][0]["state"] == "complete"

    rebound = {"Host": "other.example", "Origin": "http://other.example"}
    assert node.request("/api/status", headers=rebound).status == 401
    assert node.request("/api/status", headers={**rebound, **bearer(node.token)}).status == 200
    for name in ("shoal-node:7462", "shoal-node.internal", "[::1]:7462"):
        assert node.request("/api/status", headers={"Host": name}).status == 200
    page = node.request("/")
    assert "frame-ancestors 'none'" in page.getheader("Content-Security-Policy")
    assert page.getheader("Set-Cookie") is None
    for path in ("/admin/token", "/admin/../admin/token", "/admin/"):
        assert node.request(path).status == 404


def test_malformed_changes_are_refused(node):
    name = node.title()["name"]
    wrong = [{}, {"title": 7}, {"title": name, "verison": "1"}, {"title": name, "version": None},
             {"title": name, "channel": "../x"}, [name]]
    for body in (*map(json.dumps, wrong), "", "{", "[" * 100_000, b'{"title": "\xff"}'):
        reply = node.request("/api/purge", body, bearer(node.token))
        assert (reply.status, json.loads(reply.text)["exit_code"]) == (400, 2)
    command = json.dumps({"title_file": "", "auth_command": "true"})
    assert "no field 'auth_command'" in node.request("/api/add", command, bearer(node.token)).text
    assert node.title()["releases"][0]["state"] == "complete"


def test_credentials_reach_the_origin_and_nobody_else(v1, studio, start_nginx, start_node):
    nginx = start_nginx('if ($http_x_key != "header-secret") { return 403; }')
    node = start_node()
    node.run("add", title_file(studio), "--origin", f"{nginx.url}?key=query-secret", "--header",
             "X-Key: header-secret")
    node.wait_for_complete("1")
    assert "-secret" not in node.run("status").stdout + node.request("/metrics").text + node.log


def test_only_an_admin_sees_origins_and_errors(v1, studio, start_node):
    with refusing_connections() as origin:
        node = start_node("--trust", title_file(studio), "--origin", f"{origin}/path-secret")
        wait_until(lambda: node.title()["channels"][0]["error"] and node.status()["errors"], "an error")
        for shown in (node.title()["origins"], node.title()["channels"], node.status()["errors"]):
            assert "path-secret" in str(shown)
        assert node.visitors_status()["titles"][0]["channels"][0]["error"]
        assert "path-secret" not in node.request("/api/status").text
        for path in ("/metrics", "/healthz", "/.well-known/shoal-node"):
            reply = node.request(path, headers={"Host": "node.venue.example"})
            assert reply.status == 200 and "path-secret" not in reply.text
    text = subprocess.check_output([node.shoal.binary, "node", "status", "--node", node.url], text=True)
    assert "give --token-file" in text


def test_prometheus_reads_hostile_names_as_they_are(studio, start_node, tmp_path):
    studio.publish(HOSTILE, "--title", HOSTILE)
    node = start_node("--trust", title_file(studio), "--origin", studio.repository)
    node.wait_for_complete(HOSTILE)
    assert node.request("/healthz").text == "ok\n"
    promtool = program("promtool", "prometheus")
    subprocess.run([promtool, "check", "metrics"], input=node.request("/metrics").text, text=True, check=True)

    with prometheus(tmp_path, [urlsplit(node.url).netloc]) as query:
        complete = "shoal_node_release_cached_bytes == shoal_node_release_bytes"
        (series,) = wait_until(lambda: query(complete), "a scrape")
    assert (series["metric"]["title"], series["metric"]["version"]) == (HOSTILE, HOSTILE)
    assert int(series["value"][1]) == node.title()["releases"][0]["total_bytes"]


def test_the_sample_settings_serve_three_titles(shoal, start_node, tmp_path):
    folder = tmp_path / "etc"
    folder.mkdir()
    for name in ("harbour", "arena", "playtest"):
        studio = Studio(shoal, tmp_path / name)
        studio.publish(f"{name}-1", "--title", name, "--channel", "win64" if name == "arena" else "stable")
        shutil.copy(title_file(studio), folder / f"{name}.title")
    # Only the places change, to ones on this machine.
    text = re.sub(r"(?m)^(origins|auth_command) = .*\n", "", (SHIPPED / "node.toml").read_text())
    text = re.sub(r'file = "(\w+)\.title"', r'\g<0>\norigins = "../\1/repository"', text)
    (folder / "node.toml").write_text(text.replace('"/var/lib/shoal-node"', '"../cache"'))

    node = start_node("--config", folder / "node.toml", "--disk-budget", "1GB", "--peers", "off")
    node.wait_for_complete("harbour-1")
    node.wait_for_complete("arena-1")
    status = shoal.run("node", "status", "--config", folder / "node.toml").json
    assert {title["name"]: title["pinned"] for title in status["titles"]} == {
        "harbour": False, "arena": True, "playtest": False}
    assert status["disk"]["budget"] == 10**9


@pytest.mark.parametrize("lines, message", [
    ("disk_bugdet = '1GB'", "line 3: unknown key 'disk_bugdet'; did you mean 'disk_budget'?"),
    ("disk_budget = '500'", "line 3: '500' is only 500 bytes; add a unit"),
    ("uplink_limit = '100Mb'", "line 3: '100Mb' is not a number of bytes"),
    ("discovery = 'no'", "line 3: 'discovery' takes true or false"),
    ("peers = 'on'", "line 3: 'peers' takes \"off\", \"lan\" or"),
    ("check_interval = 0", "line 3: 'check_interval' takes 1 to"),
    ("origins = ['x']", "line 3: 'origins' belongs below a [[title]] line"),
    ("title = 'game.title'", "line 3: 'title' is a section"),
    ("[[titles]]", "line 3: unknown key 'titles'; did you mean 'title'?"),
    ("[[title]]\npin = true", "line 3: this title needs its title file"),
    ("[[title]]\nfile = 'none.title'", "line 4: cannot read the file none.title"),
    ("[[title]]\nfile = 'studio/key.pub'", "line 3: studio/key.pub names no URL"),
    ("[[title]]\norigin = 'x'", "line 4: unknown key 'origin'; did you mean 'origins'?"),
    ("[[title]]\nfile = 'studio/key.pub'\nchannels = ['a/b']", "line 5: 'a/b' cannot be a channel"),
    ("[[title]]\nscrub_rate = '0'", "line 4: 'scrub_rate' belongs above the first [[title]] line"),
])
def test_a_mistake_in_the_settings_gets_its_line(shoal, studio, tmp_path, lines, message):
    (tmp_path / "node.toml").write_text(f"listen = '{LOOPBACK}:0'\ncache = 'cache'\n{lines}\n")
    assert f"node.toml: {message}" in shoal.run("node", "--config", "node.toml", expect=2).json["error"]
    assert not (tmp_path / "cache").exists()


def test_mistakes_on_the_command_line_name_the_next_step(shoal):
    assert "did you mean 'node status'?" in shoal.run("node", "stauts", expect=2).json["error"]
    assert "--cache" in shoal.run("node", "--listen", f"{LOOPBACK}:0", expect=2).json["error"]
    flags = ["--cache", "cache", "--listen", f"{LOOPBACK}:0", "--origin", "repository"]
    assert "--trust" in shoal.run("node", *flags, expect=2).json["error"]
    assert "after the action" in shoal.run("node", "--channel", "beta", "purge", "x", expect=2).json["error"]
    with refusing_connections() as url:
        assert "check that it runs" in shoal.run("node", "status", "--node", url, expect=4).json["error"]


def test_systemd_accepts_the_unit_and_finds_it_hardened(shoal, tmp_path):
    analyze = program("systemd-analyze", "systemd")
    unit = tmp_path / "shoal-node.service"
    unit.write_text((SHIPPED / unit.name).read_text().replace("=shoal node", f'="{shoal.binary}" node'))
    verdict = subprocess.run([analyze, "verify", unit], capture_output=True, text=True, check=True)
    assert unit.name not in verdict.stderr
    subprocess.run([analyze, "security", "--offline=true", "--threshold=20", unit], capture_output=True,
                   check=True)
