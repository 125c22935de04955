"""Stock nginx, with a log that tells what a client really downloaded."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from tests.harness.servers import LOOPBACK, free_ports, stop, wait_until_listening

CONFIG = """
daemon off;
{user}
worker_processes {workers};
worker_rlimit_nofile 4096;
pid nginx.pid;
events {{ worker_connections 4096; }}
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

# nginx holds a request without a password on a timer, and then serves it after all, ranges included.
DELAY_CONFIG = """
location / {{
    auth_basic delay;
    auth_basic_user_file /dev/null;
    auth_delay {milliseconds}ms;
    error_page 401 = @files;
}}
location @files {{ }}
"""


@dataclass(frozen=True)
class Request:
    path: str  # As the client sent it, query included.
    status: int
    body_bytes: int


def quoted(path: Path) -> str:
    """`path` as one word of an nginx configuration."""
    return '"' + str(path.resolve()).replace("\\", "\\\\").replace('"', '\\"') + '"'


def delay_config(milliseconds: int) -> str:
    """For a server block: holds up each request."""
    return DELAY_CONFIG.format(milliseconds=milliseconds) if milliseconds else ""


def configure(
    home: Path, root: Path, listen: str, control_address: str, extra_config: str = "", http_config: str = "",
    workers: str = "1",
) -> list[str]:
    """Writes a configuration into the folder `home`, and gives the command that runs it."""
    program = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    if program is None:
        raise FileNotFoundError("nginx is missing: install the nginx-light package")
    config = CONFIG.format(
        # Root's workers would otherwise run as nobody, who cannot read private temporary folders.
        user="user root;" if os.geteuid() == 0 else "",
        workers=workers,
        http_config=http_config,
        control_address=control_address,
        listen=listen,
        root=quoted(root),
        extra_config=extra_config,
    )
    (home / "nginx.conf").write_text(config, encoding="utf-8")
    return [program, "-p", str(home), "-c", "nginx.conf", "-e", str(home / "error.log")]


class RequestLog:
    """nginx logs a request after its last byte. Once a sole worker answers a later one, the line is there."""

    def __init__(self, home: Path) -> None:
        self._path = home / "access.log"
        self._offset = 0

    def take(self) -> list[Request]:
        """The lines since the last call."""
        with self._path.open("rb") as log:
            log.seek(self._offset)
            lines = [line for line in log if line.endswith(b"\n")]
        self._offset += sum(map(len, lines))
        entries = (json.loads(line.decode(errors="replace")) for line in lines)
        return [Request(entry["path"], int(entry["status"]), entry["body_bytes"]) for entry in entries]


class Nginx:
    """Serves `root` on loopback while the context is open. Its own files go to a new folder in `scratch`.

    `extra_config` goes into the server block and `http_config` into the http block. With `tls`, it speaks
    HTTPS, and `extra_config` must name the certificate.
    """

    def __init__(
        self, root: Path, scratch: Path, extra_config: str = "", *, http_config: str = "", tls: bool = False
    ) -> None:
        self._scratch = scratch
        self._port, self._control_port = free_ports(2)
        self.url = f"{'https' if tls else 'http'}://{LOOPBACK}:{self._port}"
        listen = f"{LOOPBACK}:{self._port}{' ssl' if tls else ''}"
        self._settings = (root, listen, f"{LOOPBACK}:{self._control_port}", extra_config, http_config)

    def __enter__(self) -> "Nginx":
        self._scratch.mkdir(parents=True, exist_ok=True)
        self._home = Path(tempfile.mkdtemp(prefix="nginx-", dir=self._scratch)).resolve()
        self._log = RequestLog(self._home)
        self._process = subprocess.Popen(configure(self._home, *self._settings), stdin=subprocess.DEVNULL)
        if not wait_until_listening(self._process, self._port):
            raise RuntimeError(f"nginx did not start: {(self._home / 'error.log').read_text()}")
        return self

    def __exit__(self, *exception: object) -> None:
        stop(self._process)
        shutil.rmtree(self._home)

    def take_log(self) -> list[Request]:
        """The requests that ended since the last call."""
        with socket.create_connection((LOOPBACK, self._control_port)) as connection:
            connection.sendall(b"GET / HTTP/1.0\r\n\r\n")
            connection.recv(1)
        return self._log.take()
