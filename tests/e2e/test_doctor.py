"""`shoal doctor`, against an nginx with each fault in turn."""

import gzip
import json
import shutil
import subprocess

import pytest

from tests.e2e.support.files import (KIB, MIB, fingerprint, noise, overwrite, overwrite_unnoticed, sprinkle,
                                     write)
from tests.e2e.support.nodes import largest_object
from tests.e2e.support.processes import HANG_SECONDS, background, launched_by, program, refusing_connections
from tests.e2e.support.roles import Studio, downloaded, sent

FOR_EVER = 'add_header Cache-Control "public, max-age=31536000, immutable"'
NO_CACHE = "add_header Cache-Control no-cache always;"
MISCONFIGURED = 10


def site(channels=NO_CACHE, objects="", keys=NO_CACHE):
    """As docs/cdn.md advises, but for what is given."""
    return f"""location /channels/ {{ {channels} }} location /keys/ {{ {keys} }}
               location /objects/ {{ {FOR_EVER}; {objects} }}"""


def kinds(result):
    return [finding["kind"] for finding in result.json["findings"]]


def only_finding(result, kind):
    assert kinds(result) == [kind]
    return result.json["findings"][0]


@pytest.fixture
def origin(v1, start_nginx):
    return start_nginx(site())


@pytest.fixture
def doctor(shoal, studio):
    def run(source, *flags, trust=studio.public_key, program=shoal, **options):
        return program.run("doctor", source, "--trust", trust, *flags, **options)

    return run


@pytest.fixture
def start_cache(origin, start_nginx):
    """A CDN that keeps every 200 for an hour, whatever the origin says."""
    def start(key="$request_uri", more=""):
        config = f"""location / {{ proxy_pass {origin.url}; proxy_cache all; proxy_cache_key {key}; {more}
                     proxy_ignore_headers Cache-Control; proxy_cache_valid 200 206 1h; }}"""
        return start_nginx(config, http_config="proxy_cache_path cache keys_zone=all:1m;")

    return start


def test_a_sound_source_has_no_finding_and_is_left_as_it_was(studio, origin, doctor):
    studio.publish_revision("2", "--rollout", "10")
    before = fingerprint(studio.repository)
    for source in (origin.url, studio.repository):
        result = doctor(source)
        (place,) = result.json["places"]
        assert kinds(result) == []
        assert [(offer["version"], offer["rollout"]) for offer in place["offers"]] == [("2", 10), ("1", 100)]
        assert place["objects"] == place["objects_checked"] == place["objects_hashed"] > 4
    assert fingerprint(studio.repository) == before


def test_shoals_own_server_has_no_finding(studio, v1, shoal, doctor):
    with background(shoal.command("serve", studio.repository, "--listen", "127.0.0.1:0")) as server:
        assert kinds(doctor(server.stdout.readline().split()[-1])) == []


def test_stock_nginx_gets_only_notes(v1, nginx, doctor):
    assert kinds(doctor(nginx.url)) == ["no_cache_control", "uncached_objects"]


@pytest.mark.parametrize("config, kind, problem, fix", [
    (site(channels="expires 1d;"), "over_cached_channel", "24 hours", "no-cache"),
    (site(channels='add_header Cache-Control "max-age=0, S-MaxAge=600";'), "over_cached_channel",
     "10 minutes", "no-cache"),
    (site(channels=NO_CACHE + "add_header Age 7200;"), "stale_channel", "Age: 7200", "Purge"),
    (site(keys=FOR_EVER + " always;"), "cached_absence", "next key set", "no-cache"),
    (site(objects=FOR_EVER + " always;"), "cached_absence", "an object", "no-cache"),
    (site(objects="max_ranges 0;"), "ranges_ignored", "whole object", "206"),
    (site(objects="gzip on; gzip_types *;"), "recompression", "Content-Encoding: gzip", "compression off"),
], ids=["expires", "s-maxage", "age", "absent key", "absent object", "ranges", "gzip"])
def test_a_wrong_setting_is_named_with_its_fix(config, kind, problem, fix, v1, start_nginx, doctor):
    finding = only_finding(doctor(start_nginx(config).url, expect=MISCONFIGURED), kind)
    assert problem in finding["problem"] and fix in finding["fix"]


