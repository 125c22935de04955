"""The node's dashboard, in Chromium."""

import pytest
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

from tests.e2e.support.admin import HOSTILE, AdministeredNode, title_file
from tests.e2e.support.browser import LEAST_CONTRAST, Page, chromium, emulate
from tests.e2e.support.files import write
from tests.e2e.support.processes import refusing_connections
from tests.harness.process import wait_until


class Dashboard(Page):
    def __init__(self, driver, node):
        super().__init__(driver, node.url)
        self.node = node

    def give_token(self, token):
        field = self.find("#token-dialog input")
        field.clear()
        field.send_keys(token, Keys.ENTER)

    def sign_in(self):
        self.find("#sign-in").click()
        self.give_token(self.node.token)
        self.find("#sign-out")


@pytest.fixture(scope="module")
def driver():
    with chromium() as started:
        yield started


@pytest.fixture
def open_page(shoal, driver, tmp_path, cleanup):
    def start(*flags):
        driver.get_log("browser")
        node = cleanup.enter_context(AdministeredNode(shoal, tmp_path / "cache", *flags))
        cleanup.callback(driver.get, "about:blank")
        return Dashboard(driver, node)

    return start


def test_it_shows_live_traffic_and_notices_an_outage(v1, studio, game, nginx, open_page):
    page = open_page("--trust", title_file(studio, nginx.url))
    page.wait_for("#titles", "Complete")
    assert page.find("[role=progressbar]").get_attribute("aria-valuenow") == "100"
    game.install(nginx.url, "--node", page.node.url)
    page.wait_for("#lan-total", "MB in all")
    page.wait_for("#chart-reading", "B/s")
    wait_until(lambda: "Peaks: LAN 0 B/s" not in page.find("#chart").accessible_name, "a peak in the chart")
    page.wait_for("#no-clients", "Sign in")
    page.sign_in()
    page.wait_for("#clients", "127.0.0.1")
    assert page.complaints() == []

    page.node.kill()
    page.wait_for("#state", "Offline")
    page.node.start()
    page.wait_for("#state", "Serving")


def test_a_dead_uplink_is_a_warning_but_the_node_is_healthy(v1, studio, open_page):
    with refusing_connections() as origin:
        page = open_page("--trust", title_file(studio, origin))
        page.wait_for("#banner", "cannot check 1 title")
    page.wait_for("#no-errors", "Sign in")
    assert origin not in page.driver.page_source
    page.find("[data-action=more]").click()
    page.give_token(page.node.token)
    page.wait_for("#more-origins", origin)
    page.wait_for("#errors", origin)
    health = page.node.request("/healthz")
    assert health.status == 200 and "cannot check 1 title" in health.text


def test_the_buttons_need_the_token_and_a_purge_a_confirmation(v1, studio, nginx, open_page):
    page = open_page("--trust", title_file(studio, nginx.url), "--no-preload")
    page.find("[data-action=preload]").click()
    page.give_token("not-the-token")
    page.wait_for("#token-dialog", "not this node's admin token")
    page.give_token(page.node.token)
    page.wait_for("#titles", "Complete")

    page.find("[data-action=pin]").send_keys(Keys.ENTER)
    assert page.find("[data-action=unpin]") == page.driver.switch_to.active_element
    assert page.node.title()["pinned"]

    page.find("[data-action=purge]").click()
    page.find("#confirm")
    page.driver.switch_to.active_element.send_keys(Keys.ENTER)
    assert page.node.title()["releases"][0]["state"] == "complete"
    page.find("[data-action=purge]").click()
    page.find("#confirm").click()
    page.wait_for("#toast", "Purged")
    assert page.node.status()["disk"]["used"] < 100_000
    assert page.driver.get_cookies() == [] and page.node.token not in page.driver.current_url


def test_a_title_is_added_given_an_older_version_and_removed(v1, studio, open_page, tmp_path):
    studio.publish_revision("2")
    page = open_page()
    page.wait_for("main", "No titles yet")
    page.sign_in()
    page.find("#add").click()
    write(tmp_path / "notes.txt", b"not a title file")
    page.find("#add-dialog [name=file]").send_keys(str(tmp_path / "notes.txt"))
    page.find("#add-dialog [name=origins]").send_keys(str(studio.repository))
    page.find("#add-dialog .primary").click()
    page.find("#add-dialog .trouble")
    page.find("#add-dialog [name=file]").send_keys(str(title_file(studio)))
    page.find("#add-dialog .primary").click()
    page.wait_for("#titles", "Complete")

    page.find("[data-action=more]").click()
    page.find("#more-dialog [name=version]").send_keys("1")
    page.find("#more-dialog [value=pin]").click()
    page.wait_for("#titles", "stable, older")
    page.node.wait_for_complete("1")

    page.find("[data-action=more]").click()
    page.find("#more-remove").click()
    page.find("#confirm").click()
    page.wait_for("main", "No titles yet")


def test_a_purge_names_the_pins_that_it_takes_and_unpin_reaches_all_channels(v1, studio, nginx, open_page):
    studio.publish_revision("2")
    page = open_page("--trust", title_file(studio, nginx.url))
    page.node.run("pin", "--version", "1")
    page.node.wait_for_complete("1")
    page.sign_in()

    def choose(action, channel="", version=""):
        page.find("[data-action=more]").click()
        page.find("#more-dialog [name=channel]").send_keys(channel)
        page.find("#more-dialog [name=version]").send_keys(version)
        page.find(f"#more-dialog [value={action}]").click()

    def question(**choice):
        choose("purge", **choice)
        text = page.find("#confirm-text").text
        page.find("#confirm-dialog [data-cancel]").click()
        return text

    assert "all versions on stable from the cache. Pinned, and deleted too: 1 (stable)." in question(
        channel="stable")
    assert "Pinned" not in question(version="2")
    page.node.run("pin")
    choose("unpin")
    page.wait_for("#toast", "Unpinned")
    assert not any(release["pinned"] for release in page.node.title()["releases"])


@pytest.mark.parametrize("width, scheme", [(1280, "light"), (360, "dark")])
def test_hostile_names_stay_text_and_all_is_legible(studio, open_page, width, scheme):
    version = HOSTILE + "W" * 60
    studio.publish(version, "--title", HOSTILE)
    with refusing_connections() as origin:
        page = open_page("--trust", title_file(studio), "--origin", studio.repository, "--origin", origin,
                         "--channel", "stable", "--channel", "absent")
        emulate(page.driver, width, 800, scheme)
        page.wait_for("#titles", "Complete")
        page.sign_in()
        page.wait_for("#errors", HOSTILE)
    assert page.find("[data-part=name]").text == HOSTILE
    assert page.find("[data-part=version]").text == version
    assert page.driver.execute_script(LEAST_CONTRAST) >= 4.5
    assert page.driver.execute_script("return document.documentElement.scrollWidth") <= width
    controls = page.driver.find_elements(By.CSS_SELECTOR, "main button, [role=progressbar]")
    assert all(control.accessible_name for control in controls)

    page.find("[data-action=purge]").click()
    page.wait_for("#confirm-heading", HOSTILE)
    page.find("#confirm").click()
    page.wait_for("#toast", HOSTILE)
    assert page.driver.title == "Shoal node"
    assert len(page.driver.find_elements(By.TAG_NAME, "img")) == 1
    assert page.complaints() == []
