"""The two LAN caches that are compared: Shoal's node, and nginx as lancache runs it."""

from dataclasses import dataclass
from pathlib import Path

from tests.bench.venue import Venue
from tests.harness.nginx import configure, quoted
from tests.harness.process import Process

PORT = 8080

LANCACHE_HTTP = """
proxy_cache_path {folder} levels=2:2 keys_zone=games:64m inactive=30d use_temp_path=off;
keepalive_requests 1000000;
tcp_nopush on;
"""
LANCACHE_SERVER = """
access_log off;
location / {{
    slice 1m;
    proxy_cache games;
    proxy_cache_key $uri$slice_range;
    proxy_cache_valid 200 206 30d;
    proxy_cache_lock on;
    proxy_cache_lock_age 2m;
    proxy_cache_lock_timeout 1h;
    proxy_http_version 1.1;
    proxy_set_header Range $slice_range;
    proxy_pass {origin};
}}
"""


@dataclass(frozen=True)
class Cache:
    url: str
    process: Process


def start_node(event: Venue, folder: Path) -> Cache:
    """It fetches content only when a client asks for it."""
    host = event.network.host()
    process = host.start(*event.work.program.command(
        "node", "--origin", event.cdn.url, "--trust", event.work.public_key, "--cache", folder,
        "--listen", f"{host.address}:{PORT}", "--no-preload",
    ))
    return Cache(process.wait_for(r"listening on (\S+)")[1], process)


def start_lancache(event: Venue, folder: Path) -> Cache:
    """With a worker for each core. Unlike lancache, it logs nothing and keeps connections for good."""
    host = event.network.host()
    folder.mkdir()
    process = host.start(*configure(
        folder, folder, str(PORT), str(PORT + 1), LANCACHE_SERVER.format(origin=event.cdn.url),
        LANCACHE_HTTP.format(folder=quoted(folder / "slices")), workers="auto",
    ))
    host.wait_for_port(process, PORT)
    return Cache(f"http://{host.address}:{PORT}", process)
