"""The tracker, with other people's clients and Prometheus."""

import json
import re
import socket
import struct
import subprocess
import sys
from pathlib import Path
from urllib.parse import quote, quote_from_bytes

import libtorrent
import pytest

from tests.e2e.support.files import MIB, noise, write
from tests.e2e.support.processes import HANG_SECONDS, program
from tests.harness.network import INTERFACE
from tests.harness.servers import LOOPBACK

STOCK_PEER = Path(__file__).parent / "support/stock_peer.py"
CONNECT = struct.pack(">QI4s", 0x41727101980, 0, b"tran")
CONTENT = noise(MIB, "content")


class Tracker:
    def __init__(self, host, shoal, *flags, listen="[::]:0"):
        self.host = host
        self.process = host.start(*shoal.command("tracker", "--listen", listen, *flags))
        self.port = int(self.process.wait_for(r"^listening on http://.*:(\d+)$")[1])
        self.url = f"http://{host.address}:{self.port}"

    def announce(self, info_hash, port=1):
        query = f"info_hash={quote_from_bytes(info_hash)}&port={port}&left=1"
        return libtorrent.bdecode(self.host.request(f"{self.url}/announce?{query}")[1])

    def allows(self, info_hash):
        return b"failure reason" not in self.announce(info_hash)

    def metric(self, name):
        page = self.host.request(f"{self.url}/metrics")[1].decode()
        return int(re.search(rf"^shoal_tracker_{re.escape(name)} (\d+)$", page, re.MULTILINE)[1])

    def wait_for(self, name, value):
        self.process.wait_until(lambda: self.metric(name) == value, f"{name} to be {value}")


@pytest.fixture
def torrent(tmp_path):
    """A .torrent file, whose content is in seed/."""
    write(tmp_path / "seed/content", CONTENT)
    files = libtorrent.file_storage()
    files.add_file("content", len(CONTENT))
    maker = libtorrent.create_torrent(files, flags=libtorrent.create_torrent.v1_only)
    libtorrent.set_piece_hashes(maker, str(tmp_path / "seed"))
    write(tmp_path / "content.torrent", libtorrent.bencode(maker.generate()))
    return tmp_path / "content.torrent"


def add_ipv6(host):
    address = f"2001:db8::{host.address.rpartition('.')[2]}"
    host.administer(f"ip address add {address}/64 dev {INTERFACE}; ip -6 route add default dev {INTERFACE}")
    return f"[{address}]"


def info_hash(studio, version):
    return bytes.fromhex(studio.shoal.run("torrent", studio.repository, version).json["info_hash"])


@pytest.mark.parametrize("scheme", ["http", "udp"])
@pytest.mark.parametrize("family", [4, 6])
def test_libtorrent_clients_meet(scheme, family, internet, shoal, torrent, tmp_path):
    hosts = internet.hosts(3)
    addresses = [host.address if family == 4 else add_ipv6(host) for host in hosts]
    tracker = Tracker(hosts[0], shoal)
    url = f"{scheme}://{addresses[0]}:{tracker.port}/announce"

    def start(index, folder):
        listen = f"{addresses[index]}:6881"
        return hosts[index].start(sys.executable, STOCK_PEER, torrent, tmp_path / folder, listen, url)

    start(1, "seed").wait_for("^scraped 1 0")
    start(2, "copy").wait_for("^complete")
    tracker.wait_for("downloads_total", 1)
    assert tracker.metric("seeds") == tracker.metric("peers") == 2
    assert tracker.metric(f'requests_total{{protocol="{scheme}",action="announce"}}') >= 3


def test_aria2_clients_meet_and_leave(internet, shoal, torrent, tmp_path):
    tracker = Tracker(internet.host(), shoal, listen="0.0.0.0:0")

    def start(folder, *flags):
        return internet.host().start(
            program("aria2c", "aria2"), "--no-conf", "--enable-dht=false", "--enable-dht6=false",
            "--bt-enable-lpd=false", "--enable-peer-exchange=false", f"--bt-tracker={tracker.url}/announce",
            f"--dir={tmp_path / folder}", *flags, torrent)

    start("seed", "--check-integrity", "--seed-ratio=0.0")
    tracker.wait_for("seeds", 1)
    assert start("copy", "--seed-time=0").wait() == 0
    assert (tmp_path / "copy/content").read_bytes() == CONTENT
    tracker.wait_for("peers", 1)


