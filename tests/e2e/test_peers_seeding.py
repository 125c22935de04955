"""`shoal seed` serves from the installed files, and `shoal serve --peers` from the packs."""

import shutil

import pytest

from tests.e2e.support.files import KIB, MIB, fingerprint, noise, overwrite, overwrite_unnoticed, write
from tests.e2e.support.room import (BRISK, INTERNET, LAN, LEAVE, STAY, from_origin, from_peers, uploaded,
                                    wait_to_share)
from tests.harness.player import seeding_port
from tests.harness.trackers import shoal_tracker

MAPS = "data/maps.pak"


def state_size(player):
    return sum(path.stat().st_size for path in (player.folder / ".shoal").rglob("*") if path.is_file())


def test_seeding_needs_no_second_copy_and_changes_no_file(room):
    owner, player = room.owner(), room.player()
    before = fingerprint(owner.folder / "data"), state_size(owner)
    seeder = owner.seed(*LAN)
    have, total = wait_to_share(seeder, "1")
    assert have == total
    room.assert_served_by_peers(player, player.install(*LAN))
    assert seeder.stop() == 0
    assert fingerprint(owner.folder / "data") == before[0]
    assert state_size(owner) < before[1] + 64 * KIB


def test_a_player_on_an_older_release_serves_the_pieces_that_it_can_build(room, studio):
    owner, player = room.owner(), room.player()
    studio.revise(MIB)
    studio.publish("2", "--effort", "fast")
    seeder = owner.seed(*LAN)
    have, total = wait_to_share(seeder, "2")
    assert total / 2 < have < total
    client = player.install(*LAN)
    room.assert_served_by_peers(player, client)
    assert from_origin(client) > MIB


def test_one_seeder_serves_several_folders(room, studio):
    owner = room.owner()
    v1 = studio.copy_build()
    write(studio.build / MAPS, noise(8 * MIB, "other maps"))
    studio.publish("2", "--effort", "fast", "--channel", "beta")
    beta = room.player(host=owner.host)
    room.cdn.limit(None)
    assert beta.install("--channel", "beta").wait() == 0
    room.cdn.limit(MIB)
    owner.seed(beta.folder, *LAN)
    tester, player = room.player(), room.player()
    room.assert_served_by_peers(tester, tester.install(*LAN, *LEAVE, "--channel", "beta"))
    tester.host.limit_sending(KIB)
    assert from_peers(player.install(*LAN)) > room.size / 2
    assert room.is_exact(player, v1)


@pytest.mark.parametrize("change, while_seeding", [(overwrite, True), (overwrite_unnoticed, False)])
def test_a_changed_file_stops_being_offered_and_harms_no_one(change, while_seeding, room):
    owner, player = room.owner(), room.player()
    seeder = owner.seed(*LAN) if while_seeding else None
    change(owner.folder / "data/music.pak", 500 * KIB, b"a mod")
    seeder = seeder or owner.seed(*LAN)
    _, total = wait_to_share(seeder, "1")
    client = player.install(*LAN, *LEAVE)
    room.assert_served_by_peers(player, client)
    assert "peer banned" not in client.stderr
    offered = room.prober(owner, seeder)
    seeder.wait_until(lambda: total / 2 < len(offered()) < total, "the changed piece to be withdrawn")
    assert b"a mod" in (owner.folder / "data/music.pak").read_bytes()


def test_a_seeder_outlives_its_folder(room):
    owner, player = room.owner(), room.player()
    seeder = owner.seed(*LAN)
    shutil.rmtree(owner.folder)
    client = player.install(*LAN)
    seeder.wait_for_log("no longer sharing")
    room.cdn.limit(None)
    client.result()
    assert room.is_exact(player)
    assert seeder.stop() == 0
    assert not owner.folder.exists()


def test_small_empty_and_repeated_files_are_shared_but_not_the_players_settings(room, studio):
    for number in range(1000):
        write(studio.build / f"scripts/{number % 30}/{number}.lua", noise(number % 700, number))
    write(studio.build / "zeros.pak", bytes(3 * MIB))
    shutil.copy(studio.build / "data/music.pak", studio.build / "copy.pak")
    (studio.home / "shoal.toml").write_text('user = ["settings.ini"]')
    studio.publish("2", "--no-patch", "--config", studio.home / "shoal.toml")
    owner, player = room.owner(), room.player()
    write(owner.folder / "settings.ini", b"volume = 9\n")
    owner.seed(*LAN)
    room.assert_served_by_peers(player, player.install(*LAN))


def test_a_seeder_starts_while_the_origin_is_down(room):
    owner, player = room.player(), room.player()
    assert room.assert_served_by_origin(owner, *LAN, *LEAVE).wait() == 0
    room.cdn.stop()
    seeder = owner.seed(*LAN)
    wait_to_share(seeder, "1")
    room.cdn.start()
    room.assert_served_by_peers(player, player.install(*LAN))


