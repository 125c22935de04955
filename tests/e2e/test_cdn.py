"""Servers, caches and proxies as they are really set up, shown by nginx and tinyproxy."""

import shutil
import subprocess
from urllib.request import urlopen

import pytest

from tests.e2e.support.files import KIB, MIB, any_file_holds, noise, write
from tests.e2e.support.processes import background, program, refusing_connections
from tests.e2e.support.roles import downloaded, sent
from tests.harness.servers import LOOPBACK, free_ports, wait_until_listening


def assert_install_and_update_are_exact(game, url, *flags, **options):
    game.install(url, *flags, **options)
    assert game.differences() == []
    game.studio.publish_revision("2")
    game.run("update", **options)
    assert game.differences() == []


def test_a_server_that_ignores_range_sends_each_pack_about_once(studio, game, start_nginx):
    server = start_nginx("max_ranges 0;")
    for number in range(24):
        write(studio.build / f"levels/{number:02}", noise(MIB, number))
    size = studio.publish("1").json["size"]
    game.install(server.url)
    assert sent(server.take_log()) < 1.1 * size

    for number in range(0, 24, 3):
        (game.folder / f"levels/{number:02}").unlink()
    game.run("update")
    log = server.take_log()
    assert {request.status for request in log} == {200}
    assert sent(log) < 1.1 * size
    assert game.differences() == []


def test_bodies_that_come_gzipped_unasked_are_unpacked(v1, game, start_nginx):
    # nginx compresses only when asked to, so a proxy in front asks on the client's behalf.
    compressing = start_nginx("gzip on; gzip_types *; gzip_min_length 0; max_ranges 0;")
    front = f"proxy_pass {compressing.url}; proxy_http_version 1.1; proxy_set_header Accept-Encoding gzip;"
    url = start_nginx(f"location / {{ {front} }}").url
    with urlopen(f"{url}/channels/stable.bin") as reply:
        assert reply.headers["Content-Encoding"] == "gzip"
    assert_install_and_update_are_exact(game, url)


def test_a_cold_cache_with_1_mib_slices_causes_no_stall(v1, game, nginx, start_nginx):
    cache = start_nginx(
        f"""location /objects/ {{
                slice 1m;
                proxy_pass {nginx.url};
                proxy_set_header Range $slice_range;
                proxy_cache slices;
                proxy_cache_key $uri$slice_range;
                proxy_cache_valid 200 206 1h;
                proxy_cache_lock on;
            }}""",
        http_config="proxy_cache_path cache keys_zone=slices:1m;",
    )
    log = game.install(cache.url, "-v").stderr
    assert "request failed" not in log and "resuming" not in log
    assert game.differences() == []
    assert 206 in {request.status for request in nginx.take_log()}


def test_a_stale_cache_never_takes_a_player_back(installed, studio):
    stale = studio.channel_file.read_bytes()
    studio.publish_revision("2")
    installed.run("update")
    studio.channel_file.write_bytes(stale)
    assert "older" in installed.run("update", expect=3).json["error"]
    assert installed.status()["version"] == "2"
    assert installed.differences() == []


def test_a_stale_mirror_gives_way_to_a_fresh_one(installed, studio, nginx, start_nginx):
    stale = start_nginx(root=shutil.copytree(studio.repository, studio.home / "stale"))
    studio.publish_revision("2")
    installed.run("update")
    studio.publish_revision("3")
    assert installed.run("update", "--source", stale.url, "--mirror", nginx.url).json["version"] == "3"


def test_a_half_uploaded_release_is_installed_wholly_or_not_at_all(installed, studio, v1):
    old_objects = studio.objects()
    studio.publish_revision("2", "--no-patch")
    late = {path: path.read_bytes() for path in studio.objects() - old_objects}
    for path in late:
        path.unlink()
    for path in sorted(late, key=lambda path: len(late[path])):
        installed.run("update", expect=4)
        assert installed.differences(v1) == []
        path.write_bytes(late[path])
    installed.run("update")
    assert installed.differences() == []


