"""Small disks, mounted where only the test sees them. They vanish with its processes."""

import errno
import os
from contextlib import contextmanager
from pathlib import Path

from tests.e2e.support.files import MIB
from tests.e2e.support.processes import background, launched_by, skip_or_fail
from tests.e2e.support.roles import Game


class Disk:
    def __init__(self, holder_id, mount_point):
        self._holder_id = holder_id
        self._mount_point = mount_point
        # How a process outside the namespace reaches the disk.
        self.root = Path(f"/proc/{holder_id}/root{mount_point}")
        self._filler = self.root / "filler"

    def game(self, studio):
        """A game on this disk. Its files are at `root / "game"` for the test itself."""
        as_user = [] if os.geteuid() == 0 else ["--user", "--preserve-credentials"]
        shoal = launched_by(studio.shoal, "nsenter", f"--target={self._holder_id}", "--mount", *as_user)
        return Game(shoal, studio, self._mount_point / "game", seen_at=self.root / "game")

    def free_bytes(self):
        usage = os.statvfs(self.root)
        return usage.f_bavail * usage.f_frsize

    def fill(self, leaving=0):
        with self._filler.open("ab", buffering=0) as filler:
            try:
                while filler.write(bytes(MIB)):
                    pass
            except OSError as error:
                if error.errno != errno.ENOSPC:
                    raise
            filler.truncate(max(0, filler.tell() - leaving))

    def unfill(self):
        self._filler.unlink()


@contextmanager
def private_disk(mount_point, *mount_arguments):
    mount_point.mkdir()
    as_user = [] if os.geteuid() == 0 else ["--map-root-user"]
    script = 'mount "$@" && echo mounted && read -r _'
    command = ["unshare", "--mount", *as_user, "sh", "-c", script, "sh", *mount_arguments, mount_point]
    with background(command) as holder:
        if not holder.stdout.readline():
            skip_or_fail(f"mounting a private disk is not permitted here: {holder.stderr.read()}")
        yield Disk(holder.pid, mount_point)
