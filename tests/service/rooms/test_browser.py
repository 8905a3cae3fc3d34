"""Several phones at once, in Chromium."""

import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

import settee
from tests.service.rooms.test_catalogue import letterboxd
from tests.service.tools import AWKWARD, KEY, Server, needs

# What a page must have for a keyboard and a screen reader, and on a narrow screen.
FAULTS = """() => [
    ...[...document.querySelectorAll("input:not([type=hidden]), textarea, select")]
        .filter(e => !e.labels.length),
    ...[...document.querySelectorAll("a, button, summary")].filter(e => !e.textContent.trim()),
    ...document.querySelectorAll("img:not([alt]), svg:not([aria-hidden], [role], [role] svg)"),
    ...[...document.querySelectorAll("[id]")].filter(e => document.getElementById(e.id) !== e),
].map(e => e.outerHTML).concat(
    document.querySelectorAll("h1").length === 1 ? [] : ["not one h1"],
    document.documentElement.scrollWidth <= 320 ? [] : ["wider than the phone"],
)"""
HOME = "192.0.2.1"  # reserved for examples, and given to an interface only inside the namespace
HOME_NETWORK = f"""
ip link set lo up
ip link add home type veth peer name router
ip address add {HOME}/24 dev home
ip link set home up
ip link set router up
ip route add default dev home
exec "$@"
"""


@contextmanager
def phones(*origins):
    """Gives a maker of phones, and checks that none met a script error or left these origins."""
    chromium, faults = shutil.which("chromium"), []
    needs(chromium, "chromium is not on the PATH")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--no-proxy-server"]
        browser = playwright.chromium.launch(executable_path=chromium, args=flags)

        def log(message):
            if message.type == "error" and "Failed to load resource" not in message.text:
                faults.append(message.text)

        def new(url, **options):
            size = {"width": 320, "height": 640}
            page = browser.new_page(viewport=size, has_touch=True, **options)
            page.set_default_timeout(60_000)
            page.on("request", lambda r: r.url.startswith(origins) or faults.append(r.url))
            page.on("console", log)
            page.on("pageerror", faults.append)
            page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
            page.goto(url)
            return page

        yield new
        browser.close()
    assert faults == []


def tap(page, name, role="button"):
    page.get_by_role(role, name=name).first.tap()
    expect(page.locator("[aria-busy]")).to_have_count(0)


def sees(page, text):
    expect(page.get_by_role("heading", level=1)).to_contain_text(text)
    assert page.evaluate(FAULTS) == []


def join(page, name):
    page.get_by_label("Your name").fill(name)
    if (age := page.get_by_label("Age").first).count():
        tap(page, "Join")  # nobody is a grown-up until they say so
        assert age.evaluate("field => field.validity.valueMissing")
        age.select_option(label="Grown-up")
    tap(page, "Join")


def finalists(page):
    sees(page, "Would you")
    return page.locator(".finalist h2").all_inner_texts()


def vote(page, yes, rest="Maybe"):
    for title in finalists(page):
        tap(page, f"{'Yes' if title in yes else rest} : {title}")


def open_list(host):
    host.get_by_label("Our own list").tap()
    host.get_by_label("Your list").fill("Pizza\nSoup")
    tap(host, "Open the room")
    sees(host, "Your room is open")
    return host.locator("#link").inner_text()


def test_two_phones_stay_in_step(server, saved):
    running = server(saved)
    with phones(running.url) as phone:
        host = phone(running.sign_in)
        link = open_list(host)
        host.get_by_label("Your name").fill("Ada")
        guest = phone(link, color_scheme="dark")
        expect(guest.get_by_label("Your name")).to_be_focused()
        guest.keyboard.type(AWKWARD[0] + "\n")
        expect(host.get_by_text(AWKWARD[0])).to_be_visible()  # with no reload,
        expect(host.get_by_label("Your name")).to_have_value("Ada")  # and nothing typed is lost
        background = "getComputedStyle(document.body).backgroundColor"
        assert host.evaluate(background) != guest.evaluate(background)
        tap(host, "Join"), tap(host, "Start the vote")
        vote(guest, ["Soup"]), vote(host, ["Soup"])
        for page in (host, guest):
            sees(page, "Soup")


