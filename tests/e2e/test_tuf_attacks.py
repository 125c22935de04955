"""One test for each attack that The Update Framework's specification lists."""

import shutil

import pytest

from tests.e2e.support.files import KIB, MIB, noise, write
from tests.e2e.support.keys import Keyring, days_later, field, forge, public, starts, steal
from tests.e2e.support.roles import Game, Studio

KEY_SET, SEQUENCE = 1, 2  # the numbers of a channel's fields
LAST_SEQUENCE = 1_000_000_000  # of the first key set


@pytest.fixture
def keys(studio):
    return Keyring(studio)


@pytest.fixture
def victim(keys, studio, game, faulty):
    """At version 1, from a server that the attacker controls."""
    studio.publish("1")
    game.install(faulty.url, trust=keys.title)
    return game


def assert_refuses(victim, *flags, expect=3):
    """Gives the error. The game stays as it was, and still starts."""
    version = victim.status()["version"]
    error = victim.run("update", "--stall-timeout", "2", *flags, expect=expect).json["error"]
    assert victim.run("verify").json["version"] == version and starts(victim)
    assert not (victim.folder / "malware").exists()
    return error


def test_arbitrary_installation(victim, keys, studio, faulty):
    thief = steal(studio)
    thief.publish("2")
    faulty.root = thief.repository
    for signers in ([], [keys.new("attacker")], keys.roots):
        forge(thief.channel_file, signers)
        assert_refuses(victim)
    # So it was the signature, and not the forger's handwriting.
    forge(thief.channel_file, [thief.key])
    assert victim.run("update").json["version"] == "2"


@pytest.mark.parametrize("path", ["/channels/", "/keys/", "/objects/"])
def test_endless_data(path, victim, keys, studio, faulty):
    keys.replace_signer("--remove-signer")
    studio.publish_revision("2")
    sizes = []

    def pour():
        sizes.append(0)
        while True:
            sizes[-1] += MIB
            yield bytes(MIB)

    def never_end(exchange):
        if exchange.path.startswith(path):
            exchange.answer(200)
            exchange.pieces, exchange.is_endless = pour(), True

    faulty.fault = never_end
    assert victim.run("update", "--stall-timeout", "2", expect=None).exit_code in (3, 4)
    # The rest of it lies in the sockets' buffers.
    assert sizes and max(sizes) < 64 * MIB
    assert victim.run("verify").json["version"] == "1"


def test_extraneous_dependencies(victim, studio, faulty):
    """A release names all its files itself, so neither objects nor another channel can add one."""
    studio.publish_revision("2")
    thief = steal(studio)
    thief.publish("2", "--channel", "extras")
    extras = {f"/{path.relative_to(thief.repository)}" for path in thief.objects()}
    extras -= {f"/{path.relative_to(studio.repository)}" for path in studio.objects()}
    faulty.root = thief.repository
    victim.run("update")
    assert victim.differences() == []
    assert extras and not extras & {exchange.path for exchange in faulty.log}


@pytest.mark.parametrize("holds_the_repository", [False, True])
def test_fast_forward(holds_the_repository, victim, keys, studio, faulty):
    thief = steal(studio)
    thief.publish("2", "--min-version", "2")
    faulty.root = thief.repository
    forge(thief.channel_file, [thief.key], field(SEQUENCE, 2**64 - 1))
    assert_refuses(victim)
    forge(thief.channel_file, [thief.key], field(KEY_SET, 2) + field(SEQUENCE, 1))
    assert_refuses(victim)
    forge(thief.channel_file, [thief.key], field(KEY_SET, 1) + field(SEQUENCE, LAST_SEQUENCE))
    victim.run("update")
    assert victim.differences(thief.build) == []

    faulty.root = studio.repository
    if holds_the_repository:
        shutil.copytree(thief.repository, studio.repository, dirs_exist_ok=True)
        assert "--revoke" in studio.publish("3", expect=2).json["error"]
        keys.replace_signer("--revoke")
        studio.publish_revision("2")
    else:
        assert "older channel" in victim.run("update", expect=3).json["error"]
        keys.replace_signer("--revoke", "--keep-channel", "stable")
    victim.run("update")
    assert victim.differences() == [] and starts(victim, "--trust", keys.title)
    assert_refuses(victim, "--source", thief.repository)


def test_a_minimum_version_after_a_revocation_outranks_the_thiefs_release(victim, keys, studio):
    thief = steal(studio)
    forge(thief.channel_file, [thief.key], field(SEQUENCE, LAST_SEQUENCE - 1))
    thief.publish("9")
    victim.run("update", "--source", thief.repository)
    keys.replace_signer("--revoke", "--keep-channel", "stable")
    studio.publish_revision("2", "--min-version", "2")
    victim.run("update", "--source", studio.repository)
    victim.run("rollback", expect=8)
    assert victim.differences() == []


