"""The fixtures of tests/e2e, with shoal.exe under Wine as `shoal`. `./dev windows` runs these tests."""

import itertools
import subprocess
import zipfile
from pathlib import Path

import pytest

from tests.e2e.conftest import *  # noqa: F401,F403
from tests.e2e.conftest import BINARY
from tests.e2e.support.processes import HANG_SECONDS, background
from tests.e2e.support.roles import Studio
from tests.harness.cli import Shoal
from tests.harness.wine import BUILD, Wine

COMPILE = ("x86_64-w64-mingw32-gcc-posix", "-Wall", "-Werror")


class PortableStudio(Studio):
    """Its build has no link and no executable bit."""

    def _make_build(self):
        super()._make_build()
        (self.build / "start").unlink()
        (self.build / "bin/game").chmod(0o644)


@pytest.fixture(scope="session")
def wine(tmp_path_factory):
    with Wine(tmp_path_factory.mktemp("wine") / "home") as running:
        yield running


@pytest.fixture
def start_wine(tmp_path, cleanup):
    """Another machine, with settings or a network of its own."""
    homes = (tmp_path / f"wine-{number}" for number in itertools.count())
    return lambda **options: cleanup.enter_context(Wine(next(homes), **options))


@pytest.fixture
def shoal(wine):
    return wine.shoal()


@pytest.fixture
def linux():
    return Shoal(BINARY, timeout=HANG_SECONDS)


@pytest.fixture
def studio(shoal, tmp_path):
    return PortableStudio(shoal, tmp_path / "studio")


@pytest.fixture(scope="session")
def package(tmp_path_factory):
    """The zip, unpacked."""
    folder = tmp_path_factory.mktemp("package")
    (archive,) = BUILD.glob("shoal-*.zip")
    with zipfile.ZipFile(archive) as contents:
        contents.extractall(folder)
    return folder / archive.stem


@pytest.fixture(scope="session")
def holder(tmp_path_factory):
    program = tmp_path_factory.mktemp("holder") / "holder.exe"
    subprocess.run([*COMPILE, Path(__file__).with_name("holder.c"), "-o", program], check=True)
    return program


@pytest.fixture
def hold(wine, holder, cleanup):
    """Opens a file as a virus scanner does. Gives a function that lets go of it."""

    def start(path):
        process = cleanup.enter_context(background([*wine.launcher, holder, path]))
        assert process.stdout.readline().strip() == "holding"
        return lambda: process.communicate("", HANG_SECONDS)

    return start