def test_objects_that_were_uploaded_compressed(studio, v1, start_nginx, doctor):
    for path in studio.objects():
        path.with_suffix(".bin.gz").write_bytes(gzip.compress(path.read_bytes(), 1))
    result = doctor(start_nginx(site(objects="gzip_static always;")).url, expect=None)
    assert not result.json["ok"] and not {"damaged_objects", "missing_objects"} & set(kinds(result))
    assert "even when plain bytes" in result.json["findings"][kinds(result).index("recompression")]["problem"]


def test_a_cache_that_hides_its_age_is_caught_behind_the_origin(studio, start_cache, doctor):
    cache = start_cache()
    doctor(cache.url)
    studio.publish_revision("2")
    problem = only_finding(doctor(cache.url, expect=MISCONFIGURED), "stale_channel")["problem"]
    assert "gives players sequence 1 (version 1)" in problem and "has sequence 2 (version 2)" in problem


def test_a_server_that_answers_every_range_with_the_first(v1, origin, start_nginx, doctor):
    config = f"""location / {{ proxy_pass {origin.url}; proxy_set_header Range $first; }}"""
    shifted = start_nginx(config, http_config='map $http_range $first { "" ""; default "bytes=0-99"; }')
    only_finding(doctor(shifted.url, expect=6), "wrong_ranges")


@pytest.mark.parametrize("answer", ["return 404", "return 403"])
def test_a_missing_object_is_named(answer, studio, v1, start_nginx, doctor):
    path = str(largest_object(studio).relative_to(studio.repository))
    server = start_nginx(site() + f"location = /{path} {{ {answer}; }}")
    assert only_finding(doctor(server.url, expect=6), "missing_objects")["paths"] == [path]


def test_whatever_it_does_not_miss_no_player_needs(studio, v1, game, doctor):
    sprinkle(studio.build / "bin/game", "recompiled")
    studio.publish("2")
    for path in studio.objects():
        path.rename(studio.home / "aside")
        result = doctor(studio.repository, "--version", "1", expect=None)
        if not result.json["ok"]:
            (named,) = only_finding(result, "missing_objects")["paths"]
            assert studio.repository / named == path
            (studio.home / "aside").rename(path)
    game.install(studio.repository, "--version", "1")
    assert downloaded(game.run("pin", "2")) < 32 * KIB and not game.differences()


@pytest.mark.parametrize("damage", [
    lambda path: overwrite(path, MIB, b"rot"),
    lambda path: path.write_bytes(path.read_bytes()[:-1]),
    lambda path: path.write_bytes(path.read_bytes() + b"\n"),
], ids=["changed", "cut", "padded"])
def test_a_damaged_object_is_named(damage, studio, origin, doctor):
    pack = largest_object(studio)
    damage(pack)
    finding = only_finding(doctor(origin.url, expect=6), "damaged_objects")
    assert finding["paths"] == [str(pack.relative_to(studio.repository))]


def test_a_filter_that_rewrites_objects(studio, start_nginx, doctor):
    write(studio.build / "data/links.pak", noise(64 * KIB, "a") + b"http://old" + noise(64 * KIB, "b"))
    studio.publish("1")
    server = start_nginx(site(objects="sub_filter http://old http://new; sub_filter_types *;"))
    assert kinds(doctor(server.url, expect=6)) == ["damaged_objects", "ranges_ignored"]


def test_a_large_title_is_sampled_but_every_size_is_checked(studio, start_nginx, doctor):
    write(studio.build / "data/large.pak", noise(80 * MIB, "large"))
    studio.publish("1", "--effort", "fast")
    server = start_nginx(site())
    (place,) = doctor(server.url).json["places"]
    assert place["objects_hashed"] < place["objects_checked"] == place["objects"]
    assert sent(server.take_log()) < 70 * MIB
    packs = [path for path in studio.objects() if path.stat().st_size > MIB]
    for path in packs:
        overwrite(path, MIB, b"rot")
    assert len(only_finding(doctor(server.url, "--full", expect=6), "damaged_objects")["paths"]) == len(packs)
    for path in packs:
        path.write_bytes(b"cut short")
    assert len(only_finding(doctor(server.url, expect=6), "damaged_objects")["paths"]) == len(packs)


