"""Keys, title files, and repositories that a player must refuse."""

import stat
import subprocess

import pytest

from tests.e2e.support.files import any_file_holds, overwrite
from tests.e2e.support.processes import program
from tests.e2e.support.roles import Studio


@pytest.fixture
def stranger(shoal, tmp_path):
    return Studio(shoal, tmp_path / "stranger")


def test_keygen_makes_a_private_key_and_never_overwrites_it(studio, shoal):
    assert stat.S_IMODE(studio.key.stat().st_mode) == 0o600
    before = studio.key.read_bytes(), studio.public_key.read_bytes()
    shoal.run("keygen", studio.key, expect=2)
    assert (studio.key.read_bytes(), studio.public_key.read_bytes()) == before


def test_a_repository_holds_no_private_key(studio, v1):
    assert not any_file_holds(studio.repository, b"PRIVATE KEY")


def use_openssl_key(studio, *options):
    openssl = program("openssl", "openssl")
    subprocess.run([openssl, "genpkey", "-quiet", "-out", studio.key, "-algorithm", *options], check=True)
    subprocess.run([openssl, "pkey", "-in", studio.key, "-pubout", "-out", studio.public_key], check=True)


@pytest.mark.parametrize("algorithm", ["ed25519", "rsa"])
def test_keys_made_by_openssl_work(algorithm, studio, game):
    use_openssl_key(studio, algorithm)
    studio.publish("1")
    game.install(studio.repository)
    studio.publish_revision("2")
    game.run("update")
    assert game.differences() == []


def test_a_short_rsa_key_is_refused(studio):
    use_openssl_key(studio, "rsa", "-pkeyopt", "rsa_keygen_bits:1024")
    assert "2048" in studio.publish("1", expect=2).json["error"]


def test_a_repository_signed_by_another_key_is_not_installed(v1, game, nginx, stranger):
    game.install(nginx.url, trust=stranger.public_key, expect=3)
    assert list(game.folder.glob("[!.]*")) == []


def test_another_key_cannot_publish_to_a_repository(studio, v1, stranger):
    channel = studio.channel_file.read_bytes()
    studio.key = stranger.key
    studio.publish("2", expect=3)
    assert studio.channel_file.read_bytes() == channel


def test_a_channel_with_changed_bytes_is_refused(installed, studio, v1):
    studio.publish_revision("2")
    middle = studio.channel_file.stat().st_size // 2
    overwrite(studio.channel_file, middle, bytes([studio.channel_file.read_bytes()[middle] ^ 1]))
    installed.run("update", expect=3)
    assert installed.differences(v1) == []


def test_one_channel_cannot_pass_for_another(installed, studio, v1):
    studio.publish_revision("2", "--channel", "beta")
    studio.channel_file.with_name("beta.bin").replace(studio.channel_file)
    installed.run("update", expect=3)
    assert installed.differences(v1) == []


def write_title_file(studio, *flags):
    path = studio.home / "game.title"
    with path.open("w") as file:
        subprocess.run([studio.shoal.binary, "title", studio.repository, *flags], stdout=file, check=True)
    return path


def test_a_title_file_gives_trust_and_mirrors(studio, v1, game, nginx, start_nginx):
    title = write_title_file(studio, "--url", nginx.url)
    game.install(start_nginx("return 404;").url, trust=title)
    assert game.differences() == []


def test_another_title_signed_by_the_same_key_is_refused(installed, studio, v1, stranger):
    title = write_title_file(studio)
    stranger.key = studio.key
    stranger.publish_revision("2")
    installed.run("update", "--source", stranger.repository, expect=3)
    assert installed.differences(v1) == []
    studio.shoal.run("install", stranger.repository, studio.home / "other", "--trust", title, expect=3)
