"""Programs that run beside a test, and what the machine must allow for some tests."""

import os
import shutil
import socket
import subprocess
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest

from tests.harness.cli import Shoal
from tests.harness.servers import LOOPBACK

HANG_SECONDS = 300


def skip_or_fail(reason):
    """CI must run everything; a developer's machine may lack a permission."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def program(name, package):
    found = shutil.which(name) or shutil.which(name, path="/usr/sbin:/sbin")
    return found or skip_or_fail(f"{name} is missing: install the {package} package")


def launched_by(shoal, *launcher):
    return Shoal(shoal.binary, launcher=launcher, timeout=HANG_SECONDS)


def unprivileged(shoal):
    """Bound by file modes like any user. Root stays the owner, so that it still reaches the test's folder."""
    if os.geteuid() != 0:
        return shoal
    return launched_by(shoal, "setpriv", "--bounding-set=-all", "--inh-caps=-all")


@contextmanager
def background(command):
    """The process, with pipes for text. It is killed on the way out if it still runs."""
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, encoding="utf-8") as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def refusing_connections(url=f"http://{LOOPBACK}:0"):
    """Holds the URL's port without listening, so that no other server can answer there. Gives its URL."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind((LOOPBACK, urlsplit(url).port))
        yield f"http://{LOOPBACK}:{holder.getsockname()[1]}"
