"""Trackers on hosts of a test network."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import quote_from_bytes

from tests.harness.cli import Shoal
from tests.harness.network import Host
from tests.harness.process import Process

PORT = 6969


@dataclass(frozen=True)
class Tracker:
    host: Host
    process: Process

    def url(self, scheme: str = "http") -> str:
        return f"{scheme}://{self.host.address}:{PORT}/announce"

    def wait_for_peers(self, info_hash: str, count: int = 1) -> None:
        query = f"info_hash={quote_from_bytes(bytes.fromhex(info_hash))}"
        scrape = f"http://{self.host.address}:{PORT}/scrape?{query}"

        def known() -> int:
            return sum(map(int, re.findall(rb"completei(\d+)e", self.host.request(scrape)[1])))

        self.process.wait_until(lambda: known() >= count, f"{count} peers to announce")


def shoal_tracker(host: Host, shoal: Shoal, *flags: str) -> Tracker:
    process = host.start(*shoal.command("tracker", "--listen", f"{host.address}:{PORT}", *flags))
    process.wait_for("listening on")
    return Tracker(host, process)


def opentracker(host: Host, info_hashes: Sequence[str]) -> Tracker:
    """Debian's build tracks only the torrents that it is given."""
    home = host.folder / "opentracker"
    home.mkdir()
    (home / "allowed").write_text("".join(f"{info_hash}\n" for info_hash in info_hashes))
    # Started by root, it reads the list as nobody.
    home.chmod(0o755)
    (home / "allowed").chmod(0o644)
    # Its fastest set-up. The workers serve only the ports that are named after this file.
    (home / "config").write_text(f"listen.udp.workers {len(os.sched_getaffinity(0))}\n")
    process = host.start("opentracker", "-f", home / "config", "-i", host.address, "-p", str(PORT),
                         "-P", str(PORT), "-d", home, "-w", "allowed")
    host.wait_for_port(process, PORT, "udp")
    return Tracker(host, process)
