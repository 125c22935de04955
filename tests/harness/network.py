"""Hosts, subnets and a router, in network namespaces that have no way out.

    with Network(scratch) as network:
        near, far = network.host(), network.subnet().host()
        server = far.start(*shoal.command("serve", repository, "--listen", f"{far.address}:80"))
        server.wait_for("listening on")
        near.shoal(shoal).run("install", f"http://{far.address}", ...)

The namespaces have no names, and last as long as their processes. Those form one process group, whose
leader kills it when this process closes its pipe or dies. An ordinary user gets a user namespace as well.
"""

import http.client
import ipaddress
import itertools
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from urllib.parse import urlsplit

from tests.harness.cli import CommandFailed, Shoal
from tests.harness.process import PATIENCE_SECONDS, Process, wait_until

INTERFACE = "eth0"
IS_ROOT = os.geteuid() == 0
SEARCH_PATH = os.pathsep.join([os.environ.get("PATH", os.defpath), "/usr/sbin", "/sbin"])

# A kill that orphans a group with a frozen member brings SIGHUP, which must not end the leader first.
LEADER_SCRIPT = "trap '' HUP; echo ready; read -r _; kill -KILL 0"
ROUTER_SETTINGS = """
cd /proc/sys/net
echo 1 >ipv4/ip_forward
echo 0 >ipv4/ip_unprivileged_port_start
echo 0 >ipv4/icmp_ratelimit
[ ! -d bridge ] || echo 0 | tee bridge/bridge-nf-call-ip*tables
ip link set lo up
"""
# With its own nsswitch.conf, a host cannot ask the machine's resolver through a Unix socket.
HOST_SCRIPT = """
set -e
mount --bind "$1/resolv.conf" /etc/resolv.conf
mount --bind "$1/nsswitch.conf" /etc/nsswitch.conf
cd /proc/sys/net
echo 0 >ipv4/ip_unprivileged_port_start
[ ! -d ipv6 ] || echo 0 >ipv6/conf/default/accept_dad
ip link set lo up
echo ready
exec sleep infinity
"""
SEND_SOCKET = """
import _socket, sys
channel, *kind = map(int, sys.argv[1:])
made = _socket.socket(*kind)
rights = _socket.SOL_SOCKET, _socket.SCM_RIGHTS, made.fileno().to_bytes(4, sys.byteorder)
_socket.socket(fileno=channel).sendmsg([b"."], [rights])
"""


class NetworkUnavailable(OSError):
    """This machine does not let this user make namespaces."""


