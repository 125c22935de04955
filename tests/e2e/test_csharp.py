"""The C# binding under Mono, against the real library."""

from functools import partial

import pytest

from tests.e2e.support.csharp import assemble, run_scenario, stall
from tests.e2e.support.roles import Game
from tests.harness.mono import PROGRAMS, compile_csharp

SCENARIOS = ("Harness", "Launching", "Playing", "Lifetime", "DiskFiles", "SocketTransport")


def build(folder):
    package = assemble(folder / "package")
    binding = compile_csharp(folder / "Shoal.Runtime.dll", package.core)
    sources = [PROGRAMS / f"{name}.cs" for name in SCENARIOS]
    return package, compile_csharp(folder / "scenarios.exe", sources, [binding])


@pytest.fixture(scope="module")
def command(tmp_path_factory):
    package, program = build(tmp_path_factory.mktemp("csharp"))
    return package.command(program)


@pytest.fixture
def game(shoal, studio, tmp_path):
    return Game(shoal, studio, tmp_path / "jouée 游戏/game")


@pytest.fixture
def scenario(command, studio, game, faulty):
    def same():
        assert game.differences() == []

    return partial(run_scenario, command, game=game, source=faulty.url, same=same,
                   publish=studio.publish_revision)


@pytest.mark.parametrize("name", [
    "Launching.Story", "Launching.Mistakes", "Playing.FallingBack", "Playing.FromABase",
    "Lifetime.PumpingByHand", "Lifetime.InAWindow", "Lifetime.DisposingUnderOtherThreads",
])
def test_scenario(name, v1, scenario):
    scenario(name)


@pytest.mark.parametrize("name", ["Launching.Steering", "Lifetime.UnloadingADomain"])
def test_scenario_in_mid_download(name, v1, scenario, game, faulty, cleanup):
    scenario(name, **stall(faulty, cleanup))
    assert game.differences() == []


def test_a_process_may_exit_in_mid_download(v1, scenario, game, faulty, cleanup):
    favours = stall(faulty, cleanup)
    scenario("Lifetime.StartAndAbandon")
    favours["go"]()
    game.install(faulty.url)
    assert game.differences() == []


def test_an_exit_without_dispose_is_no_crash(installed, scenario):
    for _ in range(2):
        scenario("Lifetime.ExitingInPlay")
    assert installed.status()["failures"] == 0


def test_groups_and_consent_on_a_metered_link(studio, scenario):
    studio.configure('[[group]]\nname = "music"\npaths = ["music.pak"]\ntags = ["sound"]\ndefault = true\n')
    studio.publish("1")
    scenario("Playing.OnAMeteredLink")


def test_a_sealed_release_is_preloaded_and_opened_with_its_key(shoal, studio, scenario, game, tmp_path):
    secret = tmp_path / "studio.secret"
    shoal.run("secret", secret)
    studio.publish("1", "--secret", secret)
    key = shoal.run("release-key", studio.repository, "1", "--secret", secret).json["key"]
    (tmp_path / "release.key").write_text(key)
    scenario("Launching.Preloading")
    assert game.differences() == []


def test_tokens_are_fetched_and_renewed(v1, scenario, game, faulty):
    def check_token(exchange):
        if exchange.is_content and exchange.request_headers["X-Token"] == "2":
            exchange.answer(403)

    faulty.fault = check_token
    scenario("Launching.Tokens")
    assert game.differences() == []
    for exchange in faulty.log:
        assert exchange.query == "signed"
        assert exchange.request_headers["X-Fixed"] == exchange.request_headers["X-Signed"] == "yes"


def test_the_hosts_functions_carry_an_update_with_no_jit(studio, game, faulty, tmp_path):
    package, program = build(tmp_path / "program")
    (studio.build / "start").unlink()  # such a disk has no links, and no executable bit
    (studio.build / "bin/game").chmod(0o644)
    studio.publish("1")
    run_scenario(package.command_without_jit(program), "Lifetime.HostFunctionsUnderCollection", game,
                 faulty.url, publish=studio.publish_revision)
    assert game.differences() == []


def test_seeding_starts_and_stops(v1, command, studio, game, network):
    host = network.subnet("10.1.0.0/24").host()
    run_scenario([*host.launcher, *command], "Launching.Seeding", game, studio.repository)
