"""Publish, install, update, verify and roll back, over each kind of source."""

from contextlib import contextmanager

import pytest

from tests.e2e.support.files import KIB, MIB, noise, write
from tests.e2e.support.processes import background, refusing_connections
from tests.e2e.support.roles import Game, downloaded, sent
from tests.harness.nginx import Nginx


@contextmanager
def stock_nginx(studio, cleanup):
    with Nginx(studio.repository, studio.home) as nginx:
        yield nginx.url
    cleanup.enter_context(refusing_connections(nginx.url))


@contextmanager
def shoal_serve(studio, cleanup):
    with background(studio.shoal.command("serve", studio.repository, "--listen", "127.0.0.1:0")) as server:
        announcement, _, url = server.stdout.readline().strip().rpartition(" ")
        assert announcement == "listening on"
        yield url
    cleanup.enter_context(refusing_connections(url))


@contextmanager
def usb_stick(studio, _cleanup):
    yield studio.repository
    studio.repository.rename(studio.home / "unplugged")


@pytest.mark.parametrize("origin", [stock_nginx, shoal_serve, usb_stick])
def test_install_update_and_then_roll_back_and_forward_offline(origin, studio, game, v1, cleanup):
    with origin(studio, cleanup) as source:
        assert game.install(source).json["version"] == "1"
        assert game.differences(v1) == []

        studio.publish_revision("2")
        update = game.run("update").json
        assert (update["from_version"], update["version"], update["changed"]) == ("1", "2", True)
        assert 2 * MIB < update["bytes"]["origin"] < 2 * MIB + 256 * KIB
        assert update["bytes"]["reused"] > 3 * MIB
        assert game.differences() == []
        assert game.run("verify").json["version"] == "2"

    rollback = game.run("rollback").json
    assert (rollback["version"], rollback["pinned"], rollback["requests"]) == ("1", True, 0)
    assert game.differences(v1) == []

    assert game.run("pin", "2").json["requests"] == 0
    assert game.differences() == []

    game.run("pin", "1")
    game.run("unpin")
    assert game.run("update").json["version"] == "2"
    assert game.differences() == []
    game.run("verify")


def test_reported_bytes_and_requests_are_those_in_the_servers_log(v1, game, nginx):
    install = game.install(nginx.url)
    log = nginx.take_log()
    assert install.json["requests"] == len(log)
    assert downloaded(install) == sent(request for request in log if request.status < 300)


def test_an_update_with_nothing_to_do_makes_one_request(installed, nginx):
    update = installed.run("update").json
    assert (update["changed"], update["files_written"]) == (False, 0)
    assert [request.path for request in nginx.take_log()] == ["/channels/stable.bin"]


def test_content_that_a_build_holds_twice_is_downloaded_once(studio, game, nginx):
    for name in "abcd":
        write(studio.build / name, noise(2 * MIB, "repeated"))
    size = studio.publish("1").json["size"]
    assert downloaded(game.install(nginx.url)) < size - 5 * MIB
    assert game.differences() == []


def test_an_install_can_be_moved(installed, studio, v1, tmp_path):
    moved = Game(installed.shoal, studio, installed.folder.rename(tmp_path / "moved"))
    studio.publish_revision("2")
    assert downloaded(moved.run("update")) < 3 * MIB
    assert moved.differences() == []
    moved.run("rollback")
    assert moved.differences(v1) == []
