"""Starting and stopping server programs on loopback."""

import socket
import subprocess
import time

LOOPBACK = "127.0.0.1"
START_TIMEOUT_SECONDS = 20


def free_ports(count: int) -> list[int]:
    """Distinct loopback ports that were free a moment ago."""
    probes = [socket.create_server((LOOPBACK, 0)) for _ in range(count)]
    ports = [probe.getsockname()[1] for probe in probes]
    for probe in probes:
        probe.close()
    return ports


def wait_until_listening(process: "subprocess.Popen[bytes]", port: int) -> bool:
    """False if the process ended or never listened; it is then no longer running."""
    deadline = time.monotonic() + START_TIMEOUT_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        try:
            socket.create_connection((LOOPBACK, port)).close()
            return True
        except ConnectionRefusedError:
            time.sleep(0.005)
    stop(process)
    return False


def stop(process: "subprocess.Popen[bytes]") -> None:
    process.terminate()
    process.wait()
