"""The Unity package: its files, and its code and sample on stand-ins for Unity's classes."""

import json
import re
import subprocess
import zipfile
from functools import partial

import pytest

from tests.e2e.support.csharp import assemble, run_scenario, stall
from tests.e2e.support.faulty_server import Once
from tests.e2e.support.files import MIB, noise, write
from tests.e2e.support.fleet import fleet_tracker
from tests.e2e.support.processes import refusing_connections
from tests.e2e.support.roles import Game
from tests.harness.cli import CommandFailed
from tests.harness.mono import PROGRAMS, compile_csharp, sources_in
from tests.harness.process import wait_until

UNITY = "UNITY_5_3_OR_NEWER"


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return assemble(tmp_path_factory.mktemp("package"))


@pytest.fixture(scope="module")
def doubles(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unity")
    return compile_csharp(folder / "UnityEngine.dll", sources_in(PROGRAMS / "doubles"))


@pytest.fixture(scope="module")
def command(package, doubles):
    runtime = compile_csharp(doubles.with_name("Shoal.Runtime.dll"), sources_in(package.folder / "Runtime"),
                             [doubles], [UNITY, "UNITY_EDITOR", "UNITY_2020_2_OR_NEWER"])
    sources = [PROGRAMS / "Harness.cs", PROGRAMS / "InUnity.cs", *sources_in(package.folder / "Samples~")]
    return package.command(compile_csharp(doubles.with_name("scenarios.exe"), sources, [doubles, runtime]))


@pytest.fixture
def game(shoal, studio, tmp_path):
    return Game(shoal, studio, tmp_path / "player/content")


@pytest.fixture
def scenario(command, game, faulty):
    return partial(run_scenario, command, game=game, source=faulty.url)


@pytest.fixture
def publish_bundle(shoal, studio, faulty, tmp_path):
    """Gives a function that publishes another. The first is published."""

    def publish(version, first_line):
        write(studio.build / "bundles/level", first_line.encode() + b"\n" + noise(MIB, version))
        studio.publish(version, "--requires", "unity=2021.3.15f1,app>=1.4")

    publish("1", "bundle reef")
    title = shoal.run("title", studio.repository, "--url", faulty.url).json["title_file"]
    (tmp_path / "game.title").write_text(title)
    return publish


def test_the_sample_loads_swaps_falls_back_and_starts_offline(publish_bundle, scenario, game, faulty):
    scenario("InUnity.Sample", publish=publish_bundle, offline=faulty.log.clear)
    assert game.differences() == [] and faulty.log == []


def test_the_sample_loads_a_bundle_from_inside_an_apk(publish_bundle, scenario, studio, game, tmp_path):
    with zipfile.ZipFile(tmp_path / "game.apk", "w") as apk:
        apk.writestr("classes.dex", b"code")
        apk.write(studio.build / "bundles/level", "assets/bundles/level")
    scenario("InUnity.SampleInAnApk")
    assert not (game.folder / "bundles/level").exists()


def cut_short(exchange):
    exchange.pieces = [exchange.body[:len(exchange.body) // 2]]


def overloaded(exchange):
    exchange.answer(503, b"later")


@pytest.mark.parametrize("name", ["Install", "InstallWithALateStatus"])
@pytest.mark.parametrize("fault", [cut_short, overloaded])
def test_the_transport_installs_through_a_fault(name, fault, v1, scenario, game, faulty):
    faulty.fault = Once(fault)
    scenario(f"InUnity.{name}")
    assert faulty.fault.happened and game.differences() == []


def test_a_redirect_is_followed_without_the_token(v1, scenario, game, faulty, start_faulty):
    origin = start_faulty(lambda asked: asked.answer(302, headers={"Location": faulty.url + asked.path}))
    scenario("InUnity.Install", source=origin.url + "?token=secret")
    assert game.differences() == []
    assert origin.log[0].query == "token=secret" and not any(exchange.query for exchange in faulty.log)


def test_health_reports_travel_through_the_transport(v1, shoal, scenario, tmp_path):
    with fleet_tracker(shoal) as tracker:
        (tmp_path / "tracker.url").write_text(tracker.url)
        scenario("InUnity.Reporting",
                 reported=lambda: wait_until(lambda: "1 download none" in tracker.outcomes(), "the report"))


def test_unitys_reason_for_a_failure_reaches_the_player(scenario):
    with refusing_connections() as url:
        scenario("InUnity.Unreachable", source=url)


@pytest.mark.parametrize("name", ["APhonesDay", "AnEditorsDay"])
def test_the_apps_life_in_mid_download(name, v1, scenario, game, faulty, cleanup):
    scenario(f"InUnity.{name}", **stall(faulty, cleanup))
    assert game.differences() == []


def test_an_ios_player_of_unity_2019_links_statically_and_knows_no_editor(package, doubles, tmp_path):
    built = compile_csharp(tmp_path / "player.dll", sources_in(package.folder / "Runtime"), [doubles],
                           [UNITY, "UNITY_IOS"]).read_bytes()
    assert b"__Internal" in built and b"UnityEditor" not in built


def test_the_package_is_whole_and_has_the_librarys_version(package, shoal):
    manifest = json.loads((package.folder / "package.json").read_text())
    assert subprocess.check_output([shoal.binary, "--version"], text=True).split()[1] == manifest["version"]
    assert all((package.folder / sample["path"]).is_dir() for sample in manifest["samples"])
    assert json.loads((package.folder / "Runtime/Shoal.Runtime.asmdef").read_text())["allowUnsafeCode"]
    seen = {path for path in package.folder.rglob("*") if "~" not in str(path.relative_to(package.folder))}
    metas = {path for path in seen if path.suffix == ".meta"}
    assert {meta.with_suffix("") for meta in metas} == seen - metas
    ids = {re.search(r"^guid: [0-9a-f]{32}$", meta.read_text(), re.MULTILINE)[0] for meta in metas}
    assert len(ids) == len(metas)


def test_assembling_keeps_other_platforms_and_refuses_a_foreign_folder(tmp_path):
    other = assemble(tmp_path / "package").folder / "Plugins/Windows/x86_64/shoal.dll"
    write(other, b"library")
    assemble(tmp_path / "package")
    assert other.exists()

    write(tmp_path / "project/Runtime/Mine.cs", b"mine")
    with pytest.raises(CommandFailed, match="other"):
        assemble(tmp_path / "project")
    assert (tmp_path / "project/Runtime/Mine.cs").exists()
