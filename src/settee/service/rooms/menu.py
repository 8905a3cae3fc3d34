"""What a room chooses among: which items suit it, and how each is shown."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

from settee.catalogue.ages import certificate_columns, member_ages, suits_age
from settee.catalogue.filters import apply_filter
from settee.catalogue.genres import item_genres
from settee.catalogue.titles import display_title, split_year
from settee.data import Dataset
from settee.recommend import Recommender
from settee.service.rooms.room import Guest, Mood, Room, Setup
from settee.support.arrays import Bools, Ints

_MOST_GENRES = 18
_FOUND = 12  # search results


class Card(NamedTuple):
    item: str
    title: str
    year: str = ""
    genres: tuple[str, ...] = ()
    length: str = ""
    certificate: str = ""
    synopsis: str = ""

    @property
    def facts(self) -> list[str]:
        return list(filter(None, (self.year, self.length, ", ".join(self.genres))))


class Filters(NamedTuple):
    """What a catalogue can be filtered by."""

    titles: int
    genres: list[str]
    year: bool
    runtime: bool
    unrated: bool  # whether some titles have no age limit
    guide: bool


# Every phone in a room shows the same few items, again and again.
_CARDS: WeakKeyDictionary[Dataset, dict[str, Card]] = WeakKeyDictionary()


def describe(rec: Recommender, setup: Setup, item: str) -> Card:
    if setup.is_list or item not in rec.data.items:
        return Card(item, item)
    cards = _CARDS.setdefault(rec.data, {})
    if item not in cards:
        cards[item] = _card(rec.data, item)
    return cards[item]


def offers(rec: Recommender, setup: Setup, item: str) -> bool:
    return item in (rec.data.items if setup.entries is None else setup.entries)


def filters(rec: Recommender, among: Bools | None = None) -> Filters:
    """Find what the titles on offer can be filtered by. Genres are the commonest `among` these."""
    catalogue, held = rec.data.catalogue, rec.indexes.in_library
    held = np.ones(len(catalogue), bool) if held is None else held
    genres = item_genres(catalogue).filter(held if among is None else held & among)
    counts = genres.explode().drop_nulls().value_counts(name="items")
    common = list(filter(_is_genre, counts.sort("items", "genres", descending=True)["genres"]))
    return Filters(
        int(held.sum()),
        sorted(common[:_MOST_GENRES]),
        "year" in catalogue.columns,
        "runtime" in catalogue.columns,
        rec.age_limits is not None and bool(np.isnan(rec.age_limits[held]).any()),
        "guide" in rec.data.frames,
    )


def tonights_filters(rec: Recommender, room: Room) -> Filters:
    return filters(rec, suitable(rec, room.setup, room.present))


def suitable(rec: Recommender, setup: Setup, guests: Sequence[Guest]) -> Bools:
    """Mark the items that pass the room's filters, and suit the age of all these guests."""
    spans = {"year": (setup.from_year, setup.to_year), "runtime": (None, setup.longest)}
    allowed = _matching(rec.data, setup.genres, spans) & _suiting(rec, setup, setup.youngest)
    return allowed & _suiting(rec, setup, youngest(rec, guests))


def matching_mood(rec: Recommender, mood: Mood) -> Bools:
    return _matching(rec.data, mood.genres, {"runtime": (None, mood.longest)})


def youngest(rec: Recommender, guests: Sequence[Guest]) -> float | None:
    """Find the lowest age that these guests gave, or that their stored profiles hold."""
    ages: list[float | None] = [guest.age for guest in guests]
    if stored := [guest.person for guest in guests if guest.person]:
        ages += member_ages(
            rec.data.table("people").filter(pl.col("person").is_in(stored))
        ).to_list()
    return min((age for age in ages if age is not None), default=None)


