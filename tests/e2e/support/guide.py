"""Runs the commands of docs/launch-guide.md as they stand, and checks what each step promises."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from tests.e2e.support.processes import HANG_SECONDS
from tests.harness.trees import differences

GUIDE = Path(__file__).parents[3] / "docs/launch-guide.md"
# After each step: what the stable channel offers, and the version in game/.
PROMISED = {
    1: ({}, None),
    2: ({"1.0": 100}, "1.0"),
    3: ({"1.0": 100}, "1.0"),
    4: ({"1.1": 10, "1.0": 100}, "1.0"),
    5: ({"1.1": 0, "1.0": 100}, "1.0"),
    6: ({"1.1.1": 0, "1.0": 100}, "1.0"),
    7: ({"1.1.1": 100}, "1.1.1"),
    8: ({"1.1.1": 100}, "1.1.1"),
    9: ({"1.1.1": 100}, "1.1.1"),
    10: ({"1.1.1": 100}, "1.1.1"),
}


def steps():
    """Each one's number and blocks of commands. The settings before the first are the test's to give."""
    for number, text in re.findall(r"^## (\d+)\.(.*?)(?=^## |\Z)", GUIDE.read_text(), re.M | re.S):
        yield int(number), re.findall(r"^```sh\n(.*?)^```", text, re.M | re.S)


def run_block(commands, variables):
    """Gives the variables that it leaves."""
    shell = ["bash", "-euc", f"{{\n{commands}}} >&2\nenv -0"]
    left = subprocess.check_output(shell, env=variables, stdin=subprocess.DEVNULL, timeout=HANG_SECONDS)
    return dict(entry.split("=", 1) for entry in os.fsdecode(left).split("\0") if entry)


def follow_guide(studio, url):
    """In the current folder. Players read the studio's repository at `url`."""
    shoal = studio.shoal
    for version in ("1.0", "1.1", "1.1.1", "1.2"):
        shutil.copytree(studio.build, f"build-{version}", symlinks=True)
        studio.revise()
    variables = {**os.environ, "PATH": f"{shoal.binary.parent}:{os.environ['PATH']}",
                 "REPO": str(studio.repository), "URL": url, "SHOAL_KEY_PASSPHRASE": "as if typed"}
    assert [number for number, _ in steps()] == list(PROMISED)

    for number, blocks in steps():
        for block in blocks:
            variables = run_block(block, variables)
        offers, version = PROMISED[number]
        listed = shoal.run("releases", studio.repository).json["channels"]
        channels = {it["channel"]: it["offers"] for it in listed}
        assert {it["version"]: it["rollout"] for it in channels.get("stable", [])} == offers, number
        assert version is None or differences(Path("game"), Path(f"build-{version}")) == [], number
    assert shoal.run("keys", "list", studio.repository).json["revoked"]