class Host:
    """A machine. It has its own addresses, ports, resolv.conf and XDG_STATE_HOME, but shares the disk."""

    def __init__(self, network: "Network", holder_id: int, folder: Path, address: str) -> None:
        self.address = address
        self.folder = folder  # Its own scratch space.
        self._network = network
        self._holder_id = holder_id

    @property
    def launcher(self) -> list[str]:
        """The words before a command that make it run here, as this user and in the current folder."""
        as_user = [] if IS_ROOT else ["unshare", f"--map-user={os.geteuid()}", f"--map-group={os.getegid()}"]
        return [*self._as_root(), *as_user]

    def shoal(self, shoal: Shoal) -> Shoal:
        """The same program, for commands that end by themselves."""
        return Shoal(shoal.binary, launcher=self.launcher, timeout=PATIENCE_SECONDS)

    def start(self, *command: str | Path, env: Mapping[str, str] | None = None) -> Process:
        """The program runs until it is stopped or the network closes."""
        variables = ["env", *(f"{name}={value}" for name, value in env.items())] if env else []
        return self._network.spawn([*self.launcher, *variables, *map(str, command)])

    def run(self, *command: str | Path) -> str:
        """Waits for the program and gives its standard output. Raises CommandFailed unless it succeeds."""
        return _output([*self.launcher, *map(str, command)])

    def administer(self, script: str) -> str:
        """Like run, but for a shell script that may use ip, tc, nft and sysctl on this host."""
        return _output([*self._as_root(), "sh", "-ec", script])

    def set_resolv_conf(self, text: str) -> None:
        """Such as "nameserver 10.77.0.2\\nsearch lan\\n". At first, nothing answers its questions."""
        (self.folder / "resolv.conf").write_text(text)

    def socket(self, family: int = socket.AF_INET, kind: int = socket.SOCK_STREAM,
               protocol: int = 0) -> socket.socket:
        """A new socket of this host, for use in this process. The caller closes it."""
        ours, theirs = socket.socketpair()
        with ours, theirs:
            numbers = (str(int(number)) for number in (theirs.fileno(), family, kind, protocol))
            subprocess.run([*self._as_root(), sys.executable, "-ISc", SEND_SOCKET, *numbers],
                           pass_fds=[theirs.fileno()], check=True)
            made = socket.socket(fileno=socket.recv_fds(ours, 1, 1)[1][0])
        made.set_inheritable(False)
        return made

    def request(self, url: str, method: str = "GET", body: bytes | None = None,
                headers: Mapping[str, str] | None = None) -> tuple[int, bytes]:
        """The status and body of one HTTP request from this host. The URL must hold an IPv4 address."""
        parts = urlsplit(url)
        connection = http.client.HTTPConnection(parts.netloc)
        with self.socket() as connection.sock:
            connection.sock.settimeout(PATIENCE_SECONDS)
            connection.sock.connect((connection.host, connection.port))
            connection.request(method, url.partition(parts.netloc)[2] or "/", body, dict(headers or {}))
            response = connection.getresponse()
            return response.status, response.read()

    def listening_ports(self, protocol: str = "tcp") -> set[int]:
        """Over IPv4 and IPv6. For "udp", those of all sockets that are not connected."""
        listening = {"tcp": "0A", "udp": "07"}[protocol]
        tables = (self._proc_net(name) for name in (protocol, f"{protocol}6"))
        rows = (line.split() for table in tables if table.exists() for line in table.read_text().splitlines())
        return {int(row[1].rpartition(":")[2], 16) for row in rows if row[3] == listening}

    def wait_for_port(self, server: Process, port: int, protocol: str = "tcp") -> None:
        server.wait_until(lambda: port in self.listening_ports(protocol), f"port {port} to open")

    def bytes_sent(self) -> int:
        """What has left its interface so far, headers included."""
        return self._counters()[8]

    def bytes_received(self) -> int:
        return self._counters()[0]

    def limit_sending(self, rate: float | None) -> None:
        """Caps the TCP payload of all its connections together, in bytes a second. None lifts the cap."""
        if rate is None:
            self.administer(f"tc qdisc replace dev {INTERFACE} root pfifo limit 100000")
            return
        # The queue never drops. Linux lets each connection hold only a few packets in it, so they take turns,
        # and small packets keep a turn short. A full packet of 1514 bytes carries 1448.
        self.administer(f"""
            ip link set {INTERFACE} gso_max_segs 2
            echo 4096 >/proc/sys/net/ipv4/tcp_limit_output_bytes
            tc qdisc replace dev {INTERFACE} root tbf rate {rate * 1514 / 1448:.0f}bps \\
                burst {max(rate / 100, 4096):.0f} limit 64m""")

    def _counters(self) -> list[int]:
        line = self._proc_net("dev").read_text().partition(f"{INTERFACE}:")[2].partition("\n")[0]
        return [int(word) for word in line.split()]

    def _proc_net(self, name: str) -> Path:
        return Path(f"/proc/{self._holder_id}/net/{name}")

    def _as_root(self) -> list[str]:
        user = [] if IS_ROOT else ["--user", "--preserve-credentials"]
        return ["nsenter", f"--target={self._holder_id}", "--net", "--mount", *user,
                "env", f"--chdir={os.getcwd()}", f"PATH={SEARCH_PATH}", "no_proxy=*",
                f"XDG_STATE_HOME={self.folder / 'state'}"]