@pytest.mark.slow
def test_a_family_through_two_evenings(server, saved, tmp_path):
    running, films = server(saved), settee.load(saved).data.catalogue
    exported = films.head(45)
    (tmp_path / "ratings.csv").write_text(letterboxd(exported["title", "year"].rows()))
    with phones(running.url) as phone:
        mum = phone(running.sign_in)
        mum.get_by_role("button", name="Open the room").dblclick()
        sees(mum, "Your room is open")
        link = mum.locator("#link").inner_text()
        tap(mum, "Copy the link")
        expect(mum.get_by_text("Copied.")).to_be_visible()
        join(mum, "Mum"), sees(mum, "Tap the ones you love")
        mum.get_by_role("checkbox").first.tap()
        dad = phone(link, color_scheme="dark", timezone_id="Pacific/Kiritimati")
        join(dad, "Dad"), tap(dad, "Upload my"), sees(dad, "Bring your ratings")
        dad.get_by_label("Your file").set_input_files(tmp_path / "ratings.csv")
        tap(dad, "Upload")
        expect(dad.get_by_text("45 matched")).to_be_visible()
        tap(dad, "On to tonight", "link")
        expect(mum.get_by_role("checkbox").first).to_be_checked()  # through Dad's changes
        tap(mum, "Show more"), tap(mum, "Done")
        mum.get_by_text("Add someone with no phone").tap()
        mum.get_by_label("Their name").fill("Mia")
        mum.get_by_label("Age").select_option("12")
        tap(mum, "Add them")
        mum.get_by_role("checkbox").last.tap()
        tap(mum, "Done"), sees(mum, "Who is here?")

        tap(dad, "Weeks", "link"), sees(dad, "Over the weeks")
        tap(mum, "Start the vote")
        first, second, *_ = offered = finalists(dad)  # who was brought back from Weeks
        dad.context.set_offline(True)
        tap(dad, "Yes")
        expect(dad.get_by_text("No connection")).to_be_visible()
        dad.context.set_offline(False)
        vote(dad, [first, second], "No"), vote(mum, [first])
        tap(mum, "Now it's Mia's turn", "link")
        expect(mum.get_by_text("Mia's votes")).to_be_visible()
        vote(mum, [first])
        sees(mum, first), sees(dad, first)

        # Dad is about to confirm a veto when Mum's takes that film away.
        tap(dad, "Veto"), tap(mum, "Veto"), tap(mum, "Veto it")
        sees(dad, second)
        expect(dad.get_by_role("button", name="Veto it")).to_have_count(0)
        expect(dad.get_by_role("status")).to_contain_text(second)
        tap(mum, "Undo"), sees(mum, first), tap(mum, "We watched this")
        dad.get_by_role("button", name="Awful").dblclick()
        expect(dad.get_by_role("button", name="Awful", pressed=True)).to_be_visible()

        tap(dad, "Dad"), tap(mum, "Mum"), tap(mum, "Start the vote")
        offered += finalists(dad)
        vote(dad, offered[-1:], "No"), vote(mum, offered[-2:-1], "No")
        sees(mum, offered[-1])
        expect(mum.get_by_text("but Dad has had less")).to_be_visible()
        assert not set(offered) & set(exported["title"])

        tap(dad, "Weeks", "link")
        date = dad.locator("time").first
        local = "e => new Date(e.dateTime).toLocaleDateString([], {dateStyle: 'medium'})"
        expect(date).to_have_text(date.evaluate(local))
        for place in ("people", "weeks", "you", "settings"):
            mum.goto(f"{link}/{place}")
            assert mum.evaluate(FAULTS) == []
        mum.goto(running.url)
        expect(mum.get_by_role("link", name="Tonight")).to_have_count(1)  # after the double tap


@pytest.mark.slow
def test_a_phone_on_a_home_network(saved, tmp_path):
    """The service and Chromium run in a network namespace, whose one interface leads nowhere."""
    namespace = ["unshare", "--map-root-user", "--net", "sh", "-ec", HOME_NETWORK, "sh"]
    can = shutil.which("unshare") and subprocess.run([*namespace, "true"]).returncode == 0
    needs(can and shutil.which("chromium"), "this needs chromium, unshare, ip and user namespaces")
    inside = [sys.executable, "-m", "tests.service.rooms.test_browser", saved, tmp_path]
    subprocess.run([*namespace, *inside], cwd=Path(__file__).parents[3], check=True, timeout=600)


def on_the_home_network(saved, folder):
    running = Server(folder, saved, "--host", "0.0.0.0")
    with running, phones(running.url, home := running.url.replace("127.0.0.1", HOME)) as phone:
        host = phone(running.sign_in)
        link = open_list(host)
        assert link.startswith(home)
        guest = phone(link)
        assert guest.evaluate("isSecureContext") is False
        join(guest, "Bo"), join(host, "Ada"), tap(guest, "Copy the link")
        expect(guest.get_by_text("Copied.")).to_be_visible()
        tap(host, "Start the vote")
        vote(guest, ["Pizza"]), vote(host, ["Pizza"]), sees(guest, "Pizza")

        tap(guest, "People", "link")
        guest.get_by_text("Is this your room?").tap()
        guest.get_by_label("The service's key").fill(KEY)
        tap(guest, "Become the host"), tap(guest, "We chose this")
        expect(host.get_by_text("How was it, Ada?")).to_be_visible()


if __name__ == "__main__":
    on_the_home_network(*sys.argv[1:])
