"""Stock nginx on loopback, with a log that tells what a client really downloaded."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from tests.harness.servers import LOOPBACK, free_ports, stop, wait_until_listening

# One worker keeps the log in order, which take_log relies on.
CONFIG = """
daemon off;
{user}
worker_processes 1;
pid nginx.pid;
events {{ worker_connections 1024; }}
http {{
    sendfile on;
    default_type application/octet-stream;
    log_format requests escape=json
        '{{"path":"$request_uri","status":"$status","body_bytes":$body_bytes_sent}}';
    access_log access.log requests;
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    uwsgi_temp_path uwsgi;
    scgi_temp_path scgi;
    {http_config}
    server {{
        listen {control_address};
        access_log off;
        return 204;
    }}
    server {{
        listen {listen};
        root {root};
        {extra_config}
    }}
}}
"""


@dataclass(frozen=True)
class Request:
    path: str  # As the client sent it, query included.
    status: int
    body_bytes: int


def quoted(path: Path) -> str:
    """`path` as one word of an nginx configuration."""
    return '"' + str(path.resolve()).replace("\\", "\\\\").replace('"', '\\"') + '"'


class Nginx:
    """Serves `root` at `url` while the context is open. Its own files go to a new folder in `scratch`.

    `extra_config` goes into the server block and `http_config` into the http block. With `tls`, it speaks
    HTTPS, and `extra_config` must name the certificate.
    """

    def __init__(
        self, root: Path, scratch: Path, extra_config: str = "", *, http_config: str = "", tls: bool = False
    ) -> None:
        self._scratch = scratch
        self._port, self._control_port = free_ports(2)
        self._log_offset = 0
        self.url = f"{'https' if tls else 'http'}://{LOOPBACK}:{self._port}"
        self._config = CONFIG.format(
            # Root's workers would otherwise run as nobody, who cannot read private temporary folders.
            user="user root;" if os.geteuid() == 0 else "",
            http_config=http_config,
            control_address=f"{LOOPBACK}:{self._control_port}",
            listen=f"{LOOPBACK}:{self._port}{' ssl' if tls else ''}",
            root=quoted(root),
            extra_config=extra_config,
        )

    def __enter__(self) -> "Nginx":
        program = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
        if program is None:
            raise FileNotFoundError("nginx is missing: install the nginx-light package")
        self._scratch.mkdir(parents=True, exist_ok=True)
        self._home = Path(tempfile.mkdtemp(prefix="nginx-", dir=self._scratch)).resolve()
        (self._home / "nginx.conf").write_text(self._config, encoding="utf-8")
        errors = self._home / "error.log"
        self._process = subprocess.Popen(
            [program, "-p", self._home, "-c", "nginx.conf", "-e", errors], stdin=subprocess.DEVNULL
        )
        if not wait_until_listening(self._process, self._port):
            raise RuntimeError(f"nginx did not start: {errors.read_text()}")
        return self

    def __exit__(self, *exception: object) -> None:
        stop(self._process)
        shutil.rmtree(self._home)

    def take_log(self) -> list[Request]:
        """The requests that ended since the last call."""
        self._wait_for_worker()
        with (self._home / "access.log").open("rb") as log:
            log.seek(self._log_offset)
            lines = [line for line in log if line.endswith(b"\n")]
        self._log_offset += sum(map(len, lines))
        entries = (json.loads(line.decode(errors="replace")) for line in lines)
        return [Request(entry["path"], int(entry["status"]), entry["body_bytes"]) for entry in entries]

    def _wait_for_worker(self) -> None:
        """nginx logs a request after its last byte. Once it answers a later one, that line is written."""
        with socket.create_connection((LOOPBACK, self._control_port)) as connection:
            connection.sendall(b"GET / HTTP/1.0\r\n\r\n")
            connection.recv(1)
