"""SeaweedFS, a real S3 server, on loopback. micromamba installs it from conda-forge into the user's cache."""

import fcntl
import json
import os
import shutil
import subprocess
import time
from collections.abc import Iterable
from pathlib import Path

from tests.harness.process import wait_until
from tests.harness.servers import LOOPBACK, free_ports

VERSION = "4.18"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").resolve() / "shoal"
ACCESS_KEY = "studio"
SECRET_KEY = "not/a+real=secret"
REGION = "us-east-1"
PUBLIC_BUCKET = "public"  # Anyone may read it, as through a CDN.
PRIVATE_BUCKET = "private"
IDENTITIES = [
    {
        "name": "studio",
        "credentials": [{"accessKey": ACCESS_KEY, "secretKey": SECRET_KEY}],
        "actions": ["Admin", "Read", "List", "Write"],
    },
    {"name": "anonymous", "actions": [f"Read:{PUBLIC_BUCKET}"]},
]
SERVICES = ("master", "volume", "filer", "s3")


class SeaweedUnavailable(OSError):
    """It is not installed, and this machine cannot install it."""


def install() -> Path:
    """The program. It is downloaded once."""
    prefix = CACHE / f"seaweedfs-{VERSION}"
    done = prefix / "installed"
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / "seaweedfs.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not done.exists():
            if shutil.which("micromamba") is None:
                raise SeaweedUnavailable("micromamba is missing, which installs SeaweedFS for the S3 tests")
            shutil.rmtree(prefix, ignore_errors=True)
            create = ["micromamba", "create", "--quiet", "--yes", "--prefix", str(prefix)]
            subprocess.run([*create, "--override-channels", "-c", "conda-forge", f"seaweedfs={VERSION}"],
                           stdout=subprocess.DEVNULL, check=True)
            done.touch()
    return prefix / "bin/weed"


class Seaweed:
    """Serves two buckets while the context is open. Its files go to `home`, which it makes and removes."""

    def __init__(self, home: Path) -> None:
        self._program = install()
        self._home = home
        self._ports = free_ports(2 * len(SERVICES))
        self.port = self._ports[2 * SERVICES.index("s3")]
        self.url = f"http://{LOOPBACK}:{self.port}"
        self.environment = {
            "AWS_ENDPOINT_URL_S3": self.url,
            "AWS_ACCESS_KEY_ID": ACCESS_KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
            "AWS_REGION": REGION,
            "AWS_SESSION_TOKEN": "",
        }

    def __enter__(self) -> "Seaweed":
        self._home.mkdir()
        (self._home / "s3.json").write_text(json.dumps({"identities": IDENTITIES}))
        ports = (f"-{service}.port{kind}" for service in SERVICES for kind in ("", ".grpc"))
        command = [
            str(self._program), "server", f"-ip={LOOPBACK}", f"-ip.bind={LOOPBACK}", "-dir=.",
            *(f"{flag}={port}" for flag, port in zip(ports, self._ports)),
            "-master.telemetry=false", "-master.volumeSizeLimitMB=4096", "-master.peers=none",
            "-volume.max=40", "-volume.minFreeSpace=0", "-filer", "-filer.localSocket=filer.sock",
            "-s3", "-s3.config=s3.json", "-s3.localSocket=s3.sock", "-s3.port.iceberg=0",
        ]
        with (self._home / "log").open("wb") as log:
            # With no settings or keys of the user's.
            self._process = subprocess.Popen(command, cwd=self._home, env={"HOME": str(self._home)},
                                             stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        try:
            for path in (PUBLIC_BUCKET, PRIVATE_BUCKET, f"{PUBLIC_BUCKET}/ready", f"{PRIVATE_BUCKET}/ready"):
                wait_until(lambda: self._is_made(path), f"SeaweedFS to take {path}")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        self._process.kill()
        self._process.wait()
        shutil.rmtree(self._home)
        for service, port in zip(SERVICES, self._ports[1::2]):
            Path(f"/tmp/seaweedfs-{service}-grpc-{port}.sock").unlink(missing_ok=True)

    def curl(self, *arguments: str) -> list[str]:
        """A command that signs its requests, and does not hash what it sends."""
        return ["curl", "--disable", "--silent", "--no-progress-meter", "--fail", "--noproxy", "*",
                "--aws-sigv4", f"aws:amz:{REGION}:s3", "--user", f"{ACCESS_KEY}:{SECRET_KEY}",
                "--header", "x-amz-content-sha256: UNSIGNED-PAYLOAD", *arguments]

    def upload(self, folder: Path, files: Iterable[Path], place: str) -> list[str]:
        """A command that copies files from below `folder` to `place`, which is bucket/prefix, 8 at a time."""
        pairs = (("-T", str(file), f"{self.url}/{place}/{file.relative_to(folder)}") for file in files)
        return self.curl("--parallel", "--parallel-immediate", "--parallel-max", "8",
                         *(word for pair in pairs for word in pair))

    def _is_made(self, path: str) -> bool:
        if self._process.poll() is not None:
            raise RuntimeError(f"SeaweedFS ended: {(self._home / 'log').read_text(errors='replace')[-4000:]}")
        body = ["--data", "ready"] if "/" in path else []
        command = self.curl("--request", "PUT", *body, f"{self.url}/{path}")
        time.sleep(0.1)
        return subprocess.run(command, capture_output=True).returncode == 0
