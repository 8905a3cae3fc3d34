"""Reasons not to offer an item that depend on the group: ages, watchlists, and what is seen."""

from collections.abc import Iterator
from typing import NamedTuple, get_args

import numpy as np
import polars as pl

from settee.catalogue.ages import UNRATED, UNRATED_ADVICE, find_unsuitable
from settee.data import Groups, Profiles
from settee.recommend.fitted import FittedModel
from settee.recommend.known_ratings import is_complete
from settee.recommend.options import HideSeen, RecommendOptions
from settee.support.arrays import Bools, Floats, Ints
from settee.support.errors import check_choice

HIDE_SEEN = get_args(HideSeen)


class Exclusion(NamedTuple):
    """One reason to exclude items that differs from group to group."""

    reason: str  # a clause, such as "someone has seen it"
    mask: Bools  # groups x items: True where it applies
    expected: bool = True  # whether callers count on it, so that only a short list mentions it
    advice: str = ""  # what to do about it, for the note


class ExclusionRules:
    """A request's rules for excluding items. Each mask covers every item in the catalogue."""

    def __init__(
        self, fitted: FittedModel, options: RecommendOptions, watchlists: str | None
    ) -> None:
        self.fitted, self.watchlists, self.unrated = fitted, watchlists, options.unrated
        given = options.hide_seen
        self.hide_seen = _default_hide_seen(fitted) if given is None else given
        check_choice("hide_seen", self.hide_seen, HIDE_SEEN)

    def apply(
        self, groups: Groups, youngest: Floats | None, past: Ints | None
    ) -> Iterator[Exclusion]:
        if (missing := self.fitted.missing) and not is_complete(groups.members.rated()):
            everyone = missing == "drop"
            rated = _by_group(_known_items(groups.members.rated()), groups, everyone)
            reason = f"{'not everyone' if everyone else 'nobody'} rated it"
            yield Exclusion(reason, ~rated, expected=False)
        if youngest is not None and (limits := self.fitted.age_limits) is not None:
            for reason, mask in find_unsuitable(limits, youngest, self.unrated).items():
                yield Exclusion(reason, mask, False, UNRATED_ADVICE if reason == UNRATED else "")
        if "blocked" in self.fitted.data.frames:
            blocked = _by_group(_mark_pairs(self.fitted.blocked, groups.members), groups, False)
            yield Exclusion("it is blocked for someone here", blocked, expected=False)
        if self.watchlists:
            everyone = self.watchlists == "all-watchlists"
            reason = "not on everyone's watchlist" if everyone else "on nobody's watchlist"
            wanted = self.wanted(groups)
            yield Exclusion(f"it is {reason}", ~_by_group(wanted, groups, everyone))
        if self.hide_seen in ("any", "all"):
            everyone = self.hide_seen == "all"
            seen = _by_group(self._seen(groups), groups, everyone)
            seen[groups.history.rows, groups.history.items] = True
            yield Exclusion(f"{'everyone' if everyone else 'someone'} has seen it", seen)
        if self.hide_seen != "none" and past is not None:
            shown = _shown(past, groups.members.width)
            yield Exclusion("it was shown on an earlier evening", shown)

    def wanted(self, groups: Groups) -> Bools:
        """Members x items: what is on each one's watchlist."""
        return _mark_pairs(self.fitted.watchlists, groups.members)

    def seen_by_everyone(self, groups: Groups, past: Ints | None, items: Ints) -> Bools:
        """Groups x `items`: True if all members saw it, or it is in group history or `past`."""
        seen = _by_group(self._seen(groups)[:, items], groups, everyone=True)
        if len(groups.history.items):
            seen |= _known_items(groups.history)[:, items]
        return seen if past is None else seen | _shown(past, groups.members.width)[:, items]

    def _seen(self, groups: Groups) -> Bools:
        """Members x items: what each has rated, or watched in any of their groups."""
        data, seen = self.fitted.data, _known_items(groups.members)
        if len(data.history):
            seen[data.seen_in_groups(groups.members.people)] = True
        return seen


def _default_hide_seen(fitted: FittedModel) -> HideSeen:
    if fitted.missing:  # in a table, a rating is an opinion of a candidate
        return "past"
    return "none" if fitted.data.allows_repeats else "any"


def _shown(past: Ints, items: int) -> Bools:
    shown = np.zeros((len(past), items), bool)
    shown[np.nonzero(past >= 0)[0], past[past >= 0]] = True
    return shown


def _known_items(profiles: Profiles) -> Bools:
    known = np.zeros((len(profiles), profiles.width), bool)
    known[profiles.rows, profiles.items] = True
    return known


def _mark_pairs(pairs: pl.DataFrame, members: Profiles) -> Bools:
    """Members x items, from numbered pairs of person and item."""
    people = pl.DataFrame({"person": members.people.astype(np.int32)}).with_row_index("row")
    rows, items = pairs.join(people, "person")["row", "item"].to_numpy().T
    marked = np.zeros((len(members), members.width), bool)
    marked[rows, items] = True
    return marked


def _by_group(marks: Bools, groups: Groups, everyone: bool) -> Bools:
    """From members x items to groups x items: whether any member has the mark, or everyone."""
    seated = marks[groups.member_rows]
    return np.asarray(seated.all(axis=1) if everyone else seated.any(axis=1))
