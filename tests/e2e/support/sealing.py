"""A studio with a build to keep secret, and a search for what an onlooker could learn of it."""

import ctypes
import hashlib
import re

from tests.e2e.support.files import KIB, MIB, files_in, noise, sprinkle, write

WAITING = 9
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"

NAME = "data/the-butler-did-it.pak"
NOTE = "The twist is in act three"
SCRIPT = b"The heir was never on the train.\n" * 100
ENDING = noise(2 * MIB, "ending")
INSERT = noise(2 * KIB, "insert")
SECRETS = {
    "name": b"the-butler-did-it",
    "metadata": NOTE.encode(),
    "compressed content": SCRIPT[:32],
    "raw content": ENDING[300 * KIB:][:32],
    "patched content": INSERT[KIB:][:32],
    "chunk id": hashlib.sha256(SCRIPT).digest(),
}


def with_frames_unpacked(stored):
    """Yields `stored`, and what each zstd frame anywhere in it holds."""
    yield stored
    zstd = ctypes.CDLL("libzstd.so.1")
    zstd.ZSTD_findFrameCompressedSize.restype = zstd.ZSTD_decompress.restype = ctypes.c_ssize_t
    room = ctypes.create_string_buffer(16 * MIB)
    for start in re.finditer(re.escape(ZSTD_MAGIC), stored):
        frame = stored[start.start():]
        size = zstd.ZSTD_findFrameCompressedSize(frame, ctypes.c_size_t(len(frame)))
        if size > 0:
            size = zstd.ZSTD_decompress(room, ctypes.c_size_t(len(room)), frame, ctypes.c_size_t(size))
            yield ctypes.string_at(room, max(size, 0))


def learnt_from(folder):
    """Which of SECRETS the folder's files give away."""
    texts = [text for path in files_in(folder) for text in with_frames_unpacked(path.read_bytes())]
    return {kind for kind, secret in SECRETS.items() if any(secret in text for text in texts)}


def add_secrets(build):
    """Also changes every chunk of a file, so that a patch pays."""
    write(build / NAME, ENDING)
    write(build / "data/script.txt", SCRIPT)
    world = build / "data/world.pak"
    sprinkle(world, "launch")
    world.write_bytes(world.read_bytes() + INSERT)


class Launch:
    def __init__(self, studio):
        self.studio = studio
        self.secret = ("--secret", studio.home / "secret")
        studio.shoal.run("secret", self.secret[1])

    def publish(self, version, *flags, **options):
        return self.studio.publish(version, *self.secret, "--effort", "fast", *flags, **options)

    def publish_secrets(self, version, *flags):
        add_secrets(self.studio.build)
        return self.publish(version, "--meta", f"notes={NOTE}", *flags)

    def unlock(self, version, *flags, **options):
        arguments = [self.studio.repository, version, "--key", self.studio.key, *self.secret, *flags]
        return self.studio.shoal.run("unlock", *arguments, **options)

    def release(self, version, *flags):
        """Publishes and unlocks."""
        result = self.publish(version, *flags)
        self.unlock(version)
        return result

    def key_file(self, version, *flags):
        path = self.studio.home / f"{version}.key"
        printed = self.studio.shoal.run("release-key", self.studio.repository, version, *self.secret, *flags)
        path.write_text(printed.json["key"] + "\n")
        return path