@pytest.mark.parametrize("listen", ["0.0.0.0:0", "[::]:0"])
def test_a_udp_reply_comes_from_the_address_that_was_asked(listen, network, shoal):
    tracker = Tracker(network.host(), shoal, listen=listen)
    with tracker.host.socket(kind=socket.SOCK_DGRAM) as client:
        client.settimeout(HANG_SECONDS)
        client.bind((LOOPBACK, 0))
        for address in ("127.0.0.2", "127.0.0.3"):
            for packet in (b"", bytes(5000), CONNECT):
                client.sendto(packet, (address, tracker.port))
            reply, sender = client.recvfrom(100)
            assert (len(reply), reply[4:8], sender) == (16, b"tran", (address, tracker.port))


def test_the_allow_list_follows_publishes_and_outlives_its_repository(studio, v1, network, shoal):
    tracker = Tracker(network.host(), shoal, "--allow", studio.repository)
    first = info_hash(studio, "1")
    assert tracker.allows(first)
    assert not tracker.allows(b"a" * 20)

    studio.publish_revision("2")
    second = info_hash(studio, "2")
    tracker.process.wait_until(lambda: tracker.allows(second), "the new release")

    studio.repository.rename(studio.home / "moved")
    tracker.process.wait_for_log("keeping the last list")
    assert tracker.allows(first) and tracker.allows(second)
    assert not tracker.allows(b"a" * 20)


def test_limits_apply_and_silent_peers_expire(network, shoal):
    tracker = Tracker(network.host(), shoal, "--address-peers", "2")
    assert [tracker.announce(b"a" * 20, port)[b"incomplete"] for port in (1, 2, 3)] == [1, 2, 2]
    tracker = Tracker(tracker.host, shoal, "--interval", "1")
    assert tracker.announce(b"a" * 20)[b"interval"] == 1
    tracker.wait_for("expired_peers_total", 1)
    assert tracker.metric("swarms") == 0


def test_it_restarts_empty_on_the_same_port(network, shoal):
    tracker = Tracker(network.host(), shoal)
    tracker.announce(b"a" * 20)
    assert tracker.process.stop() == 0
    tracker = Tracker(tracker.host, shoal, listen=f"[::]:{tracker.port}")
    assert tracker.host.request(f"{tracker.url}/healthz") == (200, b"ok\n")
    assert tracker.host.request(f"{tracker.url}/nothing")[0] == 404
    assert tracker.announce(b"a" * 20, port=2)[b"peers"] == b""


def test_it_refuses_a_taken_port_and_a_missing_repository(shoal, tmp_path):
    with socket.socket(type=socket.SOCK_DGRAM) as holder:
        holder.bind((LOOPBACK, 0))
        taken = f"{LOOPBACK}:{holder.getsockname()[1]}"
        assert "cannot listen" in shoal.run("tracker", "--listen", taken, expect=2).stderr
    result = shoal.run("tracker", "--listen", f"{LOOPBACK}:0", "--allow", tmp_path / "absent", expect=2)
    assert "absent" in result.stderr and "listening" not in result.stdout


def test_prometheus_scrapes_it(network, shoal, tmp_path):
    tracker = Tracker(network.host(), shoal)
    tracker.announce(b'"} 1\n' * 4)
    page = tracker.host.request(f"{tracker.url}/metrics")[1]
    subprocess.run([program("promtool", "prometheus"), "check", "metrics"], input=page, check=True)

    targets = [{"targets": [tracker.url.removeprefix("http://")]}]
    job = {"job_name": "tracker", "scrape_interval": "1s", "static_configs": targets}
    (tmp_path / "prometheus.yml").write_text(json.dumps({"scrape_configs": [job]}))
    prometheus = tracker.host.start(program("prometheus", "prometheus"), "--config.file=prometheus.yml",
                                    "--storage.tsdb.path=data", f"--web.listen-address={LOOPBACK}:9090")
    tracker.host.wait_for_port(prometheus, 9090)
    query = f"http://{LOOPBACK}:9090/api/v1/query?query={quote('shoal_tracker_peers == 1')}"
    prometheus.wait_until(lambda: b'"job":"tracker"' in tracker.host.request(query)[1], "a scrape")
