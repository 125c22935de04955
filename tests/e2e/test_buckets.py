"""Repositories in a real S3 server. Every endpoint here is on loopback."""

import os
import shlex
import subprocess
import threading
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.e2e.support.buckets import Bucket, Hold, StoreProxy
from tests.e2e.support.files import MIB, files_in, noise, sprinkle, write
from tests.e2e.support.guide import follow_guide
from tests.e2e.support.processes import HANG_SECONDS, launched_by, program, refusing_connections, skip_or_fail
from tests.e2e.support.roles import downloaded
from tests.harness.seaweed import ACCESS_KEY, PRIVATE_BUCKET, SECRET_KEY, Seaweed, SeaweedUnavailable

FAST = ("--effort", "fast")
AT_ONCE = ("--keep", "1", "--grace", "0")


@pytest.fixture(scope="session")
def seaweed(tmp_path_factory):
    try:
        server = Seaweed(tmp_path_factory.mktemp("seaweed") / "home")
    except SeaweedUnavailable as error:
        skip_or_fail(str(error))
    with server:
        yield server


@pytest.fixture(autouse=True)
def account(seaweed, monkeypatch, tmp_path):
    """None of the developer's own keys or profiles applies."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name, value in {**seaweed.environment, "HOME": str(tmp_path)}.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def bucket(seaweed, studio):
    """The studio's repository from now on."""
    made = Bucket(seaweed, f"games/{uuid.uuid4().hex}")
    studio.repository = made.address
    return made


@pytest.fixture
def proxy(seaweed, cleanup):
    return cleanup.enter_context(StoreProxy(seaweed))


@pytest.fixture
def pool():
    with ThreadPoolExecutor() as threads:
        yield threads


def history(shoal, repository):
    return [entry["version"] for entry in shoal.run("releases", repository).json["channels"][0]["history"]]


def publish_build(studio, build, version, *flags):
    required = ("--key", studio.key, "--version", version)
    return studio.shoal.run("publish", build, studio.repository, *required, *flags)


def test_players_install_and_patch_from_what_is_published(bucket, studio, game, proxy):
    studio.publish("1", "--endpoint", proxy.url)
    written = [call.file for call in proxy.log if call.writes(("objects", "keys", "channels"))]
    assert written[-2:] == ["keys/1.bin", "channels/stable.bin"]
    for file in written:
        headers = bucket.headers(file)
        assert headers["Content-Type"] == "application/octet-stream" and "Content-Encoding" not in headers
        immutable = "public, max-age=31536000, immutable"
        assert headers["Cache-Control"] == (immutable if file.startswith("objects") else "no-cache")
    game.install(bucket.url)

    sprinkle(studio.build / "data/world.pak", "patched")
    studio.publish("2")
    assert downloaded(game.run("update")) < MIB / 4
    assert game.differences() == []


def test_every_studio_command_takes_a_private_bucket(seaweed, shoal, studio, game, tmp_path):
    repository = studio.repository = f"s3://{PRIVATE_BUCKET}/{uuid.uuid4().hex}/Ünï & co+1%41"
    key = ("--key", studio.key)
    studio.publish("1")
    first = studio.copy_build()
    studio.publish_revision("2", "--rollout", "10")
    studio.promote("2", "--rollout", "100")
    studio.promote("2", "--channel", "beta")
    shoal.run("withdraw", repository, "2", *key)
    assert shoal.run("channel", repository, *key, "--peers", "off").json["version"] == "1"
    assert shoal.run("diff", repository, "1", "2", "--channel", "stable").json["bytes"] > MIB
    assert "BEGIN PUBLIC KEY" in shoal.run("title", repository).json["title_file"]
    assert shoal.run("torrent", repository, "1").json["info_hash"]
    assert history(shoal, repository) == ["2"]
    assert shoal.run("check", repository).json["releases"] == 3
    shoal.run("export", repository, tmp_path / "usb")
    game.install(tmp_path / "usb")
    assert game.differences(first) == []


