"""Where a key comes from: a file, a variable, or a command in front of a KMS or HSM."""

import os
import select
import shlex
import subprocess
from pathlib import Path

import pytest

from tests.e2e.support.admin import title_file
from tests.e2e.support.files import fingerprint
from tests.e2e.support.keys import openssl, public
from tests.e2e.support.processes import HANG_SECONDS, program

PASSPHRASE = "correct hörse $battery"


def assert_installs(game, trust=None):
    game.install(game.studio.repository, trust=trust)
    assert game.differences() == []


@pytest.fixture
def encrypted(studio):
    """As openssl does it, which takes no time to open."""
    locked = openssl("pkey", "-in", studio.key, "-aes256", "-passout", f"pass:{PASSPHRASE}")
    studio.key.write_bytes(locked)


@pytest.mark.parametrize("form", ["{}", "{}\n", "\ufeff{}\r\n", "\n{}\n\n", "{} \r\n"])
def test_a_passphrase_comes_from_a_file_however_it_was_saved(form, encrypted, studio, game):
    Path("passphrase").write_bytes(form.format(PASSPHRASE).encode())
    studio.publish("1", "--passphrase-file", "passphrase")
    assert_installs(game)


def test_a_missing_or_wrong_passphrase_is_named(encrypted, studio):
    assert "--passphrase-file" in studio.publish("1", expect=2).json["error"]
    wrong = studio.publish("1", env={"SHOAL_KEY_PASSPHRASE": "guess"}, expect=2)
    assert "does not open" in wrong.json["error"] and "guess" not in wrong.stderr
    assert not studio.repository.exists()


def test_keygen_encrypts_a_key_that_openssl_opens_too(studio, game, shoal):
    variables = {"SHOAL_KEY_PASSPHRASE": PASSPHRASE}
    studio.key = studio.home / "locked"
    shoal.run("keygen", studio.key, "--encrypt", expect=2)
    shoal.run("keygen", studio.key, "--encrypt", env=variables)
    assert b"ENCRYPTED" in studio.key.read_bytes()
    opened = openssl("pkey", "-in", studio.key, "-passin", f"pass:{PASSPHRASE}", "-pubout")
    assert opened == public(studio.key).read_bytes()
    studio.publish("1", env=variables)
    assert_installs(game, public(studio.key))


def test_a_passphrase_is_asked_for_on_a_terminal_and_not_shown(encrypted, studio, game, shoal, cleanup):
    screen, terminal = os.openpty()
    cleanup.callback(os.close, screen)
    cleanup.callback(os.close, terminal)
    command = shoal.command("publish", studio.build, studio.repository, "--key", studio.key, "--version", "1")
    with subprocess.Popen(command, stdin=terminal, stdout=terminal, stderr=terminal) as process:
        try:
            shown = b""
            for awaited, typed in ((b"Passphrase of", f"{PASSPHRASE}\n"), (b'"ok":true', "")):
                while awaited not in shown:
                    assert select.select([screen], [], [], HANG_SECONDS)[0], shown
                    shown += os.read(screen, 4096)
                os.write(screen, typed.encode())
        finally:
            process.kill()
    assert PASSPHRASE.encode() not in shown
    assert_installs(game)


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\\n"])
def test_a_key_comes_from_a_variable(line_end, studio, game):
    pem, studio.key = studio.key.read_text(), "env:SIGNING_KEY"
    assert "SIGNING_KEY" in studio.publish("1", expect=2).json["error"]
    studio.publish("1", env={"SIGNING_KEY": pem.replace("\n", line_end)})
    assert_installs(game)


@pytest.mark.parametrize("prefix", ["", "env:"])
def test_a_key_that_is_given_as_an_argument_is_not_repeated(prefix, studio):
    pem = studio.key.read_text()
    studio.key = prefix + pem
    refusal = studio.publish("1", expect=2)
    assert pem.splitlines()[1] not in refusal.stdout + refusal.stderr


@pytest.mark.parametrize("algorithm, signer", [
    ("ec -pkeyopt ec_paramgen_curve:P-256", 'openssl pkeyutl -sign -inkey kms -in "$SHOAL_DIGEST" | base64'),
    ("ed25519", 'openssl pkeyutl -sign -rawin -inkey kms -in "$SHOAL_MESSAGE" | basenc --base64url'),
    ("rsa", 'openssl dgst -sha256 -sign kms "$SHOAL_MESSAGE" | od -An -v -tx1'),
])
def test_a_command_signs_in_any_common_form(algorithm, signer, studio, game, tmp_path):
    openssl("genpkey", "-quiet", "-out", "kms", "-algorithm", *algorithm.split())
    openssl("pkey", "-in", "kms", "-pubout", "-out", studio.public_key)
    studio.key = studio.public_key
    scratch = tmp_path / "a scratch folder"
    scratch.mkdir()
    studio.publish("1", "--sign-command", signer, env={"TMPDIR": str(scratch)})
    assert list(scratch.iterdir()) == []
    assert_installs(game)


@pytest.mark.parametrize("signer, complaint", [
    ("exit 7", "exit code 7"),
    ("true", "no signature"),
    ('openssl dgst -sha256 -sign studio/key "$SHOAL_DIGEST"', "hashes only once"),
])
def test_a_command_that_signs_wrongly_changes_nothing(signer, complaint, studio, v1):
    before = fingerprint(studio.repository / "channels")
    studio.key = studio.public_key
    assert complaint in studio.publish("2", "--sign-command", signer, expect=2).json["error"]
    assert fingerprint(studio.repository / "channels") == before


def test_root_and_signing_keys_stay_in_softhsm(studio, game, shoal, tmp_path, monkeypatch):
    (tmp_path / "tokens").mkdir()
    Path("softhsm2.conf").write_text(f"directories.tokendir = {tmp_path}/tokens\n")
    monkeypatch.setenv("SOFTHSM2_CONF", str(tmp_path / "softhsm2.conf"))
    monkeypatch.setenv("PIN", "1234")
    token = ["--init-token", "--free", "--label", "studio", "--pin", "1234", "--so-pin", "5678"]
    subprocess.run([program("softhsm2-util", "softhsm2"), *token], check=True)
    tool = [program("pkcs11-tool", "opensc"), "--module", "/usr/lib/softhsm/libsofthsm2.so"]
    tool += ["--login", "--pin", "env:PIN"]

    def make_key(name, number):
        subprocess.run([*tool, "--keypairgen", "--key-type", "EC:prime256v1", "--id", number], check=True)
        der = subprocess.check_output([*tool, "--read-object", "--type", "pubkey", "--id", number])
        openssl("pkey", "-pubin", "-inform", "DER", "-out", name, given=der)
        signer = shlex.join([*tool, "--sign", "--mechanism", "ECDSA", "--id", number])
        return "--sign-command", f'{signer} --input-file "$SHOAL_DIGEST"'

    as_root, as_signer = make_key("root.pub", "01"), make_key("signer.pub", "02")
    shoal.run("keys", "init", studio.repository, "--title", "game", "--root", "root.pub",
              "--signer", "signer.pub", "--root-key", "root.pub", *as_root)
    studio.key = "signer.pub"
    studio.publish("1", *as_signer, env={"PIN": "4321"}, expect=2)
    studio.publish("1", *as_root, expect=2)
    studio.publish("1", *as_signer)
    assert_installs(game, title_file(studio))