class Subnet:
    """A switch. The router has its first address, and forwards everything but multicast and broadcast."""

    def __init__(self, network: "Network", bridge: str, cidr: str) -> None:
        self.cidr = cidr
        self._network = network
        self._bridge = bridge
        block = ipaddress.IPv4Network(cidr)
        self._prefix_length = block.prefixlen
        self._addresses = map(str, block.hosts())
        self.gateway = next(self._addresses)
        # A bridge with no address of its own changes it as hosts join, and cuts the earlier ones off.
        network.router.administer(f"""
            ip link add name {bridge} address 02:00:00:00:00:01 type bridge mcast_snooping 0
            ip address add {self.gateway}/{self._prefix_length} dev {bridge}
            ip link set {bridge} up""")

    def host(self) -> Host:
        folder = self._network.new_path()
        folder.mkdir()
        (folder / "resolv.conf").write_text("nameserver 127.0.0.1\n")
        (folder / "nsswitch.conf").write_text("passwd: files\ngroup: files\nhosts: files dns\n")
        router, port = self._network.router, f"port{folder.name}"
        unshare = ["unshare", "--net", "--mount", "sh", "-c", HOST_SCRIPT, "sh", str(folder)]
        holder = self._network.spawn([*router._as_root(), *unshare])
        holder.wait_for("ready")
        host = Host(self._network, holder.id, folder, next(self._addresses))
        router.administer(f"ip link add name {port} up master {self._bridge} "
                          f"type veth peer name {INTERFACE} netns {holder.id}")
        # CUBIC is what players' systems use, whatever this machine's default is.
        host.administer(f"""
            ip address add {host.address}/{self._prefix_length} broadcast + dev {INTERFACE}
            ip link set {INTERFACE} up
            ip route replace {self.cidr} dev {INTERFACE} congctl cubic
            ip route add default via {self.gateway} congctl cubic""")
        wait_until(lambda: "state UP" in host.administer(f"ip link show {INTERFACE}"), "the link")
        wait_until(lambda: "state UP" in router.administer(f"ip link show {port}"), "the switch's port")
        return host

    def hosts(self, count: int) -> list[Host]:
        return [self.host() for _ in range(count)]

    def limit_inflow(self, rate: float, queue_ms: int) -> None:
        """What the router sends here waits in one queue that drops when full, as in a home's modem."""
        self._network.router.administer(
            f"tc qdisc replace dev {self._bridge} root tbf rate {rate:.0f}bps burst 8k latency {queue_ms}ms"
        )


class Network:
    """Exists while the context is open. Its files go to a new folder in `scratch`. Use it from one thread."""

    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._numbers = itertools.count()
        self._subnet_numbers = itertools.count()
        self._processes: list[Process] = []

    def __enter__(self) -> "Network":
        if shutil.which("ip", path=SEARCH_PATH) is None:
            raise NetworkUnavailable("ip is missing: install the iproute2 package")
        user = [] if IS_ROOT else ["--map-root-user"]
        pipe = subprocess.PIPE
        self._leader = subprocess.Popen(["unshare", "--net", "--mount", *user, "sh", "-c", LEADER_SCRIPT],
                                        stdin=pipe, stdout=pipe, stderr=pipe, text=True, process_group=0)
        assert self._leader.stdout is not None
        if not self._leader.stdout.readline():
            raise NetworkUnavailable(f"cannot make a network namespace: {self._leader.communicate()[1]}")
        self._scratch.mkdir(parents=True, exist_ok=True)
        self._folder = Path(tempfile.mkdtemp(prefix="network-", dir=self._scratch)).resolve()
        self.router = Host(self, self._leader.pid, self._folder, "127.0.0.1")
        self.router.administer(ROUTER_SETTINGS)
        return self

    def __exit__(self, *exception: object) -> None:
        self._leader.communicate()
        for process in self._processes:
            process.kill()
        shutil.rmtree(self._folder)

    @cached_property
    def lan(self) -> Subnet:
        """The subnet of `host` and `hosts`."""
        return self.subnet()

    def host(self) -> Host:
        return self.lan.host()

    def hosts(self, count: int) -> list[Host]:
        return self.lan.hosts(count)

    def subnet(self, cidr: str | None = None) -> Subnet:
        """By default 10.77.N.0/24. Give a range such as 198.51.100.0/24 for hosts that look public."""
        number = next(self._subnet_numbers)
        return Subnet(self, f"switch{number}", cidr or f"10.77.{number}.0/24")

    def new_path(self) -> Path:
        return self._folder / str(next(self._numbers))

    def spawn(self, command: list[str]) -> Process:
        """Starts a process that ends with the network, but is on none of its hosts unless it goes there."""
        self._processes.append(Process(command, self.new_path(), self._leader.pid))
        return self._processes[-1]


def _output(command: list[str]) -> str:
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace",
                          timeout=PATIENCE_SECONDS)
    if done.returncode != 0:
        raise CommandFailed(f"exit code {done.returncode}: {' '.join(command)}\n{done.stdout}{done.stderr}")
    return done.stdout