def test_peers_finish_an_install_whose_origin_dies(room):
    owner, player = room.owner(), room.player()
    owner.seed(*LAN)
    owner.host.limit_sending(6 * MIB)
    client = player.install(*LAN)
    client.wait_until(lambda: player.host.bytes_received() > 2 * MIB, "the download")
    room.cdn.stop()
    room.assert_served_by_peers(player, client)


def test_seeding_blocks_neither_the_game_nor_an_update(room, studio, shoal):
    owner, player = room.owner(), room.player()
    seeder = owner.seed(*LAN, "--refresh", "1")
    shoal.run("run", owner.folder, "--", "true")
    shoal.run("verify", owner.folder)

    write(studio.build / MAPS, noise(8 * MIB, "new maps"))
    studio.publish("2", "--effort", "fast")
    room.cdn.limit(None)
    assert owner.update().wait() == 0
    assert room.is_exact(owner)
    room.cdn.limit(MIB)
    seeder.wait_for_log(r"sharing version=2 pieces=(\d+)/\1\b")
    room.assert_served_by_peers(player, player.install(*LAN))

    shoal.run("uninstall", owner.folder)
    assert not (owner.folder / "data").exists()


def test_a_seeder_serves_while_the_game_runs(room):
    owner, player = room.owner(), room.player()
    owner.start("run", "--", "sh", "-c", "echo playing; exec sleep 600").wait_for("playing")
    owner.seed(*LAN)
    room.assert_served_by_peers(player, player.install(*LAN))


def test_seed_says_what_is_wrong_with_its_arguments(room, tmp_path):
    owner = room.owner()
    shoal = owner.host.shoal(room.shoal)
    assert "--peers" in shoal.run("seed", owner.folder, expect=2).json["error"]
    assert "nothing" in shoal.run("seed", tmp_path / "nothing", *LAN, expect=2).json["error"]
    taken = f"{owner.address}:{seeding_port(owner.seed(*LAN))}"
    assert taken in shoal.run("seed", owner.folder, *LAN, "--peer-listen", taken, expect=2).json["error"]


def test_the_upload_limit_holds_for_lan_peers(room):
    owner, player = room.owner(), room.player()
    seeder = owner.seed(*LAN, "--upload-limit", "300K")
    room.cdn.limit(6 * MIB)
    client = player.install(*LAN)
    client.result()
    seconds = client.finished_at() - seeder.started_at
    assert 0 < uploaded(seeder) < 300 * KIB * (seconds + 3)
    assert room.is_exact(player)


def test_the_monthly_allowance_is_kept_across_runs(room):
    owner = room.owner()
    totals = []
    for _ in range(2):
        seeder = owner.seed(*LAN, "--upload-per-month", "3M")
        room.cdn.limit(6 * MIB)
        player = room.player()
        assert player.install(*LAN, *LEAVE).wait() == 0
        assert room.is_exact(player)
        totals.append(uploaded(seeder))
    assert 2 * MIB < totals[0] < 4 * MIB
    assert sum(totals) < 4 * MIB


def test_a_metered_player_downloads_from_peers_but_uploads_nothing(room):
    owner, metered = room.owner(), room.player()
    seeder = owner.seed(*LAN)
    room.assert_served_by_peers(metered, metered.install(*LAN, *STAY, "--metered"))
    seeder.stop()
    before = metered.host.bytes_sent()
    room.assert_served_by_origin(room.player(), *LAN)
    assert metered.host.bytes_sent() - before < 16 * KIB


def test_a_metered_player_keeps_no_one_waiting_for_its_claims(room):
    players = [room.player(), room.player()]
    room.cdn.limit(2 * BRISK)
    clients = [players[0].install(*LAN, *STAY, "--metered"), players[1].install(*LAN, *STAY)]
    assert from_peers(clients[1]) == 0
    clients[0].result()
    assert all(map(room.is_exact, players))


def test_serve_seeds_from_the_packs_and_follows_a_publish(room, studio, internet, shoal):
    tracker, host = shoal_tracker(internet.host(), shoal), internet.host()
    room.set_channel("--tracker", tracker.url())
    server = host.start(*shoal.command("serve", "-v", studio.repository, "--listen", "0.0.0.0:80", *INTERNET))
    seeding_port(server)
    assert host.request(f"http://{host.address}/channels/stable.bin")[1] == studio.channel_file.read_bytes()
    tracker.wait_for_peers(room.info_hash())
    player = room.player()
    client = player.install(*INTERNET, *LEAVE)
    room.assert_served_by_peers(player, client)
    assert client.wait() == 0

    studio.revise(6 * MIB)
    size = studio.publish("2", "--effort", "fast").json["update"]["bytes"]
    tracker.wait_for_peers(room.info_hash("2"))
    room.cdn.limit(500 * KIB)
    room.assert_served_by_peers(player, player.update(*INTERNET, *LEAVE), size)
    newcomer = room.player()
    room.assert_served_by_peers(newcomer, newcomer.install(*INTERNET))
    assert server.stop() == 0
