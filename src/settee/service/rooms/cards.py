"""Choose the next card: the item whose rating should tell most about this group."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from settee.data import Dataset
from settee.recommend import Recommender
from settee.service.rooms import menu
from settee.service.rooms.room import Guest, Room
from settee.support.arrays import Floats, Ints

_PRIOR = 5  # ratings' worth of pull towards the usual variance
_SHARED = 2  # how much more a card is worth once another guest has rated it


def has_cards(rec: Recommender, room: Room, guest: Guest) -> bool:
    return room.progress(guest) < guest.quota and len(undealt(rec, room, guest)) > 0


def undealt(rec: Recommender, room: Room, guest: Guest) -> Ints:
    """The places, in the list or the catalogue, of the cards that a guest could still be dealt."""
    done = {vote.item for vote in guest.votes}
    if not room.setup.repeats:
        done |= {evening.item for evening in room.evenings}
    if room.setup.entries is not None:
        return np.flatnonzero([entry not in done for entry in room.setup.entries])
    left = menu.suitable(rec, room.setup) & (guest.person is None)
    left[_numbers(rec.data, done)] = False
    return np.flatnonzero(left)


def next_card(rec: Recommender, room: Room, guest: Guest) -> str:
    """For a guest who has cards."""
    left, data = undealt(rec, room, guest), rec.data
    rated = Counter(v.item for other in room.guests for v in other.answers if v.kind == "rated")
    if entries := room.setup.entries:
        if room.setup.cards == len(entries):
            return entries[int(left[0])]
        return min((entries[int(place)] for place in left), key=lambda entry: rated[entry])
    seen = _numbers(data, (v.item for v in guest.votes if v.kind in ("rated", "imported", "seen")))
    unseen = _numbers(data, (v.item for v in guest.votes if v.kind == "unseen"))
    worth = _audience(data).worth(seen, unseen)
    # Guests who rate the same cards can be compared, and friends tend to know the same films.
    worth[_numbers(data, rated)] *= _SHARED
    return data.items[int(left[worth[left].argmax()])]


def _numbers(data: Dataset, items: Iterable[str]) -> Ints:
    return np.array([data.items.numbers[item] for item in items if item in data.items], np.intp)


@dataclass(frozen=True, eq=False)
class _Audience:
    data: Dataset
    variance: Floats  # of each item's ratings

    def worth(self, seen: Ints, unseen: Ints) -> Floats:
        """The chance that a guest has seen each item, times how much people differ about it.

        The chance is its share among people, each weighted by how like the guest's answers their
        own viewing is.
        """
        ratings, people = self.data.ratings, len(self.data.people)
        answers = np.zeros(len(self.data.items), np.float32)
        answers[seen], answers[unseen] = 1, -1
        agreement = np.bincount(ratings.who, answers[ratings.item], people)
        likeness = np.exp((agreement - agreement.max(initial=0)) / np.sqrt(1 + len(seen)))
        return np.bincount(ratings.item, likeness[ratings.who], len(answers)) * self.variance


@lru_cache(maxsize=1)
def _audience(data: Dataset) -> _Audience:
    rated, items = data.ratings.take(~np.isnan(data.ratings.rating)), len(data.items)
    counts = np.bincount(rated.item, minlength=items)
    means = np.bincount(rated.item, rated.rating, items) / np.maximum(counts, 1)
    squares = np.bincount(rated.item, (rated.rating - means[rated.item]) ** 2, items)
    usual = squares.sum() / max(len(rated), 1) or 1.0  # where all ratings agree, fame decides
    return _Audience(data, (squares + _PRIOR * usual) / (counts + _PRIOR))
