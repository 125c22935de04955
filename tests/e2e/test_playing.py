"""Groups, resolve, the circuit breaker and host versions, as the command line offers them."""

import zipfile
from pathlib import Path

import pytest

from tests.e2e.support.files import KIB, MIB, noise, overwrite_unnoticed, write
from tests.e2e.support.processes import background
from tests.e2e.support.roles import METADATA_BYTES, downloaded

GROUPS = """
critical = ["bin/*"]

[[group]]
name = "world"
paths = ["data/world.pak", "data/season-*"]

[[group]]
name = "music"
paths = ["data/music.pak"]
tags = ["quality=high"]
"""


def publish_program(studio, version, script, *flags):
    write(studio.build / "bin/game", f"#!/bin/sh\n{script}\n".encode())
    studio.publish(version, *flags)


def play(game, *flags, expect=0):
    return game.run("run", *flags, "--", "./bin/game", expect=expect)


def held(game):
    return sorted(path.name for path in (game.folder / "data").iterdir())


@pytest.fixture
def confirmed(studio, game):
    publish_program(studio, "1", "exit 0")
    game.install(studio.repository)
    play(game)
    assert game.status()["confirmed"]
    return game


def test_groups_are_listed_added_and_dropped(studio, game, nginx):
    studio.configure(GROUPS)
    studio.publish("1")
    assert downloaded(game.install(nginx.url, "--groups", "none")) < 256 * KIB + METADATA_BYTES
    assert held(game) == []
    game.run("groups", "--add", "quality=high")
    assert held(game) == ["music.pak"]
    game.run("groups", "--add", "world", "--drop", "music")
    assert held(game) == ["season-0.pak", "world.pak"]
    chosen = {group["name"]: group["chosen"] for group in game.run("groups").json["groups"]}
    assert chosen == {"main": True, "world": True, "music": False}


def test_a_file_that_the_game_asks_for_jumps_the_queue(studio, game, shoal, nginx):
    studio.configure(GROUPS)
    write(studio.build / "data/season-z.pak", noise(20 * KIB, "wanted"))
    publish_program(studio, "1", "exit 0")
    # At this rate the rest would take over a minute.
    flags = ["-v", "--trust", studio.public_key, "--limit", "50KB/s"]
    with background(shoal.command("install", nginx.url, game.folder, *flags)) as installer:
        assert any("playable" in line for line in installer.stderr)
        [found] = game.run("resolve", "data/season-z.pak").json["files"]
        assert Path(found["file"]).read_bytes() == noise(20 * KIB, "wanted")
        play(game)
        assert installer.poll() is None
    assert game.run("groups", "--fetch").json["complete"]
    assert held(game) == ["season-0.pak", "season-z.pak", "world.pak"]


def test_stored_entries_of_an_apk_are_not_copied(studio, game, nginx, v1, tmp_path):
    apk = tmp_path / "base.apk"
    with zipfile.ZipFile(apk, "w") as archive:
        archive.write(v1 / "data/world.pak", "assets/data/world.pak")
        archive.write(v1 / "data/music.pak", "assets/data/music.pak", zipfile.ZIP_DEFLATED)
    assert downloaded(game.install(nginx.url, "--base", f"{apk}!assets")) < 2 * MIB
    assert held(game) == ["music.pak", "season-0.pak"]
    [found] = game.run("resolve", "--hash", "data/world.pak").json["files"]
    assert found["file"] == str(apk)
    assert apk.read_bytes()[found["offset"]:][:found["size"]] == (v1 / "data/world.pak").read_bytes()


def test_run_repairs_a_critical_file_before_the_game_starts(studio, game):
    studio.configure(GROUPS)
    publish_program(studio, "1", "exit 0")
    game.install(studio.repository)
    overwrite_unnoticed(game.folder / "bin/game", len("#!/bin/sh\nexit "), b"9")
    play(game)


def test_good_bad_bad_offline(studio, confirmed):
    publish_program(studio, "2", "exit 42")
    confirmed.run("update")
    play(confirmed, expect=42)
    publish_program(studio, "3", "kill -SEGV $$")
    confirmed.run("update")
    hidden = studio.repository.rename(studio.home / "unplugged")
    for _ in range(3):
        play(confirmed, expect=139)
    status = confirmed.status()
    assert (status["version"], status["quarantined"], status["pinned"]) == ("1", ["3"], False)
    play(confirmed)

    hidden.rename(studio.repository)
    assert confirmed.run("update").json["version"] == "1"
    publish_program(studio, "4", "true")
    assert confirmed.run("update").json["version"] == "4"


def test_a_release_that_lost_its_program_falls_back(studio, confirmed):
    (studio.build / "bin/game").rename(studio.build / "bin/gaem")
    (studio.build / "start").unlink()
    studio.publish("2")
    confirmed.run("update")
    for _ in range(3):
        confirmed.run("run", "--", "./mistyped", expect=2)
    assert confirmed.status()["failures"] == 0
    for _ in range(3):
        play(confirmed, expect=2)
    play(confirmed)


def test_a_game_that_lasts_is_confirmed_however_it_ends(studio, confirmed, shoal):
    confirms = f"until {shoal.binary} status . --json | grep -q '\"confirmed\":true'; do sleep 0.05; done"
    publish_program(studio, "2", f"{confirms}; exit 7")
    confirmed.run("update")
    play(confirmed, "--confirm-after", "0.1", expect=7)
    assert confirmed.status()["failures"] == 0


def test_a_launcher_reports_for_itself(studio, confirmed):
    publish_program(studio, "2", "exit 1")
    confirmed.run("update")
    assert [confirmed.run("fail").json["fell_back"] for _ in range(3)] == [False, False, True]
    confirmed.run("pin", "2")
    confirmed.run("confirm")
    assert confirmed.status()["quarantined"] == []


def test_hosts_and_a_minimum_version(studio, game, nginx):
    publish_program(studio, "1", "exit 0", "--requires", "unity=2021.3.15f1")
    game.install(nginx.url, "--host", "unity=2022.1.0f1", expect=8)
    game.install(nginx.url, "--host", "unity=2021.3.15f1")
    publish_program(studio, "2", "true", "--min-version", "2", "--meta", "notes=Fixes a cheat")
    play(game)
    polled = game.run("poll").json
    assert (polled["verdict"], polled["offered_meta"]) == ("update required", {"notes": "Fixes a cheat"})
    assert "shoal update" in play(game, expect=8).json["error"]
    game.run("update")
    play(game)


def test_a_metered_link_gets_required_groups_and_asks_first(studio, game, nginx):
    studio.configure(GROUPS)
    studio.publish("1")
    asked = game.install(nginx.url, "--metered", "--max-download", "100KB", expect=9)
    assert downloaded(asked) < METADATA_BYTES
    allowed = game.install(nginx.url, "--metered", "--max-download", str(asked.json["download_bytes"]))
    assert not allowed.json["complete"]
    assert held(game) == []
