"""Root keys and signing keys: the ceremony, rotation, revocation and expiry."""

import shutil

import pytest

from tests.e2e.support.admin import title_file
from tests.e2e.support.files import fingerprint
from tests.e2e.support.keys import Keyring, days_later, each, public, starts, steal
from tests.e2e.support.nodes import Event
from tests.e2e.support.roles import Game, Studio
from tests.e2e.support.room import LAN
from tests.harness.process import wait_until


@pytest.fixture
def keys(studio):
    return Keyring(studio)


@pytest.fixture
def player(keys, studio, game):
    """At version 1, trusting the first title file."""
    studio.publish("1")
    game.install(studio.repository, trust=keys.title)
    return game


def states(report):
    return {channel["channel"]: channel["state"] for channel in report.json["channels"]}


def test_a_ceremony_goes_round_machines_that_have_one_key_each(shoal, studio, game, tmp_path):
    machines = [tmp_path / name for name in ("a", "b", "c")]
    for machine in machines:
        machine.mkdir()
        shoal.run("keygen", "root.key", cwd=machine)
    roots = each("--root", (machine / "root.key.pub" for machine in machines))
    asked = shoal.run("keys", "init", studio.repository, "--title", "game", *roots,
                      "--signer", studio.public_key, "--request", "first.request").json
    assert (asked["threshold"], asked["lacking"]["new_roots"]) == (2, 2)

    copies = [shutil.copy("first.request", machine) for machine in machines[:2]]
    for machine in machines[:2]:
        assert shoal.run("keys", "review", "first.request", cwd=machine).json == asked
        signed = shoal.run("keys", "sign", "first.request", "--key", "root.key", cwd=machine).json
        assert (signed["fingerprint"], signed["lacking"]["new_roots"]) == (asked["fingerprint"], 1)
    shoal.run("keys", "sign", "first.request", "--key", studio.key, expect=2)
    shoal.run("keys", "apply", studio.repository, copies[0], copies[0], expect=3)
    assert not studio.repository.exists()

    shoal.run("keys", "apply", studio.repository, *copies)
    studio.publish("1")
    game.install(studio.repository, trust=title_file(studio))
    assert game.differences() == []


def test_a_root_cannot_publish_and_a_signer_cannot_change_the_keys(keys, studio):
    studio.publish("1")
    before = fingerprint(studio.repository)
    add = ("--add-signer", public(keys.new("other")), "--key", studio.key)
    keys.rotate(*add, "--root-key", studio.key, expect=2)
    assert "lacks 1 of the 2" in keys.rotate(*add, "--root-key", keys.roots[0], expect=3).json["error"]
    studio.key = keys.roots[0]
    studio.publish("2", expect=3)
    assert fingerprint(studio.repository) == before


def replace_every_key(keys):
    keys.replace_signer("--remove-signer")
    old, keys.roots = keys.roots, [keys.new(name) for name in "de"]
    change = [*each("--remove-root", map(public, old)), *each("--add-root", map(public, keys.roots))]
    keys.rotate(*change, *each("--root-key", old[1:]), *keys.approval(), "--key", keys.signer)
    return keys.replace_signer("--revoke", "--keep-channel", "stable")


def test_installs_follow_every_rotation_from_their_first_title_file(keys, player, studio, shoal, tmp_path):
    first = studio.copy_build()
    assert replace_every_key(keys).json["key_set"] == 4
    studio.publish_revision("2")
    assert player.run("update").json["version"] == "2"
    assert starts(player, "--trust", keys.title)
    player.run("rollback")
    assert starts(player, "--trust", keys.title) and player.differences(first) == []

    newcomer = Game(shoal, studio, tmp_path / "newcomer")
    newcomer.install(studio.repository, "--version", "1", trust=keys.title)
    assert starts(newcomer, "--trust", keys.title) and newcomer.differences(first) == []


def test_a_release_starts_offline_under_a_title_file_with_newer_roots(keys, player, studio, shoal, tmp_path):
    replace_every_key(keys)
    assert starts(player, "--trust", title_file(studio))

    other = Studio(shoal, tmp_path / "other")
    other.publish("1", "--title", "game")
    assert not starts(player, "--trust", title_file(other))


def test_a_node_follows_too_and_passes_the_keys_on(keys, player, studio, faulty, tmp_path, cleanup):
    event = Event(studio, tmp_path, cleanup)
    node = event.warm_node(faulty.url, "--check-interval", "0.05", trust=keys.title)
    thief = steal(studio)
    replace_every_key(keys)
    studio.publish_revision("2")
    node.wait_for_complete("2")

    thief.publish("3")
    faulty.root = thief.repository
    node.kill()
    node.start()
    wait_until(lambda: node.title()["channels"][0]["error"], "the node to refuse the thief's channel")
    newcomer = event.game()
    newcomer.install(node.url, trust=keys.title)
    player.run("update", "--source", node.url)
    assert newcomer.differences() == player.differences() == []


