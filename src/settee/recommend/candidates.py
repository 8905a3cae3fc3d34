"""Which items a group may be offered, and why each of the others is excluded."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple, get_args

import numpy as np
import polars as pl

from settee.catalogue.ages import UNRATED, UNRATED_ADVICE, find_unsuitable
from settee.catalogue.filters import apply_filter
from settee.data import Groups, Profiles
from settee.recommend.fitted import FittedModel
from settee.recommend.known_ratings import is_complete
from settee.recommend.options import HideSeen, RecommendOptions
from settee.support.arrays import Bools, Floats, Ints
from settee.support.errors import SetteeError, check_choice

HIDE_SEEN = get_args(HideSeen)
_ALIKE_ENOUGH = 0.75  # of the highest similarity
_EXCLUDED = "it is excluded"
_FEWEST_IN_SCOPE = 100  # a shorter list keeps the order that it has in the full ranking
WATCHLISTS = ("any-watchlist", "all-watchlists")


class Exclusion(NamedTuple):
    """One reason to exclude items that differs from group to group."""

    reason: str  # a clause, such as "someone has seen it"
    mask: Bools  # groups x items: True where it applies
    expected: bool = True  # whether callers count on it, so that only a short list mentions it
    advice: str = ""  # what to do about it, for the note


@dataclass(frozen=True, eq=False)
class Candidates:
    """The filters of one request. Masks cover every item in the catalogue."""

    fitted: FittedModel
    filters: dict[str, Bools]  # for each reason that holds for all groups, the items that pass
    listed: Bools  # the items that pass every filter
    scope: Bools  # the items over which the members' say is evened out
    hide_seen: HideSeen
    watchlists: str | None
    notes: tuple[str, ...]
    unrated: bool
    like: Ints  # the items that picks should be like
    likeness: Floats | None  # how alike each item is to the nearest of them

    @classmethod
    def of(
        cls, fitted: FittedModel, options: RecommendOptions, airings: pl.DataFrame | None
    ) -> "Candidates":
        data, among = fitted.data, options.among
        hide_seen = _default_hide_seen(fitted) if options.hide_seen is None else options.hide_seen
        check_choice("hide_seen", hide_seen, HIDE_SEEN)
        watchlists = among if isinstance(among, str) and among in WATCHLISTS else None
        if watchlists and "watchlist" not in data.frames:
            raise SetteeError(f"among={watchlists} needs watchlists, and this data has none.")

        def mask(items: Ints) -> Bools:
            marked = np.zeros(len(data.items), bool)
            marked[items] = True
            return marked

        filters, notes = {}, list[str]()
        if among is not None and not watchlists:
            filters["it is not among the candidates"] = mask(fitted.item_names.numbers(among))
        elif fitted.indexes.in_library is not None and not options.beyond_library:
            filters["it is not in the library"] = fitted.indexes.in_library
        if options.exclude is not None:
            filters[_EXCLUDED] = ~mask(fitted.item_names.numbers(options.exclude))
        if options.where is not None:
            offered = np.logical_and.reduce(list(filters.values())) if filters else None
            met, notes = apply_filter(data.catalogue, options.where, offered)
            filters["it does not meet the filter"] = met
        if airings is not None:
            filters["it is not on air"] = mask(airings["number"].to_numpy())
        filters |= fitted.indexes.availability.filters(_moment(fitted, options, airings))
        like, likeness = (
            fitted.item_names.numbers(() if options.like is None else options.like),
            None,
        )
        if len(like):
            likeness = fitted.indexes.similarity.between(like).max(axis=0)
            likeness[like] = 0
            filters["the picks should only be like it"] = ~mask(like)
            if fitted.missing:  # known ratings are shown as they are, so they cannot be weighted
                filters["it is not alike enough"] = likeness >= _ALIKE_ENOUGH * likeness.max()
        scope = np.ones(len(data.items), bool)
        for reason in filters.keys() - {_EXCLUDED}:
            scope &= filters[reason]
        listed = scope & filters.get(_EXCLUDED, scope)
        if np.count_nonzero(scope) < _FEWEST_IN_SCOPE:
            library = None if options.beyond_library else fitted.indexes.in_library
            scope = np.ones_like(scope) if library is None else library
        return cls(
            fitted,
            filters,
            listed,
            scope,
            hide_seen,
            watchlists,
            tuple(notes),
            options.unrated,
            like,
            likeness,
        )

    def exclusions(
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
            shown = _shown(past, len(self.listed))
            yield Exclusion("it was shown on an earlier evening", shown)

    def wanted(self, groups: Groups) -> Bools:
        """Members x items: what is on each one's watchlist."""
        return _mark_pairs(self.fitted.watchlists, groups.members)

    def seen_by_everyone(self, groups: Groups, past: Ints | None, items: Ints) -> Bools:
        """Groups x `items`. Everyone has seen the group's history and its past evenings."""
        seen = _by_group(self._seen(groups)[:, items], groups, everyone=True)
        if len(groups.history.items):
            seen |= _known_items(groups.history)[:, items]
        return seen if past is None else seen | _shown(past, len(self.listed))[:, items]

    def _seen(self, groups: Groups) -> Bools:
        """Members x items: what each has rated, or watched in any of their groups."""
        data, seen = self.fitted.data, _known_items(groups.members)
        if len(data.history):
            seen[data.seen_in_groups(groups.members.people)] = True
        return seen


def _moment(
    fitted: FittedModel, options: RecommendOptions, airings: pl.DataFrame | None
) -> datetime:
    """When the picks would be watched: `at`, the start of a plan, or now."""
    if options.at is not None:
        return fitted.schedule.moment(options.at)
    return datetime.now(UTC) if airings is None or airings.is_empty() else airings["start"][0]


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