@pytest.mark.parametrize("save", [lambda text: text, lambda text: "\ufeff" + text.replace("\n", "\r\n\r\n")])
def test_keys_and_the_endpoint_come_from_a_profile(bucket, studio, proxy, tmp_path, monkeypatch, save):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "of another account")
    write(tmp_path / ".aws/config", save(f"[profile ci]\nendpoint_url = {proxy.url}\n").encode())
    keys = f"[ci]\naws_access_key_id={ACCESS_KEY}\nAWS_SECRET_ACCESS_KEY = {SECRET_KEY}\n[default]\n"
    write(tmp_path / ".aws/credentials", save(keys).encode())
    studio.publish("1", "--profile", "ci")
    assert any(call.writes("channels") for call in proxy.log)


def test_a_sealed_release_is_published_and_unlocked_there(bucket, shoal, studio, game):
    secret = ("--secret", "secret")
    shoal.run("secret", "secret")
    studio.publish("1", *secret)
    shoal.run("unlock", bucket.address, "1", "--key", studio.key, *secret)
    game.install(bucket.url)
    assert game.differences() == []


def test_mistakes_are_named_and_no_secret_is_shown(bucket, shoal, studio, proxy):
    wrong = studio.publish("1", "-v", env={"AWS_SECRET_ACCESS_KEY": "mistyped-secret"}, expect=5)
    assert "check that the keys" in wrong.json["error"] and "mistyped" not in wrong.stdout + wrong.stderr
    missing = studio.publish("1", "--endpoint", proxy.url, env={"AWS_ACCESS_KEY_ID": ""}, expect=2)
    assert "set AWS_ACCESS_KEY_ID" in missing.json["error"] and proxy.log == []
    with refusing_connections() as nowhere:
        assert "check the endpoint" in studio.publish("1", "--endpoint", nowhere, expect=4).json["error"]
    assert "not a repository" in shoal.run("gc", bucket.address, expect=2).json["error"]
    assert "create the bucket" in shoal.run("releases", "s3://absent/game", expect=2).json["error"]
    assert "hunter2" not in shoal.run("releases", "s3://me:hunter2@public/game", expect=2).stderr


def test_a_build_machine_may_have_a_wrong_clock(bucket, shoal, studio):
    studio.shoal = launched_by(shoal, program("faketime", "faketime"), "-f", "-3d")
    studio.publish("1", env={"DONT_FAKE_MONOTONIC": "1"})
    studio.shoal.run("check", bucket.address, env={"DONT_FAKE_MONOTONIC": "1"})


def test_packs_go_up_side_by_side(bucket, studio, proxy):
    write(studio.build / "data/big.pak", noise(16 * MIB, "big"))
    both_under_way = threading.Barrier(2)
    proxy.fault = lambda call: call.is_pack and both_under_way.wait(HANG_SECONDS)
    studio.publish("1", *FAST, "--endpoint", proxy.url)
    assert not both_under_way.broken and sum(call.is_pack for call in proxy.log) == 2


@pytest.mark.parametrize("fault", ["throttled", "reply lost"])
def test_each_request_is_tried_again(bucket, shoal, studio, game, proxy, fault):
    seen = Counter()

    def spoil_first(call):
        seen[call.method, call.path] += 1
        if seen[call.method, call.path] > 1:
            return
        call.loses_reply = fault == "reply lost"
        if fault == "throttled":
            call.status, call.error = 503, "SlowDown"

    proxy.fault = spoil_first
    assert studio.publish("1", "--endpoint", proxy.url).json["changed"]
    assert history(shoal, bucket.address) == ["1"]
    game.install(bucket.url)
    assert game.differences() == []


@pytest.mark.parametrize("lasts", [False, True])
def test_a_history_that_is_denied_does_not_count_as_lost(bucket, shoal, studio, proxy, lasts):
    for version in "123":
        write(studio.build / "settings.ini", version.encode())
        studio.publish(version, *FAST)

    def deny_objects(call):
        if call.method == "GET" and call.file.startswith("objects") and (lasts or "range" in call.headers):
            call.status, call.error = 403, "AccessDenied"

    proxy.fault = deny_objects
    flags = ("--key", studio.key, "--endpoint", proxy.url)
    shoal.run("channel", bucket.address, *flags, "--peers", "off", expect=5 if lasts else 4)
    studio.publish("1", *flags[2:], expect=5 if lasts else 4)
    assert history(shoal, bucket.address) == ["3", "2", "1"]


