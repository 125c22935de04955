"""Programs outside the checkout install a game, whichever way they get Shoal."""

import gzip
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.e2e.conftest import BINARY
from tests.e2e.support.processes import program
from tests.e2e.support.roles import Game
from tests.harness.cli import Shoal

ROOT = Path(__file__).parents[2].resolve()
BUILD = BINARY.parents[1]


def run(*command, **variables):
    done = subprocess.run(command, capture_output=True, text=True, env={**os.environ, **variables})
    assert done.returncode == 0, done.stdout[-8000:] + done.stderr
    return done.stdout


def settings_of_the_build():
    return dict(re.findall(r"^(\w+):\w+=(.*)$", (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE))


def build(source, *definitions, **variables):
    folder = source / "build"
    run("cmake", "-S", source, "-B", folder, "-G", "Ninja", *definitions, **variables)
    run("cmake", "--build", folder, "--parallel", str(os.cpu_count()), **variables)
    return folder


@pytest.fixture
def hosts(tmp_path):
    return shutil.copytree(ROOT / "tests/packaging", tmp_path / "hosts")


@pytest.fixture
def assert_installs(v1, studio, game, nginx):
    def check(host, *, shared, **variables):
        assert ("libshoal.so" in run("readelf", "--dynamic", host)) == shared
        run(host, nginx.url, game.folder, studio.public_key.read_text(), **variables)
        assert game.differences() == []
        shutil.rmtree(game.folder)

    return check


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """It was moved after the install, so no file in it can count on its path."""
    folder = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    yield (folder / "first").rename(folder / "moved")
    shutil.rmtree(folder)


def test_the_cmake_package_gives_both_libraries(prefix, hosts, assert_installs):
    built = build(hosts / "installed", f"-DCMAKE_PREFIX_PATH={prefix}")
    assert_installs(built / "host_shared", shared=True)
    assert_installs(built / "host_static", shared=False)
    assert not any(str(ROOT) in path.read_text() for path in prefix.rglob("*.cmake"))


def test_only_the_static_library_asks_for_its_dependencies(prefix, hosts):
    command = ["cmake", "-S", hosts / "installed", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}"]
    bare = {**os.environ, "PKG_CONFIG_LIBDIR": "/nowhere"}
    errors = subprocess.run(command, capture_output=True, text=True, env=bare).stderr
    assert errors.count("CMake Error") == 1 and "Shoal::shoal_static needs" in errors and "libzstd" in errors


@pytest.mark.parametrize("module", ["shoal", "shoal-static"])
def test_pkg_config_gives_both_libraries(module, prefix, hosts, assert_installs):
    modules = next(prefix.rglob("pkgconfig"))
    flags = shlex.split(run("pkg-config", "--cflags", "--libs", module, PKG_CONFIG_PATH=str(modules)))
    run("cc", "-std=c99", "-Wall", "-Wpedantic", "-Werror", hosts / "host.c", "-o", "host", *flags)
    assert_installs("./host", shared=module == "shoal", LD_LIBRARY_PATH=str(modules.parent))


def test_a_copy_of_the_launcher_builds_against_the_package(prefix, tmp_path):
    source = shutil.copytree(ROOT / "clients/launcher", tmp_path / "launcher")
    launcher = build(source, f"-DCMAKE_PREFIX_PATH={prefix}") / "shoal_launcher"
    assert "Usage" in subprocess.run([launcher], capture_output=True, text=True).stderr


def test_the_deb_holds_a_working_program_and_what_goes_with_it(v1, studio, nginx, tmp_path):
    program("dpkg-shlibdeps", "dpkg-dev")
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path)
    (deb,) = tmp_path.glob("shoal_*.deb")
    assert "liblmdb0" in run("dpkg-deb", "--field", deb, "Depends")
    run("dpkg-deb", "--raw-extract", deb, "root")
    usr = tmp_path / "root/usr"
    for pattern in ("include/shoal.h", "lib/**/libshoal.so.0", "lib/**/libshoal.a", "lib/**/shoal.pc",
                    "lib/**/ShoalConfig.cmake", "lib/systemd/system/shoal-node.service",
                    "share/bash-completion/completions/shoal", "share/zsh/vendor-completions/_shoal",
                    "share/fish/vendor_completions.d/shoal.fish", "share/shoal/node.toml"):
        assert any(usr.glob(pattern)), pattern
    assert "ldconfig" in "".join(path.read_text() for path in (tmp_path / "root/DEBIAN").iterdir())
    page = gzip.decompress((usr / "share/man/man1/shoal.1.gz").read_bytes()).decode()
    assert page == run(usr / "bin/shoal", "manual")

    game = Game(Shoal(usr / "bin/shoal"), studio, tmp_path / "game")
    game.install(nginx.url)
    assert game.differences() == []


def commit_the_checkout(folder):
    def ignored(parent, names):
        return [name for name in names if Path(parent) == ROOT and name.startswith((".", "build"))]

    shutil.copytree(ROOT, folder, ignore=ignored)
    git = ("git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.com")
    run(*git, "init", "--initial-branch=main")
    run(*git, "add", ".")
    run(*git, "commit", "--no-gpg-sign", "--no-verify", "--message=Shoal")
    return folder.as_uri()


def reusing_the_builds_objects(objects):
    """Definitions that make each compile look to ccache as it did in the build: same flags, same folder."""
    settings = settings_of_the_build()
    same = r"CMAKE_(BUILD_TYPE|CXX_COMPILER|CXX_FLAGS\w*|\w+_LINKER_FLAGS)|SHOAL_(WERROR|PEERS|CURL)"
    launcher = f"env;--chdir={objects};{settings.get('CMAKE_CXX_COMPILER_LAUNCHER', '')}".rstrip(";")
    return [f"-DCMAKE_CXX_COMPILER_LAUNCHER={launcher}",
            *(f"-D{name}={value}" for name, value in settings.items() if re.fullmatch(same, name))]


def test_fetch_content_gives_both_libraries_and_leaves_the_parent_alone(hosts, assert_installs, tmp_path):
    checkout = tmp_path / "checkout"
    objects = checkout / "build"
    built = build(hosts / "fetched", f"-DREPOSITORY={commit_the_checkout(tmp_path / 'shoal')}",
                  f"-DCHECKOUT={checkout}", f"-DOBJECTS={objects}", *reusing_the_builds_objects(objects),
                  CCACHE_BASEDIR=str(checkout))
    assert_installs(built / "host_shared", shared=True)
    assert_installs(built / "host_static", shared=False)

    run("cmake", "--install", built, "--prefix", tmp_path / "prefix")
    assert not (tmp_path / "prefix").exists()
    assert "Total Tests: 0" in run("ctest", "--test-dir", built, "--show-only")
    assert not any(built.glob("CPack*")) and not any(built.glob("compile_commands.json"))
    assert not any(objects.rglob("libshoal_tracker.a"))
