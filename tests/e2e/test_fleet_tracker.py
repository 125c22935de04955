"""The fleet's figures, as Prometheus and Chromium show them."""

import json
import random
import subprocess
from pathlib import Path

import pytest

from tests.e2e.support.admin import HOSTILE
from tests.e2e.support.browser import LEAST_CONTRAST, Page, chromium, emulate
from tests.e2e.support.fleet import fleet_tracker
from tests.e2e.support.processes import program
from tests.e2e.support.prometheus import prometheus
from tests.harness.process import wait_until
from tests.harness.reports import DAMAGED, EVENTS, UNAVAILABLE, report

RULES = Path(__file__).parents[2] / "clients/tracker/alerts.yml"
MOST_SERIES = 18_000  # as docs/fleet-health.md promises
GB = 10**9


@pytest.fixture
def tracker(shoal, cleanup):
    return cleanup.enter_context(fleet_tracker(shoal))


def promtool(*arguments, text=None):
    subprocess.run([program("promtool", "prometheus"), *arguments], input=text, text=True, check=True)


def test_the_alerts_fire_just_past_their_limits(tracker, start_nginx, tmp_path):
    def loads(version, count):
        return [report("load", version)] * count + [report("fallback", version)]

    def verifications(version, count):
        failure = report("verification", version, error=DAMAGED)
        return [report("verification", version)] * (count - 1) + [failure]

    # All of it comes before the first scrape, where a rule on a counter's increase would see nothing.
    tracker.send(loads("at-limit", 200) + verifications("at-limit", 1000) + [report("check", "idle")]
                 + loads("falls-back", 199) + verifications("unverified", 999) + loads(HOSTILE, 0))
    proxy = start_nginx(f"location / {{ proxy_pass {tracker.url}; proxy_set_header Via outside; }}")
    with prometheus(tmp_path, [tracker.address, proxy.url.removeprefix("http://")], [RULES]) as query:
        def firing():
            alerts = query('ALERTS{alertstate="firing"}') or []
            return {(alert["metric"]["alertname"], alert["metric"].get("release")) for alert in alerts}

        wait_until(lambda: len({name for name, _ in firing()}) == 3, "three kinds of alert")
        assert firing() == {("ShoalFallbacksHigh", "falls-back"), ("ShoalFallbacksHigh", HOSTILE),
                            ("ShoalVerificationLow", "unverified"), ("ShoalFleetHidden", None)}
        (failed,) = query('shoal_tracker_fleet_reports_total{release="unverified",error="damaged"}')
        assert failed["value"][1] == "1"


def test_a_tracker_that_stops_answering_is_an_alert(tmp_path):
    def firing_at(time, alerts):
        return {"expr": 'count(ALERTS{alertstate="firing"}) by (alertname)', "eval_time": time,
                "exp_samples": [{"labels": f'{{alertname="{name}"}}', "value": 1} for name in alerts]}

    case = {"interval": "1m",
            "input_series": [{"series": "shoal_tracker_fleet_visible", "values": "1 1 1 stale"}],
            "promql_expr_test": [firing_at("4m", []), firing_at("5m", ["ShoalTrackerAbsent"])]}
    (tmp_path / "cases.yml").write_text(json.dumps({"rule_files": [str(RULES)], "tests": [case]}))
    promtool("test", "rules", tmp_path / "cases.yml")


def test_series_stay_bounded_and_a_known_release_keeps_its_row(tracker):
    tracker.send([report("load", "1")])
    generator = random.Random(7)

    def invented(name):
        return [report(event, name, title=name, error=error, platform=name, network=name, files=[name],
                       mirrors={f"{name}.{mirror}": 1 for mirror in range(2)})
                for event, error in zip(generator.choices(EVENTS, k=2), generator.choices(range(10), k=2))]

    flood = [it for number in range(700) for it in invented(f"fake-{number}")]
    tracker.send(flood + [report("load", "1")])
    page = tracker.request("/metrics")[1]
    promtool("check", "metrics", text=page)
    by_release = tracker.counts("reports_total", "release")
    assert len(by_release) == 257 and by_release["1"] == 2 and by_release["(other)"] > len(flood) / 2
    assert len(tracker.counts("device_reports_total", "platform")) == 129
    assert len(tracker.counts("mirror_bytes_total", "mirror")) == 129
    assert sum(len(title["files"]) for title in tracker.titles()) == 513
    assert page.count("\n") < MOST_SERIES


