"""Names, attributes, links, open files, the console and the system's settings."""

import hashlib
import os
import pty
import signal
import ssl
import subprocess

import pytest

from tests.e2e.support.files import KIB, MIB, fingerprint, noise, overwrite, write
from tests.e2e.support.processes import HANG_SECONDS, background
from tests.e2e.support.roles import METADATA_BYTES, Game, downloaded
from tests.harness.process import wait_until
from tests.harness.servers import LOOPBACK
from tests.harness.wine import proxy_settings, registry_bytes

DISK, DAMAGED, BUSY, CANCELLED = 5, 6, 7, 130


def test_arguments_and_paths_in_any_script_and_past_260_characters(shoal, studio, tmp_path):
    write(studio.build / "данные" / ("深" * 80) / ("x" * 200) / "🐟 é.pak", noise(64 * KIB, "deep"))
    assert studio.publish("один").json["version"] == "один"
    first = studio.copy_build()
    game = Game(shoal, studio, tmp_path / "игры 🎮" / ("y" * 250) / ("z" * 100))
    game.install(studio.repository)
    studio.publish_revision("2")
    game.run("update")
    assert game.differences() == []
    assert (game.folder / ".shoal/index.mdb").stat().st_size < 256 * KIB  # and not the size of its map
    game.run("rollback")
    assert game.differences(first) == []


def test_paths_may_be_typed_with_drives_and_backslashes(shoal, studio, v1, game):
    folder = f"Z:{game.folder}/".replace("/", "\\")
    shoal.run("install", r"studio\repository", folder, "--trust", "studio/key.pub")
    assert game.differences() == []
    shoal.run("verify", r".\PLAYER\other\..\Game")


def test_a_drive_that_does_not_exist_is_named(studio):
    studio.repository = r"Q:\games\repository"
    assert "Q:/" in studio.publish("1", expect=DISK).json["error"]


@pytest.mark.parametrize("name", ["aux.png", "bin/game:stream", "data./a", "bin/GAME"])
def test_a_name_that_windows_cannot_hold_is_refused_before_any_change(name, installed, studio, linux, v1):
    write(studio.build / name, b"unfit")
    studio.shoal = linux
    studio.publish_revision("2")
    assert "cannot hold" in installed.run("update", expect=DISK).json["error"]
    assert installed.differences(v1) == []


def test_a_release_with_a_link_is_refused_before_any_change(installed, studio, linux, v1, nginx, tmp_path):
    (studio.build / "start").symlink_to("bin/game")
    studio.shoal = linux
    studio.publish_revision("2")
    assert "symbolic link 'start'" in installed.run("update", expect=DISK).json["error"]
    assert installed.differences(v1) == []
    assert not installed.status()["staged_version"]
    newcomer = Game(installed.shoal, studio, tmp_path / "newcomer")
    newcomer.install(nginx.url, expect=DISK)
    assert not newcomer.folder.exists()


def test_names_that_change_only_their_case(installed, studio, v1):
    (studio.build / "data/music.pak").rename(studio.build / "data/Music.PAK")
    (studio.build / "data").rename(studio.build / "DATA")
    studio.publish("2")
    assert downloaded(installed.run("update")) < METADATA_BYTES
    assert installed.differences() == []
    installed.run("rollback")
    assert installed.differences(v1) == []


def test_read_only_files_are_updated_rolled_back_and_removed(installed, studio, v1, wine):
    subprocess.run([*wine.launcher, "attrib", "+r", "*.pak"], cwd=installed.folder / "data", check=True)
    assert (installed.folder / "data/world.pak").stat().st_mode & 0o200 == 0
    studio.publish_revision("2")
    installed.run("update")
    assert installed.differences() == []
    installed.run("rollback")
    assert installed.differences(v1) == []
    installed.run("uninstall")
    assert not installed.folder.exists()


def test_a_junction_is_never_followed(installed, tmp_path):
    """Wine shows a link to a folder as a junction."""
    outside = (installed.folder / "data").rename(tmp_path / "outside")
    (installed.folder / "data").symlink_to(outside)
    before = fingerprint(outside)
    assert "data/world.pak" in installed.run("verify", expect=DAMAGED).json["missing"]
    # Wine would move the folder in the link's place, so this one lies where Shoal only deletes.
    (installed.folder / "data").rename(installed.folder / ".shoal/stage/left-over")
    installed.run("repair")
    assert installed.differences() == []
    assert fingerprint(outside) == before


def test_a_held_file_is_busy_with_the_old_release_whole(installed, studio, v1, hold, nginx):
    studio.publish_revision("2")
    let_go = hold(installed.folder / "data/world.pak")
    assert "world.pak: another program is using it" in installed.run("update", expect=BUSY).json["error"]
    assert installed.differences(v1) == []
    assert installed.status()["staged_version"] == "2"
    let_go()
    assert downloaded(installed.run("update")) < METADATA_BYTES
    assert installed.differences() == []


