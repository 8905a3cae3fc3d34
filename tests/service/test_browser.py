"""Three phones in Chromium, through two evenings."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.service.tools import AWKWARD, needs

# What a page must have for a keyboard and a screen reader, and on a narrow screen.
FAULTS = """() => [
    ...[...document.querySelectorAll("input:not([type=hidden]), textarea")]
        .filter(e => !e.labels.length),
    ...[...document.querySelectorAll("a, button, summary")].filter(e => !e.textContent.trim()),
    ...document.querySelectorAll("img:not([alt]), svg:not([aria-hidden], [role], [role] svg)"),
    ...[...document.querySelectorAll("[id]")].filter(e => document.getElementById(e.id) !== e),
].map(e => e.outerHTML).concat(
    document.querySelectorAll("h1").length === 1 ? [] : ["not one h1"],
    document.documentElement.scrollWidth <= 360 ? [] : ["wider than the phone"],
)"""


@pytest.fixture
def phone(server, saved):
    chromium = shutil.which("chromium")
    needs(chromium, "chromium is not on the PATH")
    running, faults = server(saved), []
    url = running.url
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking"]
        browser = playwright.chromium.launch(executable_path=chromium, args=flags)

        def new(**options):
            size = {"width": 360, "height": 740}
            page = browser.new_page(
                base_url=url, viewport=size, has_touch=True, reduced_motion="reduce", **options
            )
            page.set_default_timeout(60_000)
            page.on("request", lambda r: r.url.startswith(url) or faults.append(r.url))
            page.on("console", lambda m: m.type == "error" and faults.append(m.text))
            page.on("pageerror", faults.append)
            page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
            return page

        new.sign_in = running.sign_in
        yield new
        browser.close()
    assert faults == []


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name).first.tap()
    assert page.evaluate(FAULTS) == []


def heading(page):
    return page.get_by_role("heading", level=1)


def test_three_phones_through_two_evenings(phone):
    host, guest, typist = phone(), phone(color_scheme="dark"), phone()
    host.goto(phone.sign_in)
    host.get_by_label("Its name").fill(AWKWARD[0])
    host.get_by_text("Filter the").tap()
    host.get_by_label("Youngest viewer").fill("15")
    assert host.evaluate(FAULTS) == []
    press(host, "Open the room")
    link = host.locator("#link").inner_text()
    expect(host.get_by_role("img", name="QR code")).to_be_visible()
    host.get_by_role("button", name="Copy the link").tap()
    expect(host.get_by_role("button", name="Copied")).to_be_visible()

    host.get_by_label("Your name").fill("Ada")
    guest.goto(link)
    expect(heading(guest)).to_have_text(AWKWARD[0])
    guest.get_by_label("Your name").fill(AWKWARD[1])
    press(guest, "Join")
    expect(host.get_by_text(AWKWARD[1])).to_be_visible()  # with no reload,
    expect(host.get_by_label("Your name")).to_have_value("Ada")  # and nothing typed is lost
    press(host, "Join")
    background = "getComputedStyle(document.body).backgroundColor"
    assert host.evaluate(background) != guest.evaluate(background)

    first = heading(host).inner_text()
    press(host, "Veto")
    press(host, "Undo")
    expect(heading(host)).to_have_text(first)
    press(host, "Not seen")
    for card in range(10):
        press(host, "Loved it" if card % 2 else "Poor")
        press(guest, "Awful" if card % 2 else "Good")

    typist.goto(link)
    expect(typist.get_by_label("Your name")).to_be_focused()
    typist.keyboard.type("Cy")
    for tabs in (0, 1, 2, 3, 4, 5):  # joins, then gives each of the five answers, by keyboard
        for _ in range(tabs):
            typist.keyboard.press("Tab")
        with typist.expect_navigation():
            typist.keyboard.press("Enter")
        expect(heading(typist)).to_be_focused()
    expect(typist.get_by_text("6 of 10")).to_be_visible()

    expect(guest.get_by_role("button", name="Reveal")).to_have_count(0)
    press(host, "Reveal the picks")
    vetoed = heading(host).text_content()
    for page in (guest, typist):
        expect(heading(page)).to_have_text(vetoed)
        expect(page.get_by_text("How another rule would choose")).to_be_visible()
    press(guest, "Veto")
    chosen = heading(guest).text_content()
    assert chosen != vetoed
    expect(heading(host)).to_have_text(chosen)
    expect(host.get_by_role("status")).to_contain_text("Tonight's pick is")

    press(host, "We watched this")
    expect(host.get_by_role("img", name="satisfaction")).to_be_visible()
    expect(guest.get_by_text("Evening 2")).to_be_visible()
    host.goto(phone.sign_in)
    with host.expect_navigation():
        host.get_by_role("link", name=AWKWARD[0]).tap()
    press(host, "Reveal the picks")
    expect(heading(typist)).to_have_text(heading(host).text_content())
    assert heading(host).text_content() not in (chosen, vetoed)
    expect(typist.get_by_text("had least of what they want").first).to_be_visible()
    press(host, "We watched this")
    expect(host.get_by_role("link", name="On to evening 3")).to_be_visible()
    for path in (f"{link}/people", f"{link}/you", f"{link}/settings"):
        host.goto(path)
        assert host.evaluate(FAULTS) == []
