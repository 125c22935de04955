"""Peers that hold different groups of one release."""

import pytest

from tests.e2e.support.files import KIB, MIB, noise, write
from tests.e2e.support.room import LAN, SLOW, from_origin, from_peers, uploaded, wait_to_share

VOICE = 6 * MIB + 100 * KIB
SONGS = 2 * MIB


@pytest.fixture
def owner_of(room, studio):
    """Version 2 has two languages, which share their songs, and a main group of next to nothing."""
    for path in (studio.build / "data").iterdir():
        path.unlink()
    for language in ("de", "fr"):
        write(studio.build / language / "songs", noise(SONGS, "songs"))
        write(studio.build / language / "voice", noise(VOICE, language))
    studio.configure("".join(f'[[group]]\nname = "{name}"\npaths = ["/{name}/"]\n' for name in ("de", "fr")))
    studio.publish("2", "--effort", "fast")
    (studio.build / "shoal.toml").unlink()

    def install(groups):
        owner = room.player()
        room.cdn.limit(None)
        assert owner.install("--groups", groups).wait() == 0
        room.cdn.limit(SLOW)
        return owner

    return install


def test_a_peer_fetches_just_the_groups_that_it_wants(owner_of, room):
    seeder = owner_of("all").seed(*LAN)
    wait_to_share(seeder, "2")
    player = room.player()
    client = player.install(*LAN, "--groups", "fr")
    assert from_peers(client) > (VOICE + SONGS) / 2 > from_origin(client)
    assert not (player.folder / "de/voice").exists() and player.start("verify").wait() == 0
    # Whole pieces travel: one for the main group, and the last ones of the songs and of the voice.
    assert uploaded(seeder) <= VOICE + SONGS + 3.5 * MIB


def test_a_peer_seeds_just_the_groups_that_it_has(owner_of, room):
    seeder = owner_of("fr").seed(*LAN)
    have, total = wait_to_share(seeder, "2")
    assert 8 <= have <= total - 6
    player = room.player()
    client = player.install(*LAN, "--groups", "all")
    assert VOICE / 2 < from_peers(client) < VOICE + SONGS + MIB and from_origin(client) >= VOICE
    assert room.is_exact(player) and "peer banned" not in client.stderr
