"""Fixtures. Run from the root of the checkout: `python3 -m pytest tests/e2e`; SHOAL names the program."""

import os
import shutil
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.e2e.support.faulty_server import FaultyServer
from tests.e2e.support.processes import HANG_SECONDS, skip_or_fail
from tests.e2e.support.roles import Game, Studio
from tests.e2e.support.room import Room
from tests.harness.cdn import Cdn
from tests.harness.cli import Shoal
from tests.harness.network import Network, NetworkUnavailable
from tests.harness.nginx import Nginx

BINARY = Path(os.environ.get("SHOAL", Path(__file__).parents[2] / "build/bin/shoal")).resolve()


@pytest.fixture(autouse=True)
def isolation(tmp_path, monkeypatch):
    """No proxy or shoal.toml of the developer's applies, and no big file is left behind."""
    for name in list(os.environ):
        if name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)
    yield
    shutil.rmtree(tmp_path)


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def shoal():
    return Shoal(BINARY, timeout=HANG_SECONDS)


@pytest.fixture
def studio(shoal, tmp_path):
    """A key and a small build, not published yet."""
    return Studio(shoal, tmp_path / "studio")


@pytest.fixture
def game(shoal, studio, tmp_path):
    """A player's folder, not installed yet."""
    return Game(shoal, studio, tmp_path / "player/game")


@pytest.fixture
def start_nginx(studio, tmp_path, cleanup):
    def start(config="", root=studio.repository, **options):
        return cleanup.enter_context(Nginx(root, tmp_path, config, **options))

    return start


@pytest.fixture
def nginx(start_nginx):
    return start_nginx()


@pytest.fixture
def start_faulty(studio, cleanup):
    return lambda *fault: cleanup.enter_context(FaultyServer(studio.repository, *fault))


@pytest.fixture
def faulty(start_faulty):
    return start_faulty()


@pytest.fixture
def v1(studio):
    """Publishes the small build as version 1, and gives a copy of it."""
    studio.publish("1")
    return studio.copy_build()


@pytest.fixture
def installed(v1, game, nginx):
    """The game at version 1, from nginx, whose log is empty."""
    game.install(nginx.url)
    nginx.take_log()
    return game


@pytest.fixture
def network(tmp_path, cleanup):
    """No hosts yet, and no way out."""
    try:
        return cleanup.enter_context(Network(tmp_path))
    except NetworkUnavailable as error:
        skip_or_fail(str(error))


@pytest.fixture
def internet(network):
    """A subnet beyond the router, with addresses that are not private."""
    return network.subnet("198.51.100.0/24")


@pytest.fixture
def cdn(internet, studio):
    """The studio's repository on a host of `internet`."""
    return Cdn(internet.host(), studio.repository)


@pytest.fixture
def room(network, cdn, studio):
    return Room(network, cdn, studio)