def test_a_pack_that_is_garbled_on_its_way_is_sent_again(bucket, shoal, studio, proxy):
    first = threading.Lock()

    def garble(call):
        if call.is_pack and first.acquire(blocking=False):
            call.body = call.body[::-1]

    proxy.fault = garble
    studio.publish("1", "--endpoint", proxy.url)
    shoal.run("check", bucket.address)


def test_a_failed_publish_shows_nothing_and_goes_on_where_it_stopped(bucket, studio, game, proxy):
    studio.publish("1")
    studio.revise()

    def refuse_after_the_pack(call):
        if call.writes("channels"):
            call.status, call.error = 403, "ExpiredToken"

    proxy.fault = refuse_after_the_pack
    studio.publish("2", "--endpoint", proxy.url, expect=5)
    assert any(call.is_pack for call in proxy.log)
    assert game.install(bucket.url).json["version"] == "1"

    proxy.log.clear()
    proxy.fault = lambda call: None
    studio.publish("2", "--endpoint", proxy.url)
    assert not any(call.is_pack for call in proxy.log)
    game.run("update")
    assert game.differences() == []


def test_a_publisher_that_is_overtaken_starts_again(bucket, shoal, studio, game, proxy, pool):
    studio.publish("1")
    studio.revise()
    slow_build = studio.copy_build()
    with Hold(lambda call: call.is_pack) as proxy.fault:
        slow = pool.submit(publish_build, studio, slow_build, "slow", "--endpoint", proxy.url)
        proxy.fault.wait_until_reached()
        studio.publish_revision("quick")
    assert "starts again" in slow.result().stderr
    assert history(shoal, bucket.address) == ["slow", "quick", "1"]
    game.install(bucket.url)
    assert game.differences(slow_build) == []


def test_publishers_that_start_one_repository_together_lose_no_release(bucket, shoal, studio, pool, tmp_path):
    def publish(version):
        write(tmp_path / version / "file", version.encode())
        publish_build(studio, tmp_path / version, version)

    versions = ["a", "b", "c", "d"]
    list(pool.map(publish, versions))
    assert sorted(history(shoal, bucket.address)) == versions
    shoal.run("check", bucket.address)


def test_the_lock_of_a_publisher_that_died_lapses(bucket, studio):
    bucket.put("upkeep/lock.bin", "1000000000 dead")
    assert studio.publish("1").json["changed"]


@pytest.mark.parametrize("status", [200, 400, 501])
def test_a_store_with_no_conditional_write_needs_a_promise(bucket, studio, game, proxy, status):
    def lack_conditions(call):
        if call.method == "PUT" and {"if-match", "if-none-match"} & call.headers.keys():
            call.status = status

    proxy.fault = lack_conditions
    assert "--single-publisher" in studio.publish("1", "--endpoint", proxy.url, expect=2).json["error"]
    assert not any(call.writes("objects") for call in proxy.log)
    studio.publish("1", "--endpoint", proxy.url, "--single-publisher")
    assert game.install(bucket.url).json["version"] == "1"


def test_the_purge_follows_the_channel_and_can_be_made_up_for(bucket, shoal, studio, tmp_path):
    studio.publish("1")
    studio.revise()
    assert "caches may still hold" in studio.publish("2", "--purge-command", "false", expect=4).json["error"]
    purge = f'echo "$SHOAL_PATHS" >> paths; {shlex.join(shoal.command("releases", bucket.address))} > seen'
    assert not studio.publish("2", "--purge-command", purge).json["changed"]
    studio.publish_revision("3", "--purge-command", purge)
    assert (tmp_path / "paths").read_text() == "channels/stable.bin\n" * 2
    assert '"version":"3"' in (tmp_path / "seen").read_text()


