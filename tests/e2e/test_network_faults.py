"""Replies that are wrong, late or cut off."""

import re
import time

import pytest

from tests.e2e.support.faulty_server import Gate, Once, no_fault
from tests.e2e.support.files import KIB, MIB, noise
from tests.e2e.support.roles import downloaded


def cut_short(exchange):
    exchange.body = exchange.body[: len(exchange.body) // 3]


def shifted(exchange):
    exchange.body = exchange.body[1:] + b"\0"


def padded(exchange):
    exchange.body = bytes(100) + exchange.body


def spliced(exchange):
    half = len(exchange.body) // 2
    exchange.body = exchange.body[:half] + noise(len(exchange.body) - half, "another object")


def reset(exchange):
    exchange.pieces = [exchange.body[: len(exchange.body) // 3]]


def not_modified_with_a_body(exchange):
    exchange.answer(304, b"a body that must not be here")


def always(fault):
    return lambda exchange: exchange.is_content and fault(exchange)


@pytest.mark.parametrize("fault", [cut_short, shifted, padded, spliced, reset, not_modified_with_a_body])
def test_a_spoilt_reply_is_fetched_again(fault, v1, game, start_faulty):
    server = start_faulty(Once(fault))
    game.install(server.url)
    assert server.fault.happened
    assert game.differences() == []


def test_a_mirror_that_always_sends_wrong_bytes_gives_way_and_is_named(v1, game, start_faulty, nginx):
    bad = start_faulty(always(shifted))
    log = game.install(bad.url, "--mirror", nginx.url, "-v").stderr
    assert game.differences() == []
    refusal = rf"^refused url={re.escape(bad.url)}/objects/.*expected.[0-9a-f]{{16,}}.*actual.[0-9a-f]{{16,}}"
    assert re.search(refusal, log, re.MULTILINE), log


def test_wrong_bytes_from_every_mirror_leave_the_old_release(studio, v1, game, faulty):
    game.install(faulty.url)
    studio.publish_revision("2")
    faulty.fault = always(spliced)
    assert faulty.url in game.run("update", expect=4).json["error"]
    assert game.differences(v1) == []

    faulty.fault = no_fault
    game.run("update")
    assert game.differences() == []


def test_silence_times_out_and_the_download_continues_where_it_was(studio, game, start_faulty):
    size = studio.publish("1").json["size"]
    with Gate(MIB // 2) as gate:
        install = game.install(start_faulty(Once(gate)).url, "--stall-timeout", "1", "-v")
    assert "stalled" in install.stderr
    assert downloaded(install) < size + 64 * KIB
    assert game.differences() == []


def test_retry_after_is_obeyed(v1, game, start_faulty):
    arrivals = []

    def busy_at_first(exchange):
        arrivals.append(time.monotonic())
        if len(arrivals) == 1:
            exchange.answer(503, headers={"Retry-After": "1"})

    game.install(start_faulty(busy_at_first).url)
    assert arrivals[1] - arrivals[0] >= 1
    assert game.differences() == []


def test_a_publish_during_a_download_does_not_mix_releases(studio, v1, game, start_faulty):
    server = start_faulty(Once(lambda _exchange: studio.publish_revision("2")))
    assert game.install(server.url).json["version"] == "1"
    assert game.differences(v1) == []
    assert game.run("update").json["version"] == "2"
    assert game.differences() == []