def test_a_studio_that_began_with_one_key_can_retire_it(studio, v1, game, shoal):
    game.install(studio.repository)
    first, root, signer = studio.key, studio.home / "root", studio.home / "signer"
    for key in (root, signer):
        shoal.run("keygen", key)
    shoal.run("keys", "rotate", studio.repository, "--trust", public(first), "--key", signer,
              "--remove-root", public(first), "--add-root", public(root), *each("--root-key", [first, root]),
              "--remove-signer", public(first), "--add-signer", public(signer))
    studio.publish("2", expect=3)
    studio.key = signer
    studio.publish_revision("2")
    assert game.run("update").json["version"] == "2"


def test_a_lost_key_is_named_by_its_id(keys, studio):
    lost = keys.run("list").json["roots"][2]
    assert lost not in keys.rotate("--remove-root", lost.upper(), *keys.approval()).json["roots"]


def test_root_keys_sign_nothing_for_a_repository_whose_keys_were_swapped(keys, studio):
    shutil.rmtree(studio.repository)
    studio.publish("1", "--title", "game")
    keys.rotate("--add-root", public(keys.roots[0]), "--request", "next.request", expect=3)


def test_a_revoked_keys_channels_are_void_until_the_studio_vouches_for_them(keys, player, studio):
    studio.publish_revision("2", "--channel", "beta")
    assert states(keys.replace_signer("--revoke")) == {"beta": "revoked", "stable": "revoked"}
    assert "revoked" in player.run("update", "--channel", "beta", expect=3).json["error"]
    # The channel that it has seen before is no longer good either.
    player.run("update", expect=3)
    assert starts(player, "--trust", keys.title)

    kept = keys.run("resign", "--key", studio.key, "--keep-channel", "beta")
    assert states(kept) == {"beta": "valid", "stable": "revoked"}
    assert player.run("update", "--channel", "beta").json["version"] == "2"
    player.run("update", "--channel", "stable", expect=3)
    studio.publish_revision("3")
    assert player.run("update", "--channel", "stable").json["version"] == "3"


@pytest.mark.parametrize("command", ["update", "poll"])
def test_a_thiefs_staged_release_is_dropped_once_the_revocation_is_seen(command, keys, player, studio, shoal):
    thief = steal(studio)
    thief.publish("2")
    player.run("update", "--source", thief.repository, "--stage")
    keys.replace_signer("--revoke")
    shutil.copytree(studio.repository / "keys", thief.repository / "keys", dirs_exist_ok=True)
    # A channel that stays the same does not keep an install from looking for keys.
    player.shoal = days_later(shoal, 2)
    player.run(command, expect=3)

    shutil.rmtree(thief.repository)
    player.run("update", expect=4)
    assert starts(player) and player.differences() == []


def test_a_pin_does_not_commit_what_a_thief_staged(keys, player, studio):
    thief = steal(studio)
    thief.publish("2")
    player.run("update", "--source", thief.repository, "--stage")
    keys.replace_signer("--revoke", "--keep-channel", "stable")
    studio.publish_revision("2")
    shutil.copytree(studio.repository, thief.repository, dirs_exist_ok=True)
    player.run("poll")
    player.run("pin", "2")
    assert player.differences() == []


def test_an_expired_channel_stops_updates_and_nothing_else(keys, player, studio, shoal):
    refresh = ("refresh", studio.repository, "--key", studio.key)
    assert "--expires" in shoal.run(*refresh, expect=2).json["error"]
    shoal.run(*refresh, "--expires", "7d")
    studio.publish_revision("2")
    player.shoal = days_later(shoal, 6)
    assert player.run("update").json["version"] == "2"

    player.shoal = studio.shoal = days_later(shoal, 8)
    assert "expired" in player.run("update", expect=3).json["error"]
    assert states(keys.run("list")) == {"stable": "expired"}
    assert starts(player, "--trust", keys.title)
    (player.folder / "data/music.pak").unlink()
    player.run("repair")
    assert player.differences() == []
    player.run("rollback")
    assert starts(player, "--trust", keys.title)

    assert states(studio.shoal.run(*refresh)) == {"stable": "valid"}
    player.run("update")
    studio.shoal.run(*refresh, "--expires", "never")
    player.shoal = days_later(shoal, 1000)
    player.run("update")


def test_an_expired_channel_costs_a_repair_only_its_peers(room, studio, shoal):
    player = room.owner()
    days_later(shoal, -2).run("refresh", studio.repository, "--key", studio.key, "--expires", "1d")
    (player.folder / "settings.ini").unlink()
    repair = player.start("repair", *LAN)
    assert repair.wait() == 0 and "without peers" in repair.stderr and room.is_exact(player)
