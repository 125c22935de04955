"""A game folder on a host of a test network."""

from pathlib import Path

from tests.harness.cli import Shoal
from tests.harness.network import Host
from tests.harness.process import Process


def seeding_port(seeder: Process) -> int:
    """Waits until it is ready."""
    return int(seeder.wait_for(r"seeding on .*:(\d+)")[1])


class Player:
    """Each command starts in the background, and logs its steps."""

    def __init__(self, host: Host, shoal: Shoal, source: str, trust: Path, folder: Path) -> None:
        self.host = host
        self.address = host.address
        self.folder = folder
        self._shoal = shoal
        self._source = source
        self._trust = trust

    def start(self, command: str, *arguments: str | Path) -> Process:
        return self.host.start(*self._shoal.command(command, "-v", self.folder, *arguments))

    def install(self, *flags: str | Path) -> Process:
        return self.host.start(
            *self._shoal.command("install", "-v", self._source, self.folder, "--trust", self._trust, *flags)
        )

    def update(self, *flags: str | Path) -> Process:
        return self.start("update", *flags)

    def seed(self, *flags: str | Path) -> Process:
        """Returns once it is ready."""
        seeder = self.start("seed", *flags)
        seeding_port(seeder)
        return seeder
