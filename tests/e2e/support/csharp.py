"""Runs the scenarios of tests/csharp, which check themselves and ask the test for what they cannot do."""

import os
import subprocess
import threading

from tests.e2e.conftest import BINARY
from tests.e2e.support.faulty_server import Gate
from tests.e2e.support.files import MIB
from tests.e2e.support.processes import HANG_SECONDS, program
from tests.harness.mono import Package


def run_scenario(command, name, game, source, **favours):
    """`Harness.Ask("word", ...)` calls the favour of that name with the further words."""
    variables = {**os.environ, "LC_ALL": "C.UTF-8", "FOLDER": str(game.folder), "SOURCE": str(source),
                 "TRUST": game.studio.public_key.read_text()}
    pipe, transcript = subprocess.PIPE, ""
    with subprocess.Popen([*command, name], stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT, env=variables,
                          encoding="utf-8") as process:
        watchdog = threading.Timer(HANG_SECONDS, process.kill)
        watchdog.start()
        try:
            for line in process.stdout:
                transcript += line
                if line.startswith("ask\t"):
                    favour, *words = line.rstrip("\n").split("\t")[1:]
                    favours[favour](*words)
                    print(file=process.stdin, flush=True)
            assert process.wait() == 0 and transcript.endswith("passed\n"), transcript
        finally:
            watchdog.cancel()
            process.kill()


def stall(server, cleanup):
    """Makes `server` fall silent in mid-download, and gives the favours "stalled" and "go"."""
    gate = server.fault = cleanup.enter_context(Gate(MIB))
    return {"stalled": gate.wait_until_reached, "go": gate.__exit__}


def assemble(folder):
    program("mcs", "mono-mcs")
    return Package(BINARY, folder)
