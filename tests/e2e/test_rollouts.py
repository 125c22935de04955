"""A staged launch, with a few real installs. tests/engine/publish/rollout_test.cpp has the large numbers."""

import hashlib
import itertools

import pytest

from tests.e2e.support.roles import METADATA_BYTES, Game, downloaded


def place(device, release):
    """As docs/rollouts.md gives it, in percent."""
    digest = hashlib.sha256(bytes.fromhex(release) + device.encode()).digest()
    return int.from_bytes(digest[:8], "little") % 10_000 / 100


class Fleet:
    """Version 2 is out to 1%. The devices' places in it are below 1, below 10, and above."""

    def __init__(self, studio, folder):
        studio.publish("1")
        self.first_build = studio.copy_build()
        self.games = [Game(studio.shoal, studio, folder / name) for name in ("early", "middle", "late")]
        for game in self.games:
            game.install(studio.repository)
        release = studio.publish_revision("2", "--rollout", "1").json["release"]
        self._ids = [
            next(it for it in map(str, itertools.count()) if least <= place(it, release) < most)
            for least, most in ((0, 1), (1, 10), (10, 100))
        ]

    def update(self, count=3):
        """Gives the versions of the first `count` devices."""
        flags = [("--device-id", device) for device in self._ids] or [()] * count
        self.results = [game.run("update", *own) for game, own in zip(self.games, flags)]
        self._ids = []  # An install remembers its own.
        return [result.json["version"] for result in self.results]


@pytest.fixture
def fleet(studio, tmp_path):
    fleet = Fleet(studio, tmp_path)
    assert fleet.update() == ["2", "1", "1"]
    return fleet


def withdraw(studio, version):
    return studio.shoal.run("withdraw", studio.repository, version, "--key", studio.key)


def test_a_rollout_widens_and_a_rollback_downloads_no_content(fleet, studio):
    assert studio.promote("2", "--rollout", "10").json["rollout"] == 10
    assert fleet.update() == ["2", "2", "1"]
    studio.promote("2", "--rollout", "100")
    assert fleet.update() == ["2", "2", "2"]
    assert all(game.differences() == [] for game in fleet.games)

    studio.promote("1")
    assert fleet.update() == ["1", "1", "1"]
    assert all(downloaded(result) < METADATA_BYTES for result in fleet.results)
    assert all(game.differences(fleet.first_build) == [] for game in fleet.games)


def test_a_halt_leaves_updated_devices_alone(fleet, studio):
    studio.promote("2", "--rollout", "100")
    assert fleet.update(2) == ["2", "2"]
    studio.promote("2", "--rollout", "0")
    assert fleet.update() == ["2", "2", "1"]


def test_a_halt_keeps_a_staged_release_from_being_committed(fleet, studio):
    studio.promote("2", "--rollout", "10")
    assert fleet.games[1].run("update", "--stage").json["staged"]
    studio.promote("2", "--rollout", "0")
    assert fleet.update() == ["2", "1", "1"]


@pytest.mark.parametrize("moved_back", [False, True])
def test_a_withdrawal_and_its_hotfix_concern_only_that_versions_players(moved_back, fleet, studio):
    withdraw(studio, "2")
    if moved_back:
        assert fleet.update() == ["1", "1", "1"]
        assert [result.json["changed"] for result in fleet.results] == [True, False, False]
        assert downloaded(fleet.results[0]) < METADATA_BYTES
    (studio.build / "settings.ini").write_text("volume = 8\n")
    studio.publish("2.1", "--replaces", "2")
    assert fleet.update() == ["2.1", "1", "1"]
    assert fleet.games[0].differences() == [] and downloaded(fleet.results[0]) < 2 * METADATA_BYTES
    studio.promote("2.1")
    assert fleet.update() == ["2.1"] * 3


def test_releases_lists_channels_shares_and_history(studio, v1, shoal):
    studio.publish("2", "--rollout", "50")
    withdraw(studio, "2")
    studio.publish("3", "--channel", "beta")
    studio.promote("3", "--rollout", "0.5%")
    beta, stable = shoal.run("releases", studio.repository).json["channels"]
    assert (beta["channel"], beta["version"]) == ("beta", "3")
    assert [(it["version"], it["rollout"]) for it in stable["offers"]] == [("3", 0.5), ("1", 100)]
    assert [(it["version"], it["withdrawn"]) for it in stable["history"]] == [
        ("3", False), ("2", True), ("1", False)
    ]
