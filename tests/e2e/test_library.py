"""The C library as a file, on a host with no system calls to spare, and among peers."""

import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from tests.e2e.support.files import MIB, noise, write
from tests.e2e.support.room import SLOW
from tests.harness.trees import differences

ROOT = Path(__file__).parents[2]
HEADER = ROOT / "clients/c/shoal.h"
CHANNELS = ("stable", "beta")


def symbols(shoal, which):
    listing = subprocess.check_output(["nm", "-DC", "--format=just-symbols", which,
                                       shoal.binary.parents[1] / "clients/c/libshoal.so"], text=True)
    return {line.partition("@")[0] for line in listing.splitlines()}


def test_it_exports_exactly_what_the_header_declares(shoal):
    declared = set(re.findall(r"SHOAL_CALL (shoal_\w+)\(", HEADER.read_text()))
    assert "shoal_update" in declared
    assert symbols(shoal, "--defined-only") == declared


def test_it_has_no_way_to_print_handle_a_signal_or_change_the_process(shoal):
    imported = symbols(shoal, "--undefined-only")
    assert "memcpy" in imported
    assert not imported & {"stdout", "stderr", "printf", "puts", "perror", "std::cout", "std::cerr", "signal",
                           "sigaction", "exit", "_exit", "fork", "system", "chdir", "setenv", "setlocale",
                           "umask", "setrlimit"}


def test_the_header_is_strict_c():
    subprocess.run(["cc", "-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", "-xc",
                    HEADER], check=True)


def test_a_console_updates_through_its_own_functions_alone(shoal):
    done = subprocess.run([shoal.binary.with_name("shoal_console")], capture_output=True, text=True,
                          timeout=120)
    assert (done.returncode, done.stdout) == (0, "done\n")


@pytest.mark.parametrize("call", ["file", "socket", "thread"])
def test_that_console_is_stopped_by_a_direct_call(shoal, call):
    done = subprocess.run([shoal.binary.with_name("shoal_console"), call], capture_output=True, text=True,
                          timeout=120)
    assert "forbidden system call" in done.stdout or done.returncode == -signal.SIGSYS


def test_a_build_without_peers_and_curl_looks_for_neither(tmp_path):
    modules = tmp_path / "modules"
    modules.mkdir()
    folders = subprocess.check_output(["pkg-config", "--variable=pc_path", "pkg-config"], text=True)
    for folder in folders.strip().split(":"):
        for module in Path(folder).glob("*.pc"):
            if not re.search("curl|torrent", module.name):
                (modules / module.name).write_bytes(module.read_bytes())

    def configure(name, *options):
        absent = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{package}=ON" for package in ("CURL", "CLI11", "Catch2")]
        return subprocess.run(
            ["cmake", "-S", ROOT, "-B", name, "-G", "Ninja", "-DSHOAL_CLI=OFF", "-DSHOAL_TESTS=OFF",
             "-DSHOAL_CURL=OFF", *absent, *options],
            env={**os.environ, "PKG_CONFIG_LIBDIR": str(modules)}, capture_output=True, text=True)

    assert configure("with").returncode != 0, "libtorrent is not hidden"
    done = configure("without", "-DSHOAL_PEERS=OFF")
    assert done.returncode == 0, done.stderr
    commands = subprocess.check_output(["ninja", "-C", "without", "-t", "commands", "shoal_shared"]).decode()
    assert "no_curl.cpp" in commands
    assert not re.search("libcurl|-lcurl|libtorrent|torrent-rasterbar", commands)


@pytest.fixture
def start_sharer(room, studio):
    """Each channel has a game of its own. The program has installed both when this returns."""
    write(studio.build / "data/maps.pak", noise(8 * MIB, "other maps"))
    studio.publish("2", "--effort", "fast", "--channel", "beta")

    def start(rate, budget=0):
        room.cdn.limit(rate)
        host, folder = room.network.host(), room.network.new_path()
        sharer = host.start(room.shoal.binary.with_name("shoal_sharer"), room.cdn.url, studio.public_key,
                            folder, str(budget), *CHANNELS)
        sharer.wait_for("games=2")
        assert differences(folder / "beta", studio.build) == []
        return host, sharer

    return start


def from_peers(sharer):
    return [int(count) for count in re.findall(r"from_peers=(\d+)", sharer.stdout)]


def test_one_engine_shares_all_its_games_on_one_port_unless_it_is_suspended(room, start_sharer):
    host, seeder = start_sharer(None)
    assert len(host.listening_ports()) == 1
    os.kill(seeder.id, signal.SIGUSR1)
    seeder.wait_until(lambda: not host.listening_ports() and not host.listening_ports("udp"), "silence")
    os.kill(seeder.id, signal.SIGUSR2)
    seeder.wait_until(lambda: re.search(r"games=0.*games=2[^g]*$", seeder.stdout, re.DOTALL), "seeding again")
    _, player = start_sharer(SLOW)
    assert min(from_peers(player)) > room.size / 2


def test_its_games_draw_on_one_upload_budget(start_sharer):
    budget = 4 * MIB
    start_sharer(None, budget)
    _, player = start_sharer(4 * SLOW)
    assert 0 < sum(from_peers(player)) <= budget