def test_indefinite_freeze(victim, keys, studio, shoal, faulty, tmp_path):
    shoal.run("refresh", studio.repository, "--key", studio.key, "--expires", "3d")
    faulty.root = steal(studio).repository
    victim.run("update")
    victim.shoal = studio.shoal = days_later(shoal, 4)
    studio.publish_revision("2")
    assert "expired" in assert_refuses(victim)
    Game(victim.shoal, studio, tmp_path / "newcomer").install(faulty.url, trust=keys.title, expect=3)
    assert victim.run("update", "--source", studio.repository).json["version"] == "2"


@pytest.mark.parametrize("lie", ["stale", "forged", "missing", "garbage"])
def test_malicious_mirrors(lie, victim, keys, studio, faulty, nginx):
    thief = steal(studio)
    studio.publish_revision("2")
    victim.run("update", "--mirror", nginx.url)
    keys.replace_signer("--remove-signer")
    studio.publish_revision("3")
    faulty.root = thief.repository
    if lie == "forged":
        thief.publish("2")
        forge(thief.channel_file, [keys.new("attacker")])
    elif lie != "stale":
        faulty.fault = lambda it: it.answer(404) if lie == "missing" else it.answer(200, noise(KIB, lie))
    assert victim.run("update").json["version"] == "3"
    assert victim.differences() == []


def test_mix_and_match(victim, studio, faulty):
    """Each object of the new release in turn is answered with the studio's own one of another release."""
    def publish(version):
        before = studio.objects()
        write(studio.build / "settings.ini", noise(KIB, version))
        studio.publish(version, "--channel", version)
        return sorted(studio.objects() - before, key=lambda path: path.stat().st_size)

    others, objects = publish("other"), publish("wanted")
    refusals = 0
    for wanted, other in zip(objects, others, strict=True):
        genuine = wanted.read_bytes()
        wanted.write_bytes(other.read_bytes())
        folder = Game(victim.shoal, studio, victim.folder.with_name(wanted.stem))
        shutil.copytree(victim.folder, folder.folder, symlinks=True)
        if folder.run("update", "--channel", "wanted", "--source", studio.repository, expect=None).exit_code:
            assert folder.differences(victim.folder) == []
            refusals += 1
        else:
            assert folder.differences() == []
        wanted.write_bytes(genuine)
    assert refusals >= 3


def test_rollback(victim, keys, studio, faulty):
    old = steal(studio).repository
    studio.publish_revision("2")
    victim.run("update")
    assert "older channel" in assert_refuses(victim, "--source", old)

    # Nor does hiding a key set bring its predecessor back.
    thief = steal(studio)
    thief.publish("3")
    keys.replace_signer("--remove-signer")
    victim.run("update")
    assert_refuses(victim, "--source", thief.repository)
    victim.install(thief.repository, trust=keys.title, expect=3)


def test_key_compromise(victim, keys, studio, shoal, faulty):
    """With the signing key and one root of the two that it takes, a thief cannot undo a revocation."""
    stolen = studio.key
    keys.replace_signer("--revoke", "--keep-channel", "stable")
    victim.run("update")

    thief, own = steal(studio), keys.new("attacker")
    shoal.run("keys", "rotate", thief.repository, "--trust", keys.title, "--add-signer", public(own),
              "--add-root", public(own), "--threshold", "1", "--key", own, *keys.approval())
    thief.key = own
    thief.publish("2")
    faulty.root = thief.repository
    key_set = thief.repository / "keys/3.bin"
    forge(key_set, [keys.roots[0], keys.roots[0], own, stolen])
    assert_refuses(victim)

    forge(thief.channel_file, [stolen], field(KEY_SET, 2))
    key_set.rename("withheld")
    assert "revoked" in assert_refuses(victim)


def test_wrong_software(victim, keys, studio, shoal, tmp_path):
    """What the same keys signed for another channel or title does not pass for this one."""
    studio.publish_revision("2", "--channel", "beta")
    shutil.copy(studio.channel_file.with_name("beta.bin"), studio.channel_file)
    assert "'beta'" in assert_refuses(victim)

    other = Studio(shoal, tmp_path / "other")
    other.key = studio.key
    shoal.run("keys", "init", other.repository, "--title", "sequel", "--signer", public(other.key),
              "--root", public(keys.roots[0]), "--root", public(keys.roots[1]), *keys.approval())
    for version in "123":
        other.publish(version)
    assert "sequel" in assert_refuses(victim, "--source", other.repository)
    Game(shoal, studio, tmp_path / "newcomer").install(other.repository, trust=keys.title, expect=3)