def test_a_file_that_is_held_for_a_moment_is_tried_again(installed, shoal, studio, hold):
    studio.publish_revision("2")
    let_go = hold(installed.folder / "data/world.pak")
    with background(shoal.command("update", installed.folder)) as update:
        wait_until((installed.folder / ".shoal/journal.draft").exists, "the commit to begin")
        let_go()
        assert update.wait(HANG_SECONDS) == 0
    assert installed.differences() == []


def test_a_big_archive_is_updated_in_place(studio, game):
    write(studio.build / "big.pak", noise(33 * MIB, "big"))
    studio.publish("1", "--effort", "fast")
    first = studio.copy_build()
    game.install(studio.repository)
    overwrite(studio.build / "big.pak", 33 * MIB - KIB, noise(MIB, "more"))
    studio.publish("2", "--effort", "fast")
    assert "in_place=1" in game.run("update", "-v").stderr
    assert game.differences() == []
    game.run("rollback")
    assert game.differences(first) == []


def test_a_game_holds_its_lease_even_if_it_outlives_shoal(installed, shoal, studio, v1, holder):
    studio.publish_revision("2")
    with background(shoal.command("run", installed.folder, "--", holder, "settings.ini")) as launcher:
        assert launcher.stdout.readline().strip() == "holding"
        installed.run("update", expect=BUSY)
        launcher.kill()
        launcher.wait()
        assert "is running" in installed.run("update", expect=BUSY).json["error"]
        assert installed.differences(v1) == []
    wait_until(lambda: installed.run("update", expect=None).exit_code == 0, "the game to end")
    assert installed.differences() == []


def test_run_passes_on_the_exit_code(installed):
    installed.run("run", "--", "cmd", "/c", "exit 42", expect=42)


def test_an_auth_command_runs_in_cmd(v1, game, start_nginx):
    server = start_nginx('if ($http_x_token != "secret") { return 403; }')
    game.install(server.url, "--auth-command", "echo X-Token: secret")
    assert game.differences() == []


def test_a_console_shows_progress_and_ctrl_c_cancels(shoal, studio, v1, game, nginx):
    ours, theirs = pty.openpty()
    command = shoal.command("install", nginx.url, game.folder, "--trust", studio.public_key, "--limit", "64K")
    console = dict(stdin=theirs, stdout=theirs, stderr=theirs)
    with subprocess.Popen(["setsid", "--ctty", *command], **console) as install:
        try:
            screen = b""
            while b"downloading" not in screen or b"#" not in screen:
                screen += os.read(ours, 4096)
            os.write(ours, b"\x03")
            assert install.wait(HANG_SECONDS) == CANCELLED
        finally:
            install.send_signal(signal.SIGKILL)
            os.close(ours)
            os.close(theirs)
    game.install(nginx.url)
    assert game.differences() == []


def test_the_systems_proxy_and_its_exceptions(v1, studio, start_wine, network, cdn, tmp_path):
    """The proxy is a server that has the files itself, and the origin has nothing."""
    player, empty = network.host(), tmp_path / "empty"
    empty.mkdir()
    origin = type(cdn)(network.host(), empty)
    for exceptions, exit_code in (("<local>;*.example", 0), ("*.example;10.77.*", 4)):
        wine = start_wine(registry=proxy_settings(f"https=none:1;http={cdn.host.address}:80", exceptions),
                          host=[*player.launcher, "env", "-u", "no_proxy"])
        Game(wine.shoal(), studio, network.new_path()).install(origin.url, expect=exit_code)
        assert bool(origin.take_log()) == (exit_code != 0)


def as_trusted_root(certificate):
    der = ssl.PEM_cert_to_DER_cert(certificate.read_text())
    name = hashlib.sha1(der).digest()
    blob = b"".join(b"".join(number.to_bytes(4, "little") for number in (kind, 1, len(value))) + value
                    for kind, value in ((3, name), (32, der)))
    key = r"Software\\Microsoft\\SystemCertificates\\Root\\Certificates"
    return f'[{key}\\\\{name.hex().upper()}]\n"Blob"={registry_bytes(blob)}\n'


def test_https_trusts_the_systems_certificates(v1, studio, game, start_nginx, start_wine, tmp_path):
    key, certificate = tmp_path / "tls.key", tmp_path / "tls.crt"
    request = f"req -x509 -newkey rsa:2048 -nodes -subj /CN={LOOPBACK} -addext subjectAltName=IP:{LOOPBACK}"
    subprocess.run(["openssl", *request.split(), "-keyout", key, "-out", certificate], check=True,
                   capture_output=True)
    server = start_nginx(f"ssl_certificate {certificate}; ssl_certificate_key {key};", tls=True)
    assert "certificate" in game.install(server.url, expect=4).json["error"].lower()
    game.install(server.url, "--ca-file", certificate)
    trusting = Game(start_wine(registry=as_trusted_root(certificate)).shoal(), studio, tmp_path / "trusting")
    trusting.install(server.url)
    assert game.differences() == trusting.differences() == []
