"""A studio whose root keys are apart from its signing key, and a forger who has some of them."""

import copy
import hashlib
import shutil
import subprocess
import tempfile
from pathlib import Path

from tests.e2e.support.admin import title_file
from tests.e2e.support.processes import launched_by, program

MAGIC = b"SHOAL\0"


def public(key):
    return key.with_name(f"{key.name}.pub")


def each(option, values):
    return [word for value in values for word in (option, value)]


def openssl(*arguments, given=None):
    return subprocess.check_output([program("openssl", "openssl"), *arguments], input=given)


def days_later(shoal, days):
    return launched_by(shoal, program("faketime", "faketime"), "--exclude-monotonic", "-f", f"{days:+}d")


def starts(game, *flags):
    return game.run("run", *flags, "--", "true", expect=None).exit_code == 0


class Keyring:
    """Gives the studio's repository three root keys, of which two must agree. Players get `title`."""

    def __init__(self, studio):
        self._studio = studio
        self.roots = [self.new(name) for name in "abc"]
        roots = each("--root", map(public, self.roots))
        self.run("init", "--title", "game", *roots, "--signer", studio.public_key, *self.approval())
        self.title = title_file(studio)

    @property
    def signer(self):
        return self._studio.key

    def new(self, name):
        key = self._studio.home / f"{name}.key"
        self._studio.shoal.run("keygen", key)
        return key

    def approval(self):
        return each("--root-key", self.roots[:2])

    def run(self, action, *flags, **options):
        return self._studio.shoal.run("keys", action, self._studio.repository, *flags, **options)

    def rotate(self, *flags, **options):
        return self.run("rotate", "--trust", self.title, *flags, **options)

    def replace_signer(self, how, *flags):
        """`how` is --remove-signer or --revoke. The studio publishes with the new key from then on."""
        old = self.signer
        self._studio.key = self.new(f"after-{old.stem}")
        change = (how, public(old), "--add-signer", public(self.signer))
        return self.rotate(*change, "--key", self.signer, *self.approval(), *flags)


def steal(studio):
    """A second studio, with the present signing key and a copy of the repository."""
    thief = copy.copy(studio)
    thief.home = Path(tempfile.mkdtemp(dir=studio.home))
    thief.build = studio.copy_build()
    thief.repository = shutil.copytree(studio.repository, thief.home / "repository")
    thief.channel_file = thief.repository / "channels/stable.bin"
    (thief.build / "malware").write_text("not the studio's work")
    return thief


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, value):
    """Of a protobuf message. Appended to one, it overrides the field."""
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def fields_of(message):
    rest = iter(message)

    def read_varint(byte):
        return byte if byte < 128 else byte & 127 | read_varint(next(rest)) << 7

    found = {}
    for tag in rest:
        value = read_varint(next(rest))
        found[tag >> 3] = bytes(next(rest) for _ in range(value)) if tag & 7 == 2 else value
    return found


def forge(path, keys, appended=b""):
    """Signs a key set or a channel anew, as docs/formats.md describes, with more at its payload's end."""
    envelope = fields_of(path.read_bytes().removeprefix(MAGIC))
    envelope[5] += appended
    kind = {1: b"key set", 2: b"channel"}[envelope[2]]
    payload_hash = hashlib.sha256(envelope[5]).hexdigest().encode()
    statement = b"\n".join([b"shoal 1", kind, envelope[3], envelope[4], payload_hash, b""])
    document = MAGIC + b"".join(field(number, envelope[number]) for number in range(1, 6))
    for key in keys:
        key_id = hashlib.sha256(openssl("pkey", "-in", key, "-pubout", "-outform", "DER")).digest()
        signature = openssl("dgst", "-sha256", "-sign", key, given=statement)
        document += field(6, field(1, key_id) + field(2, signature))
    path.write_bytes(document)
