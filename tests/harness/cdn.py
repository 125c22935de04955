"""An origin on a host of a test network, behind a link of limited rate."""

from pathlib import Path

from tests.harness.network import Host
from tests.harness.nginx import Request, RequestLog, configure, delay_config

PORT = 80
CONTROL_PORT = 81


class Cdn:
    """Stock nginx that serves `root` at `url` until the network closes. It needs `host` for itself.

    `rate` caps all connections together, in body bytes a second, and `delay_ms` holds up each request.
    """

    def __init__(self, host: Host, root: Path, rate: float | None = None, delay_ms: int = 0) -> None:
        self.host = host
        self.url = f"http://{host.address}"
        home = host.folder / "nginx"
        home.mkdir()
        self._command = configure(home, root, str(PORT), str(CONTROL_PORT), delay_config(delay_ms))
        self._log = RequestLog(home)
        if rate is not None:
            self.limit(rate)
        self.start()

    def start(self) -> None:
        self._process = self.host.start(*self._command)
        self.host.wait_for_port(self._process, PORT)

    def stop(self) -> None:
        """Connections are refused until `start`."""
        self._process.stop()

    def limit(self, rate: float | None) -> None:
        """Takes effect at once, on running downloads too."""
        # nginx logs what the kernel took from it. If that is little more than what left, the log is right
        # about a request that its client gave up.
        self.host.administer("echo 16384 >/proc/sys/net/ipv4/tcp_notsent_lowat")
        self.host.limit_sending(rate)

    def take_log(self) -> list[Request]:
        """The requests that ended since the last call. For a live figure, see `host.bytes_sent`."""
        if self._process.running:
            self.host.request(f"http://127.0.0.1:{CONTROL_PORT}")
        return self._log.take()

    def take_bytes(self) -> int:
        """The body bytes of take_log."""
        return sum(request.body_bytes for request in self.take_log())
