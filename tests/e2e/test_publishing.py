"""What a studio can publish, and what is refused."""

import os
import shutil
import threading

import pytest

from tests.e2e.support.files import MIB, files_in, fingerprint, noise, overwrite_unnoticed, write
from tests.e2e.support.processes import launched_by, program, unprivileged
from tests.e2e.support.roles import METADATA_BYTES, Studio


def assert_publishing_stops_at(name, studio):
    channel = studio.channel_file.read_bytes()
    assert name in studio.publish("2", expect=2).json["error"]
    assert studio.channel_file.read_bytes() == channel


@pytest.mark.parametrize("name", ["data/music.pak", "screenshots"])
def test_what_cannot_be_read_stops_publishing(name, studio, v1, cleanup):
    studio.shoal = unprivileged(studio.shoal)
    (studio.build / name).chmod(0)
    cleanup.callback((studio.build / name).chmod, 0o700)
    assert_publishing_stops_at(name, studio)


def test_a_file_that_changes_while_it_is_read_stops_publishing(studio, v1):
    growing = studio.build / "still-building.pak"
    write(growing, noise(32 * MIB, "growing"))
    finished = threading.Event()

    def keep_writing():
        with growing.open("ab", buffering=0) as file:
            while not finished.wait(0.0005):
                file.write(b"more")

    writer = threading.Thread(target=keep_writing)
    writer.start()
    try:
        assert_publishing_stops_at(growing.name, studio)
    finally:
        finished.set()
        writer.join()


def test_a_special_file_stops_publishing(studio, v1):
    os.mkfifo(studio.build / "data/pipe")
    assert_publishing_stops_at("data/pipe", studio)


@pytest.mark.parametrize("is_absolute", [False, True])
def test_a_link_that_leaves_the_tree_stops_publishing(is_absolute, studio, v1):
    (studio.build / "data/way-out").symlink_to(studio.public_key if is_absolute else "../../key.pub")
    assert_publishing_stops_at("data/way-out", studio)


def test_names_that_windows_or_macos_cannot_hold_are_named(studio, game):
    names = ["aux.png", "level.map", "LEVEL.map", "trailing."]
    for name in names:
        write(studio.build / name, name.encode())
    warnings = studio.publish("1").stderr
    assert [name for name in names if name not in warnings] == []
    game.install(studio.repository)
    assert game.differences() == []


def test_publishing_the_same_version_and_content_again_changes_nothing(studio, v1):
    before = fingerprint(studio.repository)
    again = studio.publish("1").json
    assert (again["changed"], again["bytes_added"]) == (False, 0)
    assert fingerprint(studio.repository) == before


def test_a_version_cannot_get_other_content(studio, v1):
    before = fingerprint(studio.repository)
    studio.revise()
    studio.publish("1", expect=2)
    assert fingerprint(studio.repository) == before


def test_the_later_publish_wins_whatever_the_clock_and_the_version_say(studio, game, shoal):
    studio.publish("1.9")
    game.install(studio.repository)
    studio.shoal = launched_by(shoal, program("faketime", "faketime"), "--exclude-monotonic", "-f", "-1d")
    studio.publish_revision("1.10")
    assert game.run("update").json["version"] == "1.10"
    assert game.differences() == []


def test_a_change_that_keeps_size_and_time_is_published(installed, studio):
    overwrite_unnoticed(studio.build / "data/music.pak", 1000, b"same size, same time")
    studio.publish("2")
    installed.run("update")
    assert installed.differences() == []


def test_promote_offers_a_tested_release_without_storing_it_again(installed, studio):
    beta = studio.publish_revision("2", "--channel", "beta").json
    assert installed.run("update").json["version"] == "1"

    promoted = studio.promote("2", "--from", "beta", "--no-patch").json
    assert promoted["release"] == beta["release"]
    assert promoted["bytes_added"] < METADATA_BYTES
    assert installed.run("update").json["version"] == "2"
    assert installed.differences() == []


def test_promoting_an_older_version_takes_players_back(installed, studio, v1):
    studio.publish_revision("2")
    installed.run("update")
    studio.promote("1")
    assert installed.run("update").json["version"] == "1"
    assert installed.differences(v1) == []


def test_title_and_metadata_reach_the_player(studio, game):
    studio.publish("1", "--title", "reef", "--meta", "notes=a=b, 新", "--meta", "build=77")
    game.install(studio.repository)
    status = game.status()
    assert (status["title"], status["meta"]) == ("reef", {"notes": "a=b, 新", "build": "77"})
    assert status["size"] == sum(path.stat().st_size for path in files_in(studio.build))


@pytest.mark.parametrize("place", ["build", "working folder", "flag"])
def test_shoal_toml_names_the_title_and_marks_paths(place, studio, game, tmp_path):
    write(studio.build / "tools/launch.sh", b"#!/bin/sh\n")
    expected = studio.copy_build()
    (expected / "tools/launch.sh").chmod(0o755)
    write(studio.build / "bin/game.pdb", b"symbols")
    folder = {"build": studio.build, "working folder": tmp_path, "flag": studio.home}[place]
    (folder / "shoal.toml").write_text('title = "reef"\nexclude = ["*.pdb"]\nexecutable = ["tools/*.sh"]\n')

    flags = ["--config", folder / "shoal.toml"] if place == "flag" else []
    assert studio.publish("1", *flags).json["title"] == "reef"
    game.install(studio.repository)
    assert game.differences(expected) == []


def test_a_misspelt_key_in_shoal_toml_stops_publishing(studio, v1):
    studio.configure('exlude = ["*.pdb"]')
    assert_publishing_stops_at("exlude", studio)


def test_a_rotten_pack_is_not_passed_on_to_the_next_release(studio, v1, game):
    overwrite_unnoticed(max(studio.objects(), key=lambda path: path.stat().st_size), MIB, b"rot")
    studio.publish("1", expect=6)
    studio.promote("1", "--channel", "beta", expect=6)
    assert "damaged" in studio.publish_revision("2").stderr
    game.install(studio.repository)
    assert game.differences() == []


def test_a_repository_that_lost_its_objects_goes_on_serving_its_installs(installed, studio):
    shutil.rmtree(studio.repository / "objects")
    assert "history" in studio.publish_revision("2").stderr
    installed.run("update")
    assert installed.differences() == []


def test_a_new_key_takes_over_an_install_only_when_it_succeeds(studio, game, shoal, tmp_path):
    studio.publish("1", "--title", "harbour")
    studio.publish_revision("2")
    game.install(studio.repository)
    successor = Studio(shoal, tmp_path / "successor")
    successor.publish("1", "--title", "harbour")

    game.install(successor.repository, "--version", "typo", trust=successor.public_key, expect=8)
    studio.publish_revision("3")
    assert game.run("update").json["version"] == "3"
    game.install(successor.repository, trust=successor.public_key)
    assert game.differences(successor.build) == []