def test_a_mirror_that_the_channel_names_is_behind_and_gets_no_token(studio, origin, start_nginx, doctor):
    copy = studio.home / "mirror"
    mirror = start_nginx(site() + "if ($http_x_token) { return 500; }", root=copy)
    studio.shoal.run("channel", studio.repository, "--key", studio.key, "--mirror", mirror.url)
    shutil.copytree(studio.repository, copy)
    credentials = ("--header", "X-Token: secret", "--auth-command", "echo 'X-Token: secret'")
    assert [place["location"] for place in doctor(origin.url, *credentials).json["places"]] == [
        origin.url, mirror.url]

    studio.publish_revision("2")
    result = doctor(f"{origin.url}/?token=secret", *credentials, expect=MISCONFIGURED)
    finding = only_finding(result, "mirrors_disagree")
    assert finding["location"] == mirror.url and "(version 1)" in finding["problem"]
    assert "secret" not in result.stdout + result.stderr + str(mirror.take_log())


def test_mirrors_that_were_published_to_apart(studio, origin, start_nginx, doctor):
    copy = shutil.copytree(studio.repository, studio.home / "mirror")
    studio.publish_revision("2")
    studio.revise()
    studio.shoal.run("publish", studio.build, copy, "--key", studio.key, "--version", "2")
    result = doctor(origin.url, "--mirror", start_nginx(site(), root=copy).url, expect=MISCONFIGURED)
    assert "another repository" in only_finding(result, "mirrors_disagree")["problem"]


def test_a_root_that_holds_another_studios_repository(shoal, start_nginx, doctor, tmp_path):
    other = Studio(shoal, tmp_path / "other")
    other.publish("1")
    server = start_nginx(site(), root=other.repository)
    result = doctor(server.url, "--expect", "1", "--wait", expect=3)
    assert "--trust" in only_finding(result, "wrong_key")["fix"]


