"""Protected CDNs: tokens are sent, renewed, and kept from everyone else."""

import base64
import hashlib

import pytest

from tests.e2e.support.files import KIB, MIB, any_file_holds
from tests.e2e.support.roles import downloaded

TOKEN = base64.urlsafe_b64encode(hashlib.md5(b"cdn secret").digest()).decode().rstrip("=")
SECURE_LINK = 'secure_link $arg_token; secure_link_md5 "cdn secret"; if ($secure_link = "") { return 403; }'
HEADER_CHECK = f'if ($http_x_token != "{TOKEN}") {{ return 401; }}'


def assert_keeps_the_secret(*results):
    for result in results:
        assert TOKEN not in result.stdout + result.stderr


def test_a_token_in_the_source_is_used_but_never_shown(studio, v1, game, start_nginx):
    server = start_nginx(SECURE_LINK)
    game.install(server.url, expect=4)
    install = game.install(f"{server.url}?token={TOKEN}", "-v")
    studio.publish_revision("2")
    update = game.run("update", "-v")
    assert game.differences() == []

    studio.channel_file.write_bytes(b"not a channel")
    failure = game.run("update", "-v", expect=None)
    assert not failure.json["ok"]
    assert_keeps_the_secret(install, update, failure, game.run("status"))


@pytest.mark.parametrize(
    "check, flags",
    [
        (HEADER_CHECK, ["--header", f"X-Token: {TOKEN}"]),
        (HEADER_CHECK, ["--auth-command", f"echo 'X-Token: {TOKEN}'"]),
        (SECURE_LINK, ["--auth-command", f"echo '?token={TOKEN}'"]),
    ],
    ids=["header", "command gives a header", "command gives a query"],
)
def test_credentials_are_sent_but_neither_shown_nor_stored(check, flags, v1, game, start_nginx):
    assert_keeps_the_secret(game.install(start_nginx(check).url, *flags, "-v"))
    assert game.differences() == []
    assert not any_file_holds(game.folder, TOKEN.encode())


@pytest.mark.parametrize("route", ["redirect", "mirror"])
def test_tokens_reach_no_other_server(route, v1, game, start_nginx, faulty):
    answer = f"302 {faulty.url}$request_uri" if route == "redirect" else "404"
    origin = start_nginx(f"location /objects/ {{ return {answer}; }}")
    flags = ["--mirror", faulty.url] if route == "mirror" else []
    game.install(f"{origin.url}?token={TOKEN}", "--header", f"X-Token: {TOKEN}", *flags)
    assert game.differences() == []
    assert faulty.log
    assert not any(TOKEN in f"{exchange.query} {exchange.request_headers}" for exchange in faulty.log)


class ExpiringSignatures:
    """Each signature runs out in the middle of a reply, after 1 MiB of content."""

    def __init__(self, on_renewal=lambda _query: None):
        self._on_renewal = on_renewal
        self.renewals = 0
        self.refusals = 0

    @property
    def query(self):
        return f"signature={self.renewals}"

    def __call__(self, exchange):
        if exchange.query != self.query:
            self.refusals += 1
            exchange.answer(403)
        elif len(exchange.body) > MIB:
            exchange.body = exchange.body[:MIB]
            self.renewals += 1
            self._on_renewal(self.query)


def test_redirects_to_signed_urls_that_expire_keep_progress(studio, game, start_faulty):
    size = studio.publish("1").json["size"]
    signatures = ExpiringSignatures()
    storage = start_faulty(signatures)

    def redirect(exchange):
        exchange.answer(302, headers={"Location": f"{storage.url}{exchange.path}?{signatures.query}"})

    assert downloaded(game.install(start_faulty(redirect).url)) < size + 64 * KIB
    assert signatures.renewals > 0
    assert game.differences() == []


def test_the_auth_command_is_asked_again_when_its_token_expires(studio, game, start_faulty, tmp_path):
    size = studio.publish("1").json["size"]
    current = tmp_path / "current"
    signatures = ExpiringSignatures(lambda query: current.write_text(f"?{query}\n"))
    current.write_text(f"?{signatures.query}\n")
    server = start_faulty(signatures)

    install = game.install(server.url, "--auth-command", 'echo "$SHOAL_URL" >> asked; cat current')
    assert downloaded(install) < size + 64 * KIB
    assert game.differences() == []
    asked = (tmp_path / "asked").read_text().split()
    assert signatures.refusals > 0 and len(asked) > 1 and set(asked) == {server.url}


@pytest.mark.parametrize("typed", [f"http://user:ab/{TOKEN}@127.0.0.1/game", f"127.0.0.1/game?token={TOKEN}"])
def test_a_mistyped_source_keeps_its_token_out_of_the_error(typed, game):
    assert_keeps_the_secret(game.install(typed, expect=2))
