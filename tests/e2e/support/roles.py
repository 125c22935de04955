"""The studio that publishes, and the game folder of a player."""

import shutil
import tempfile
from pathlib import Path

from tests.e2e.support.files import KIB, MIB, files_in, noise, overwrite, write
from tests.harness.trees import differences

# An update that fetches no file content of the small build stays below this.
METADATA_BYTES = 16 * KIB


def downloaded(result):
    return result.json["bytes"]["origin"]


def sent(requests):
    return sum(request.body_bytes for request in requests)


class Studio:
    def __init__(self, shoal, home, repository_name="repository"):
        self.shoal = shoal
        self.home = home
        self.build = home / "build"
        self.repository = home / repository_name
        self.channel_file = self.repository / "channels/stable.bin"
        self.key = home / "key"
        self.public_key = home / "key.pub"
        self._revisions = 0
        self._make_build()
        shoal.run("keygen", self.key)

    def _make_build(self):
        write(self.build / "bin/game", noise(256 * KIB, "game"))
        (self.build / "bin/game").chmod(0o755)
        write(self.build / "data/world.pak", noise(3 * MIB, "world"))
        write(self.build / "data/music.pak", noise(MIB, "music"))
        write(self.build / "data/season-0.pak", noise(512 * KIB, "season 0"))
        write(self.build / "settings.ini", b"volume = 7\n")
        (self.build / "screenshots").mkdir()
        (self.build / "start").symlink_to("bin/game")

    def revise(self, new_bytes=2 * MIB):
        """Edits one file, removes one and adds one."""
        (self.build / f"data/season-{self._revisions}.pak").unlink()
        self._revisions += 1
        write(self.build / f"data/season-{self._revisions}.pak", noise(new_bytes, self._revisions))
        overwrite(self.build / "data/world.pak", MIB, f"revision {self._revisions}".encode())

    def configure(self, toml):
        (self.build / "shoal.toml").write_text(toml)

    def copy_build(self):
        copy = Path(tempfile.mkdtemp(dir=self.home)) / "build"
        return shutil.copytree(self.build, copy, symlinks=True)

    def objects(self):
        return set(files_in(self.repository / "objects"))

    def largest_objects(self):
        return sorted(self.objects(), key=lambda path: -path.stat().st_size)

    def publish(self, version, *flags, **options):
        arguments = [self.build, self.repository, "--key", self.key, "--version", version, *flags]
        return self.shoal.run("publish", *arguments, **options)

    def publish_revision(self, version, *flags):
        self.revise()
        return self.publish(version, *flags)

    def promote(self, version, *flags, **options):
        return self.shoal.run("promote", self.repository, version, "--key", self.key, *flags, **options)


class Game:
    def __init__(self, shoal, studio, folder, seen_at=None):
        self.shoal = shoal
        self.studio = studio
        self.folder = folder
        self._seen_at = seen_at or folder

    def install(self, source, *flags, trust=None, **options):
        trust = trust or self.studio.public_key
        return self.shoal.run("install", source, self.folder, "--trust", trust, *flags, **options)

    def run(self, command, *arguments, **options):
        return self.shoal.run(command, self.folder, *arguments, **options)

    def status(self):
        return self.run("status").json

    def differences(self, tree=None):
        """From `tree`, or else from the studio's current build."""
        return differences(self._seen_at, tree or self.studio.build)
