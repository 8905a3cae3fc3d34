"""Short cuts through a room's pages."""

import re
from html import unescape

from tests.service.tools import Phone, words

DISHES = ["Pizza", "Pasta", "Curry", "Sushi"]


def gather(api, names, **form):
    """Open a room, and seat each name on a phone of its own. The first is the host."""
    host = Phone(api)
    assert host.open(**form).is_success
    phones = [host, *(Phone(api, host.room) for _ in names[1:])]
    for phone, name in zip(phones, names, strict=True):
        phone.name = name
        phone.do("join", name=name)
    return phones


def dinner(api, names=("Ada", "Bo", "Cy"), **form):
    return gather(api, names, source="list", entries="\n".join(DISHES), **form)


def family(api, names=("Ada", "Bo"), **form):
    """A room on the catalogue, whose guests each love a different title of the first screen."""
    phones = gather(api, names, **form)
    for place, phone in enumerate(phones):
        phone.tap("Done", liked=shown(phone.page)[place])
    return phones


def shown(page):
    return list(map(unescape, re.findall(r'name="shown" value="(.*?)"', page)))


def finalists(page):
    """The ballot's titles, by item."""
    pattern = r'<article.*?<h2>(.*?)</h2>.*?name="item" value="(.*?)"'
    return {unescape(item): unescape(title) for title, item in re.findall(pattern, page, re.S)}


def start(host):
    host.see()
    return finalists(host.tap("Start the vote"))


def vote(phone, rest="No", **votes):
    """Vote on every finalist: `Yes=[titles]` and so on, and `rest` for the others."""
    for title in finalists(phone.see("/vote")).values():
        label = next((label for label, titles in votes.items() if title in titles), rest)
        phone.tap(f"{label.replace('_', ' ')}: {title}")


def pick(phone):
    return re.search(r"Tonight's pick : (.*)", heading(phone.see()))[1]


def heading(page):
    return words(re.search(r"<h1.*?</h1>", page, re.S)[0])


def come(*phones):
    for phone in phones:
        phone.see()
        phone.tap(f"{phone.name} Not here")


def figures(phone):
    """Each evening's figures under Weeks, oldest first."""
    legends = re.findall(r'<p class="legend">(.*?)</p>', phone.see("/weeks"), re.S)
    return [words(legend) for legend in reversed(legends)]


def seat_id(phone, name):
    page = phone.see("/people")
    return re.search(rf'id="seat-(\d+)">(?:(?!id="seat-).)*<bdi>{name}</bdi>', page, re.S)[1]


def after_pizza(api, **form):
    """An evening on which Cy gave way, recorded."""
    ada, bo, cy = phones = dinner(api, **form)
    start(ada)
    vote(ada, Yes=["Pizza", "Pasta"]), vote(bo, Yes=["Pizza"], Maybe=["Pasta", "Curry"])
    vote(cy, Yes=["Curry"])
    assert pick(ada) == "Pizza"
    ada.tap("We chose this: Pizza")
    return phones