@pytest.mark.parametrize("moment", [lambda call: call.is_pack, lambda call: call.file == "upkeep/lock.bin"],
                         ids=["uploading", "committing"])
def test_a_collection_beside_a_publish_loses_nothing(bucket, shoal, studio, game, proxy, pool, moment):
    """The publisher draws on a release that is dropped and deleted before it is done."""
    studio.publish("1")
    first = studio.copy_build()
    for path in files_in(studio.build):
        path.write_bytes(b"small")
    studio.publish("2")
    write(first / "new.pak", noise(MIB, "new"))
    with Hold(moment) as proxy.fault:
        publishing = pool.submit(publish_build, studio, first, "3", "--endpoint", proxy.url)
        proxy.fault.wait_until_reached()
        assert shoal.run("gc", bucket.address, *AT_ONCE).json["deleted"]["bytes"] > 4 * MIB
    publishing.result()
    shoal.run("check", bucket.address)
    game.install(bucket.url)
    assert game.differences(first) == []


def test_a_publish_beside_a_deletion_is_whole(seaweed, bucket, shoal, studio, game, proxy, pool, cleanup):
    """The publisher writes the very pack whose deletion is on its way."""
    studio.publish("1", "--endpoint", proxy.url)
    pack = next(call.file for call in proxy.log if call.is_pack)
    first = studio.copy_build()
    for path in files_in(studio.build):
        path.write_bytes(b"small")
    studio.publish("2")
    watcher = cleanup.enter_context(StoreProxy(seaweed))
    is_waiting = threading.Event()
    watcher.fault = lambda call: call.file == "upkeep/lock.bin" and is_waiting.set()
    with Hold(lambda call: call.method == "DELETE" and call.file == pack) as proxy.fault:
        collecting = pool.submit(shoal.run, "gc", bucket.address, *AT_ONCE, "--endpoint", proxy.url)
        proxy.fault.wait_until_reached()
        publishing = pool.submit(publish_build, studio, first, "3", "--endpoint", watcher.url)
        assert is_waiting.wait(HANG_SECONDS)
    collecting.result()
    publishing.result()
    assert sum(call.writes(pack) for call in watcher.log) == 2
    game.install(bucket.url)
    assert game.differences(first) == []


def test_a_mirror_goes_to_a_bucket_and_back_and_mends_it(v1, seaweed, shoal, studio, game, tmp_path):
    studio.publish_revision("2")
    bucket = Bucket(seaweed, uuid.uuid4().hex)
    shoal.run("mirror", studio.repository, bucket.address)
    assert shoal.run("mirror", studio.repository, bucket.address).json["bytes_copied"] == 0

    lost, spoiled = (str(path.relative_to(studio.repository)) for path in studio.largest_objects()[:2])
    bucket.delete(lost)
    bucket.put(spoiled, "rot")
    damage = shoal.run("check", bucket.address, expect=6).json["damage"]
    assert {found["path"] for found in damage} == {lost, spoiled}
    shoal.run("mirror", studio.repository, bucket.address)

    second = Bucket(seaweed, uuid.uuid4().hex, PRIVATE_BUCKET)
    shoal.run("mirror", bucket.address, second.address)
    shoal.run("mirror", second.address, tmp_path / "backup")
    game.install(tmp_path / "backup", "--version", "1")
    assert game.differences(v1) == []


def test_a_repository_that_another_tool_uploaded_is_carried_on(v1, seaweed, shoal, studio, game):
    """It has more objects than one page of a listing holds."""
    for number in range(1001):
        write(studio.repository / f"objects/00/{number:064x}.bin", b"unused")
    bucket = Bucket(seaweed, uuid.uuid4().hex)
    subprocess.run(seaweed.upload(studio.repository, files_in(studio.repository), bucket.place), check=True)
    studio.repository = bucket.address
    assert studio.publish_revision("2").json["bytes_added"] < 2.5 * MIB
    assert shoal.run("gc", bucket.address).json["condemned"]["objects"] > 1000
    game.install(bucket.url)
    assert game.differences() == []


def test_the_launch_guide_works_on_a_bucket(studio, bucket):
    follow_guide(studio, bucket.url)
