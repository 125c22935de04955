"""Players on a test network, and a title behind a slow uplink."""

import re
import subprocess

from tests.e2e.support.files import MIB, noise, write
from tests.e2e.support.processes import program
from tests.harness.player import Player, seeding_port
from tests.harness.trees import differences
from tests.harness.wire import Connection

LAN = ("--peers", "lan")
INTERNET = ("--peers", "internet")
STAY = ("--linger", "600")
LEAVE = ("--linger", "0")

# A client takes from the origin what peers do not bring sooner. At this rate, the origin needs so many
# seconds for half of the title that the peers win on a busy machine too.
SLOW = MIB
# The title takes half a second: long enough to meet the peers that a test says are never met.
BRISK = 25 * MIB


def from_peers(client):
    return client.result()["bytes"]["peers"]


def from_origin(client):
    return client.result()["bytes"]["origin"]


def uploaded(seeder):
    """Stops it."""
    assert seeder.stop() == 0
    return seeder.result()["bytes"]["uploaded"]


def peers_met(client):
    return set(re.findall(r"peer connected address=([\d.]+)", client.stderr))


def wait_to_meet(client, player):
    client.wait_until(lambda: player.address in peers_met(client), f"a connection with {player.address}")


def wait_to_share(seeder, version):
    """Gives how many pieces it has at first, and how many there are."""
    return tuple(map(int, seeder.wait_for_log(rf"sharing version={version} pieces=(\d+)/(\d+)").groups()))


def start_aria2(host, torrent, folder, tracker, *flags):
    (host.folder / "title.torrent").write_bytes(torrent)
    return host.start(
        program("aria2c", "aria2"), "--no-conf", "--enable-dht=false", "--file-allocation=none",
        f"--dir={folder}", f"--bt-tracker={tracker.url()}", *flags, host.folder / "title.torrent",
    )


def watch_for_strays(host, *expected, allowing_multicast=False):
    """Gives a function that counts what `host` sends from now on to any but the `expected` hosts."""
    addresses = ", ".join(other.address for other in expected)
    multicast = "ip daddr 224.0.0.0/4 accept; ip6 daddr ff00::/8 accept" if allowing_multicast else ""
    host.administer(f"""nft -f - <<END
        table inet strays {{
            chain output {{
                type filter hook output priority 0
                oifname lo accept
                ip daddr {{ {addresses} }} accept
                {multicast}
                meta l4proto {{ tcp, udp, igmp }} counter
            }}
        }}\nEND""")
    return lambda: int(re.search(r"packets (\d+)", host.administer("nft list table inet strays"))[1])


class Room:
    """Version 1 is published. `size` is what installing it downloads."""

    def __init__(self, network, cdn, studio):
        self.network = network
        self.cdn = cdn
        self.studio = studio
        self.shoal = studio.shoal
        write(studio.build / "data/maps.pak", noise(8 * MIB, "maps"))
        self.size = studio.publish("1", "--effort", "fast").json["install_bytes"]
        cdn.limit(SLOW)

    def player(self, subnet=None, host=None):
        """With nothing installed, on a new host unless one is given."""
        host = host or (subnet or self.network).host()
        return Player(host, self.shoal, self.cdn.url, self.studio.public_key, self.network.new_path())

    def owner(self, subnet=None):
        """A player who installed the newest release without peers. The origin forgets what it sent."""
        return self.prepare(self.player(subnet))

    def prepare(self, player):
        self.cdn.limit(None)
        assert player.install().wait() == 0
        self.cdn.limit(SLOW)
        self.cdn.take_log()
        return player

    def is_exact(self, player, tree=None):
        return differences(player.folder, tree or self.studio.build) == []

    def assert_served_by_peers(self, player, client, size=None):
        """`client` is the player's install or update, which needs `size` bytes."""
        size = size or self.size
        assert from_peers(client) > size / 2 > from_origin(client)
        assert differences(player.folder, self.studio.build) == []

    def assert_served_by_origin(self, player, *flags):
        """Installs, and gives the process."""
        self.cdn.limit(BRISK)
        client = player.install(*flags)
        assert from_peers(client) == 0
        assert differences(player.folder, self.studio.build) == []
        self.cdn.limit(SLOW)
        return client

    def prober(self, owner, seeder):
        """Gives a function that tells which pieces of version 1 the seeder offers a neighbour, if any."""
        swarm = (self.network.host(), owner.address, seeding_port(seeder), self.info_hash())
        _, total = wait_to_share(seeder, "1")

        def offered():
            try:
                with Connection(*swarm) as peer:
                    return peer.offered(total)
            except ConnectionError:
                return set()

        return offered

    def set_channel(self, *flags):
        self.shoal.run("channel", self.studio.repository, "--key", self.studio.key, *flags)

    def info_hash(self, version="1"):
        return self.shoal.run("torrent", self.studio.repository, version).json["info_hash"]

    def torrent(self, version="1"):
        return subprocess.check_output([self.shoal.binary, "torrent", self.studio.repository, version])
