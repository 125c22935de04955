"""The swarm is plain BitTorrent: other people's trackers and clients take part."""

import pytest

from tests.e2e.support.files import KIB, files_in
from tests.e2e.support.processes import program
from tests.e2e.support.room import INTERNET, start_aria2, uploaded
from tests.harness.trackers import opentracker, shoal_tracker


@pytest.mark.parametrize("scheme", ["http", "udp"])
@pytest.mark.parametrize("maker", ["shoal", "opentracker"])
def test_peers_meet_through_a_tracker(maker, scheme, room, internet, shoal):
    if maker == "shoal":
        tracker = shoal_tracker(internet.host(), shoal)
    else:
        program("opentracker", "opentracker")
        tracker = opentracker(internet.host(), [room.info_hash()])
    room.set_channel("--tracker", tracker.url(scheme))
    room.owner(internet).seed(*INTERNET)
    tracker.wait_for_peers(room.info_hash())
    player = room.player()
    room.assert_served_by_peers(player, player.install(*INTERNET))


def test_aria2_downloads_from_shoal_and_seeds_to_it(room, studio, internet, shoal, tmp_path):
    tracker = shoal_tracker(internet.host(), shoal)
    flags = (*INTERNET, "--tracker", tracker.url())
    seeder = room.owner(internet).seed(*flags)
    tracker.wait_for_peers(room.info_hash())

    # aria2 checks every piece against the torrent's SHA-1.
    mirror = internet.host()
    aria2 = start_aria2(mirror, room.torrent(), tmp_path / "mirror", tracker, "--seed-ratio=0.0",
                        "--on-bt-download-complete=/bin/echo")
    aria2.wait_for(f"^\\w+ 1 {tmp_path}/mirror/")
    stream = max(files_in(tmp_path / "mirror"), key=lambda path: path.stat().st_size).read_bytes()
    assert (studio.build / "data/music.pak").read_bytes()[:4 * KIB] in stream
    assert uploaded(seeder) >= room.size

    room.cdn.limit(300 * KIB)
    player = room.player()
    room.assert_served_by_peers(player, player.install(*flags))