def test_a_channel_that_was_changed_on_its_way(studio, origin, doctor):
    overwrite(studio.channel_file, studio.channel_file.stat().st_size // 2, b"rot")
    only_finding(doctor(origin.url, expect=3), "bad_signature")


def test_a_channel_that_expires(studio, v1, shoal, doctor):
    def after(time):
        return launched_by(shoal, program("faketime", "faketime"), "-f", time)

    shoal.run("refresh", studio.repository, "--key", studio.key, "--expires", "10d")
    assert kinds(doctor(studio.repository)) == []
    only_finding(doctor(studio.repository, program=after("+9d")), "expires_soon")
    only_finding(doctor(studio.repository, program=after("+11d"), expect=3), "expired_channel")


def test_a_rotation_that_was_only_half_uploaded(studio, origin, shoal, doctor):
    old_channel = studio.channel_file.read_bytes()
    new_key = studio.home / "new"
    shoal.run("keygen", new_key)
    shoal.run("keys", "rotate", studio.repository, "--trust", studio.public_key, "--root-key", studio.key,
              "--add-signer", f"{new_key}.pub", "--remove-signer", studio.public_key, "--key", new_key)
    assert doctor(origin.url).json["places"][0]["key_set"] == 2

    key_set = (studio.repository / "keys/2.bin").rename(studio.home / "aside")
    assert "keys/2.bin may be missing" in only_finding(doctor(origin.url, expect=3), "bad_signature")["fix"]
    key_set.rename(studio.repository / "keys/2.bin")
    studio.channel_file.write_bytes(old_channel)
    assert "was replaced" in only_finding(doctor(origin.url, expect=3), "bad_signature")["problem"]


def test_a_server_whose_clock_is_off(v1, start_nginx, doctor, monkeypatch):
    ask = [program("faketime", "faketime"), "-f", "+0", "printenv", "LD_PRELOAD"]
    with monkeypatch.context() as patch:
        patch.setenv("LD_PRELOAD", subprocess.check_output(ask, text=True).strip())
        patch.setenv("FAKETIME", "+3h")
        # nginx's workers drop their environment.
        patch.setenv("FAKETIME_CACHE_DURATION", "100000")
        server = start_nginx(site())
    assert "3 hours behind" in only_finding(doctor(server.url, expect=MISCONFIGURED), "clock_off")["problem"]


def test_a_player_whose_clock_is_off(origin, shoal, doctor):
    late = launched_by(shoal, program("faketime", "faketime"), "-f", "+5d")
    result = doctor(origin.url, program=late, expect=MISCONFIGURED)
    assert "5 days ahead" in only_finding(result, "clock_off")["problem"]


def test_a_wrong_address_or_channel(origin, start_nginx, doctor):
    only_finding(doctor(f"{origin.url}/typo", expect=4), "no_repository")
    only_finding(doctor(origin.url, "--channel", "beta", expect=8), "no_channel")
    only_finding(doctor(origin.url, "--version", "7", expect=8), "version_absent")
    with refusing_connections() as url:
        only_finding(doctor(url, expect=4), "unreachable")
    only_finding(doctor(start_nginx(site(objects="return 503;")).url, expect=4), "unreachable")
    portal = start_nginx("default_type text/html; return 200 '<html>Sign in</html>';")
    assert "captive portal" in only_finding(doctor(portal.url, expect=4), "unreachable")["problem"]


def test_a_protected_cdn_takes_the_clients_credentials(v1, start_nginx, doctor):
    server = start_nginx(site() + 'if ($http_x_token != "good") { return 403; }')
    assert "--auth-command" in only_finding(doctor(server.url, expect=4), "no_repository")["fix"]
    assert kinds(doctor(server.url, "--auth-command", "echo 'X-Token: good'")) == []


def test_the_text_gives_the_problem_the_files_and_the_fix(studio, origin, shoal):
    pack = largest_object(studio)
    pack.unlink()
    done = subprocess.run([shoal.binary, "doctor", origin.url, "--trust", studio.public_key],
                          capture_output=True, text=True)
    assert done.returncode == 6
    for text in (origin.url, "PROBLEM missing_objects: 1 of", pack.name, "Fix: Upload", "Found 1 problem."):
        assert text in done.stdout


def test_a_wait_ends_once_the_cdn_is_purged(studio, shoal, start_cache, doctor, tmp_path):
    cache = start_cache("$uri", f"if (-f {tmp_path}/purged) {{ set $fresh 1; }} proxy_cache_bypass $fresh;")
    doctor(cache.url, "--expect", "1")
    studio.publish_revision("2")
    only_finding(doctor(cache.url, "--expect", "2", "--wait", "--timeout", "1s", expect=8), "version_absent")

    command = shoal.command("doctor", cache.url, "--trust", studio.public_key, "--expect", "2", "--wait")
    with background(command) as waiting:
        assert "Players do not see version 2" in waiting.stderr.readline()
        (tmp_path / "purged").touch()
        result = json.loads(waiting.communicate(timeout=HANG_SECONDS)[0])
    assert waiting.returncode == 0 and result["places"][0]["offers"][0]["version"] == "2"


def test_a_version_is_not_there_until_its_objects_and_mirrors_are(studio, origin, start_nginx, doctor):
    mirror = start_nginx(site(), root=shutil.copytree(studio.repository, studio.home / "mirror"))
    studio.publish_revision("2")
    result = doctor(origin.url, "--mirror", mirror.url, "--expect", "2", expect=8)
    assert result.json["error"].startswith(mirror.url)
    # It slows players down, but does not keep the version from them.
    only_finding(doctor(start_nginx(site(objects="max_ranges 0;")).url, "--expect", "2"), "ranges_ignored")
    largest_object(studio).unlink()
    only_finding(doctor(origin.url, "--expect", "2", expect=6), "missing_objects")


def test_each_step_of_a_rollout_can_be_expected(studio, v1, doctor):
    def sees(version, *flags):
        return doctor(studio.repository, "--expect", version, *flags, expect=None).json["ok"]

    studio.publish_revision("2", "--rollout", "1")
    assert sees("2") and sees("2", "--rollout", "1") and not sees("2", "--rollout", "10") and not sees("1")
    studio.promote("2", "--rollout", "0")
    assert sees("2", "--rollout", "0") and sees("1") and not sees("2")
    studio.promote("2", "--rollout", "100")
    assert sees("2", "--rollout", "100") and not sees("1")
    studio.promote("1")
    assert sees("1") and not sees("2")


def test_a_sealed_release_is_checked_without_its_key(studio, shoal, doctor):
    sealed = ("--secret", studio.home / "secret")
    shoal.run("secret", sealed[1])
    studio.publish("1", *sealed)
    only_finding(doctor(studio.repository, "--expect", "1", "--device-id", "abc"), "locked")
    assert "still locked" in doctor(studio.repository, "--expect", "1", "--unlocked", expect=8).json["error"]
    shoal.run("unlock", studio.repository, "1", "--key", studio.key, *sealed)
    doctor(studio.repository, "--expect", "1", "--unlocked")
    overwrite(largest_object(studio), MIB, b"rot")
    only_finding(doctor(studio.repository, expect=6), "damaged_objects")


def test_a_device_is_told_what_it_gets_and_why(studio, v1, doctor):
    studio.publish_revision("2", "--requires", "app>=2")
    old = doctor(studio.repository, "--device-id", "abc", "--host", "app=1")
    assert old.json["player"]["offered_version"] == "1"
    assert "needs app>=2" in only_finding(old, "passed_over")["problem"]
    new = doctor(studio.repository, "--device-id", "abc", "--host", "app=2")
    assert (new.json["player"]["offered_version"], kinds(new)) == ("2", [])


def test_an_install_is_told_why_it_has_other_bytes(studio, origin, game):
    def problem(kind, expect=MISCONFIGURED):
        return only_finding(game.run("doctor", expect=expect), kind)["problem"]

    game.install(origin.url)
    result = game.run("doctor")
    assert kinds(result) == [] and result.json["places"][0]["location"] == origin.url
    studio.publish_revision("2", "--rollout", "0")
    assert "not rolled out to this device" in problem("passed_over", 0)
    studio.promote("2", "--rollout", "100")
    before = fingerprint(game.folder)
    assert "has not updated to version 2" in problem("update_pending")
    assert fingerprint(game.folder) == before
    game.run("update", "--stage")
    assert "downloaded, but not in place" in problem("update_pending")
    game.run("update")
    game.run("rollback")
    assert "rolled back to version 1" in problem("pinned")
    game.run("unpin")
    game.run("update")

    overwrite_unnoticed(game.folder / "data/music.pak", 5, b"rot")
    assert only_finding(game.run("doctor", expect=6), "changed_files")["paths"] == ["data/music.pak"]
    studio.repository.rename(studio.home / "moved")
    assert kinds(game.run("doctor", expect=4)) == ["no_repository", "changed_files"]
    (game.folder / ".shoal/state").write_text("junk")
    assert "`shoal install" in game.run("doctor", expect=6).json["error"]


def test_an_install_that_has_seen_a_newer_channel_than_its_source_has(studio, origin, game):
    old_channel = studio.channel_file.read_bytes()
    studio.publish_revision("2")
    game.install(origin.url)
    studio.channel_file.write_bytes(old_channel)
    result = game.run("doctor", expect=MISCONFIGURED)
    assert "never steps back" in only_finding(result, "stale_channel")["problem"]


@pytest.mark.parametrize("flags, message", [
    (("--wait",), "add --expect"), (("--expect", "1", "--timeout", "5s"), "add --wait"),
    (("--expect", "1", "--wait", "--timeout", "soon"), "soon"), (("--host", "app=1"), "add --device-id"),
])
def test_options_that_make_no_sense_are_refused(flags, message, studio, doctor):
    assert message in doctor(studio.repository, *flags, expect=2).json["error"]


def test_a_source_needs_a_key(studio, v1, shoal):
    for source in (studio.repository, studio.public_key):
        assert "--trust" in shoal.run("doctor", source, expect=2).json["error"]