def search(rec: Recommender, setup: Setup, text: str, guest: Guest | None = None) -> list[str]:
    """Find titles by part of their name, without those too old for `guest`."""
    allowed = _suiting(rec, setup, youngest(rec, [guest] if guest else []))
    found = rec.item_names.search(text, 4 * _FOUND)
    return [rec.data.items[number] for number in found if allowed[number]][:_FOUND]


def recent_favourites(rec: Recommender, room: Room) -> list[str]:
    """List what the room watched lately, then what those present tapped."""
    watched = [evening.item for evening in reversed(room.past) if evening.item]
    tapped = [item for g in room.present for item, each in g.opinions.items() if each.is_tap]
    known = (item for item in dict.fromkeys(watched + tapped) if item in rec.data.items)
    return list(known)[:_FOUND]


def stored_items(data: Dataset, guest: Guest) -> Ints:
    """Return the item indices in a guest's stored profile; empty if they have no profile."""
    if guest.person is None or guest.person not in data.people:
        return np.empty(0, np.intp)
    return data.profiles_of(np.array([data.people.number(guest.person)])).items


def takes_uploads(rec: Recommender, setup: Setup, guest: Guest) -> bool:
    return not (setup.is_list or len(stored_items(rec.data, guest)))


def needs_taste(rec: Recommender, setup: Setup, guest: Guest) -> bool:
    """Whether this is a newcomer who has yet to say what they like."""
    if not guest.is_new or guest.uploads or setup.is_short_list:
        return False
    return setup.is_list or not len(stored_items(rec.data, guest))


def alias(guest: Guest) -> str:
    """Name a guest for the recommender, so that they are never taken for a stored namesake."""
    return f"\N{WORD JOINER}guest {guest.id}"


def item_numbers(data: Dataset, items: Iterable[str]) -> Ints:
    numbers = data.items.numbers
    return np.array([numbers[item] for item in items if item in numbers], np.intp)


def as_filter(allowed: Bools) -> pl.Expr:
    """Turn a mask of the catalogue into a value for `where`."""
    return pl.lit(pl.Series(allowed))


def _suiting(rec: Recommender, setup: Setup, age: float | None) -> Bools:
    if age is None or rec.age_limits is None:
        return np.ones(len(rec.data.items), bool)
    return suits_age(rec.age_limits, age, setup.unrated)


def _matching(
    data: Dataset, genres: Sequence[str], spans: dict[str, tuple[int | None, int | None]]
) -> Bools:
    """Apply a room's filters. They outlive changes to the catalogue, so none is ever an error."""
    catalogue = data.catalogue
    where = {name: span for name, span in spans.items() if any(span) and name in catalogue.columns}
    allowed, _ = apply_filter(catalogue, where)
    if genres:
        wanted = item_genres(catalogue).list.eval(pl.element().is_in(genres))
        allowed = allowed & wanted.list.any().to_numpy()
    return allowed


def _card(data: Dataset, item: str) -> Card:
    rows = data.catalogue.slice(data.items.numbers[item], 1)
    row = rows.row(0, named=True)
    title, year = (part[0] for part in split_year(rows["title"]))
    minutes = rows.get_column("runtime", default=pl.Series([None])).cast(float, strict=False)[0]
    hours, minutes = divmod(round(minutes or 0), 60)
    length = " ".join([f"{hours} h"] * bool(hours) + [f"{minutes} min"] * bool(minutes))
    label = next(filter(None, (cells[0] for cells in certificate_columns(rows))), "")
    return Card(
        item,
        display_title(title),
        str(row.get("year") or year or "").removesuffix(".0"),
        tuple(filter(_is_genre, item_genres(rows)[0])),
        length.replace(" ", "\N{NO-BREAK SPACE}"),
        _certificate(label),
        row.get("overview") or "",
    )


def _certificate(label: str) -> str:
    label = label.removesuffix(".0")
    return "All ages" if label == "0" else label


def _is_genre(name: str) -> bool:
    return name[:1].isalnum() and name != "IMAX"  # MovieLens has that and "(no genres listed)"