def test_a_captive_portal_is_named_and_nothing_of_it_is_stored(installed, studio, v1, start_nginx):
    portal = start_nginx("default_type text/html; return 200 '<html>Welcome to the hotel</html>';")
    studio.publish_revision("2")
    assert "captive portal" in installed.run("update", "--source", portal.url, expect=4).json["error"]
    assert not any_file_holds(installed.folder, b"Welcome to the hotel")
    assert installed.differences(v1) == []


@pytest.mark.parametrize("status", [404, 403])
def test_a_mirror_that_lacks_an_object_is_not_asked_for_it_again(status, v1, game, nginx, start_nginx):
    lacking = start_nginx(f"location /objects/ {{ return {status}; }}")
    game.install(lacking.url, "--mirror", nginx.url)
    assert game.differences() == []
    refused = [request.path for request in lacking.take_log() if request.status == status]
    assert 0 < len(refused) == len(set(refused))


def test_mirrors_from_shoal_toml_stand_in_for_an_origin_that_is_down(studio, game, nginx, cleanup):
    studio.configure(f'mirrors = ["{nginx.url}"]')
    studio.publish("1")
    game.install(studio.repository)
    studio.publish_revision("2")
    down = cleanup.enter_context(refusing_connections())
    assert game.run("update", "--source", down).json["version"] == "2"
    assert sent(nginx.take_log()) > 2 * MIB


def test_a_trickle_that_outlasts_the_stall_timeout_is_not_aborted(studio, game, start_nginx):
    shutil.rmtree(studio.build / "data")
    studio.publish("1")
    slow = start_nginx("limit_rate 80k; sendfile_max_chunk 4k;")
    install = game.install(slow.url, "--stall-timeout", "2", "-v")
    assert "stalled" not in install.stderr
    assert downloaded(install) < 300 * KIB
    assert game.differences() == []


def test_limit_slows_a_download(v1, game, nginx):
    install = game.install(nginx.url, "--limit", str(4 * MIB))
    # Only a loose lower bound, which no busy machine can break.
    assert install.seconds > downloaded(install) / (4 * MIB) / 2
    assert game.differences() == []


def test_https_needs_a_trusted_certificate(v1, game, start_nginx, tmp_path):
    key, certificate = tmp_path / "tls.key", tmp_path / "tls.crt"
    request = f"req -x509 -newkey ed25519 -nodes -subj /CN=origin -addext subjectAltName=IP:{LOOPBACK}"
    openssl = program("openssl", "openssl")
    subprocess.run([openssl, *request.split(), "-keyout", key, "-out", certificate], check=True)
    server = start_nginx(
        f"ssl_certificate {certificate}; ssl_certificate_key {key}; ssl_protocols TLSv1.3;", tls=True
    )
    assert "certificate" in game.install(server.url, expect=4).json["error"]
    assert_install_and_update_are_exact(game, server.url, "--ca-file", certificate)


def test_an_origin_that_only_a_proxy_can_reach(v1, game, start_nginx, tmp_path):
    proxy_address = "127.0.0.2"
    origin = start_nginx(f"allow {proxy_address}; deny all;")
    game.install(origin.url, expect=4)
    origin.take_log()

    [port] = free_ports(1)
    config = tmp_path / "tinyproxy.conf"
    config.write_text(f"Listen {LOOPBACK}\nPort {port}\nBind {proxy_address}\nLogLevel Critical\n")
    with background([program("tinyproxy", "tinyproxy-bin"), "-d", "-c", config]) as proxy:
        assert wait_until_listening(proxy, port)
        assert_install_and_update_are_exact(game, origin.url, env={"http_proxy": f"http://{LOOPBACK}:{port}"})
    assert 403 not in {request.status for request in origin.take_log()}