def test_an_allow_list_admits_only_its_title_and_names_only_its_versions(shoal, studio):
    studio.publish("1", "--title", "harbour")
    with fleet_tracker(shoal, "--allow", studio.repository) as tracker:
        tracker.send([report("load", "1"), report("load", "never-published")])
        assert tracker.request("/report", report("load", "1", title="arena"))[0] == 403
        assert tracker.outcomes() == {"1 load none": 1, "(other) load none": 1}
        assert tracker.counts("refusals_total", "reason") == {"not_allowed": 1}


def test_bad_requests_are_refused_and_count_nothing(tracker):
    good = report("load", "1")
    for body in (b"", b"{}", good[:-1], good * 5, good + report("load", "two\nlines")):
        assert tracker.request("/report", body)[0] == 400
    assert tracker.request("/report")[0] == 405
    assert tracker.request("/report", good, {"Origin": "https://example.com"})[0] == 403
    assert tracker.request("/api/fleet?span=1y")[0] == 400
    assert tracker.outcomes() == {} and tracker.counts("refusals_total", "reason") == {"malformed": 5}


@pytest.mark.parametrize("flags, status", [((), 403), (("--viewer", "anyone"), 200)])
def test_outsiders_see_figures_only_by_leave(flags, status, shoal):
    outsider = {"X-Forwarded-For": "198.51.100.7"}
    with fleet_tracker(shoal, *flags) as tracker:
        assert tracker.request("/report", report("load", "unannounced"), outsider)[0] == 200
        assert tracker.request("/api/fleet", headers=outsider)[0] == status
        assert ("unannounced" in tracker.request("/metrics", headers=outsider)[1]) == (status == 200)


def launch_day():
    download = {"mirrors": {"cdn.example.com": 3 * GB, "backup.example.com": GB},
                "node": 2 * GB, "peers": 4 * GB}
    return [
        *[report("check", "1.4")] * 70, *[report("load", "1.4", platform="linux", network="ethernet")] * 5,
        *[report("download", "1.5", reused=9 * GB, **download)] * 19,
        report("download", "1.5", error=UNAVAILABLE),
        *[report("verification", "1.5")] * 19, report("verification", "1.5", error=DAMAGED, files=[HOSTILE]),
        *[report("load", "1.5")] * 22,
        *[report("load", "1.5", error=DAMAGED, files=["levels/dock.bundle"])] * 3,
        report("fallback", "1.5"), report("load", "0.9", title=HOSTILE),
    ]


def test_the_page_shows_a_bad_release_as_it_happens(tracker):
    with chromium() as driver:
        page = Page(driver, tracker.url)
        page.wait_for("#no-releases", f"--report {tracker.url}")
        tracker.send(launch_day())
        page.wait_for("#releases", "1.5")
        page.wait_for("#banner", "Version 1.5 fell back")
        page.wait_for("#banner", "Version 1.5 passed less than 99.9%")
        assert [page.text_of(f"#releases tr:nth-child({row})").split() for row in (1, 2)] == [
            ["1.4", "75%", "–", "–", "100%", "0", "–"], ["1.5", "25%", "95%", "95%", "88%", "1", "40%"]]
        assert page.text_of("#peer-share") == "40%"
        assert page.text_of("#files li:first-child").split()[:2] == ["levels/dock.bundle", "×3"]
        assert HOSTILE in page.text_of("#files")
        assert page.text_of("#mirrors li:first-child").split()[:2] == ["cdn.example.com", "75%"]
        assert "linux · ethernet" in page.text_of("#devices")

        for width, scheme in ((360, "dark"), (1280, "light")):
            emulate(driver, width, 800, scheme)
            assert driver.execute_script("return document.documentElement.scrollWidth") <= width
            assert driver.execute_script(LEAST_CONTRAST) >= 4.5

        page.find("#title option:not(:checked)").click()
        page.wait_for("#releases", "0.9")
        page.wait_for("#state", "Healthy")
        tracker.send([report("download", "0.9", title=HOSTILE, error=UNAVAILABLE)])
        page.wait_for("#banner", "Version 0.9 failed more than 5% of its downloads")
        assert driver.title == "Shoal fleet" and page.complaints() == []
        tracker.process.kill()
        page.wait_for("#state", "Offline")
