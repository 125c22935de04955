"""The demo's steps, each shown as the command that a studio or a player would type."""

import shlex
import sys
from pathlib import Path

from tests.bench.folders import require_equal
from tests.bench.units import size_text, time_text
from tests.harness.cli import Result, Shoal
from tests.harness.nginx import Nginx

BOLD, DIM, GREEN = 1, 2, 32


def styled(style: int, text: str) -> str:
    return f"\033[{style}m{text}\033[0m" if sys.stdout.isatty() else text


def heading(text: str) -> None:
    print(f"\n{styled(BOLD, text)}", flush=True)


def note(text: str, result: Result | None = None) -> None:
    took = styled(DIM, f" ({time_text(result.seconds)})") if result else ""
    print(f"    {text}{took}", flush=True)


class Story:
    """Works in `folder`, which the caller owns. `old` and `new` are only read, and may be relative to it."""

    def __init__(self, shoal: Shoal, folder: Path, old: Path, new: Path) -> None:
        self._shoal = shoal
        self._folder = folder
        self._builds = {"1": old, "2": new}

    def tell(self) -> None:
        # Settings of its own, so that no shoal.toml in a build leaves files out of the comparison.
        (self._folder / "demo.toml").write_text('title = "demo"\n')
        heading("The studio makes a signing key and publishes version 1")
        note("wrote studio.key and studio.key.pub", self._run("keygen", "studio.key"))
        self._publish("1")

        with Nginx(self._folder / "repo", self._folder) as nginx:
            heading(f"Stock nginx serves the repository at {nginx.url}, and a player installs")
            self._download(nginx, "install", nginx.url, "game", "--trust", "studio.key.pub")
            self._compare("1")

            heading("The studio publishes version 2")
            self._publish("2")

            heading("The player updates, and has every byte checked")
            self._download(nginx, "update", "game")
            self._compare("2")
            note("no file is missing or changed", self._run("verify", "game"))

        heading("nginx is stopped, and the player goes back to version 1")
        result = self._run("rollback", "game")
        report = result.json
        note(f"restored {report['files_written']:,} files with {report['requests']} requests", result)
        self._compare("1")

    def _run(self, *args: str) -> Result:
        print(f"  $ shoal {shlex.join(args)}", flush=True)
        return self._shoal.run(*args, cwd=self._folder)

    def _publish(self, version: str) -> None:
        result = self._run("publish", str(self._builds[version]), "repo", "--key", "studio.key",
                           "--version", version, "--config", "demo.toml")
        report = result.json
        note(f"{report['files']:,} files, {size_text(report['size'])}; "
             f"the repository grew by {size_text(report['bytes_added'])}", result)
        if update := report.get("update"):
            note(f"players will download {size_text(update['bytes'])}; "
                 f"without patches it would be {size_text(update['without_patches'])}")

    def _download(self, nginx: Nginx, *args: str) -> None:
        result = self._run(*args)
        log = nginx.take_log()
        note(f"nginx sent {size_text(sum(request.body_bytes for request in log))} in {len(log):,} requests; "
             f"wrote {result.json['files_written']:,} files", result)

    def _compare(self, version: str) -> None:
        require_equal(self._folder / self._builds[version], self._folder / "game")
        note(styled(GREEN, f"the game equals version {version}, byte for byte"))
