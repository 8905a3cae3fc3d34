"""`settee.decide`."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from settee.catalogue.ages import age_limits
from settee.catalogue.names import listed
from settee.data import Ids, Scale
from settee.data.groups import with_mean_one
from settee.recommend.past import Past, PastEvening
from settee.recommend.sheet import Sheet
from settee.results import Picks
from settee.strategies import LONG_TERM, STRATEGIES, KnownRatings, Panel
from settee.strategies.influence import GroupInfluence, SocialGraph, parse_weights
from settee.strategies.satisfaction import Satisfaction
from settee.strategies.wording import join_names
from settee.support.arrays import Bools, Floats
from settee.support.errors import SetteeError, check_choice, plain, quoted, unknown


def decide(
    table: Any,
    strategy: Any = None,
    k: int | None = None,
    *,
    scale: Any = None,
    missing: str = "estimate",
    weights: Any = None,
    past: Iterable[Any] | None = None,
    satisfaction: Any = None,
    private: bool = False,
    **reading: Any,
) -> Picks:
    """Choose from known ratings. Everyone in the table is a member.

    >>> decide({"Emma": {"A": 3, "B": 8}, "Sara": {"A": 8, "B": 9}}, "borda").items
    ['B', 'A']

    Args:
        table: A path, a polars or pandas frame (a grid or rows), or {person: {item: rating}}.
        strategy: A name, `name:option=value`, or an object. By default average; with `past`,
            the best long-term rule.
        k: How many picks; None ranks every item.
        scale: (low, high); by default, the narrowest usual scale that fits.
        missing: For an empty cell: `estimate` it, `drop` the item, or raise an `error`.
        weights: {person: number}, where others keep the weight in `people`, or 1; or "roles" or
            "activity".
        past: Earlier evenings, oldest first, each a list of items. They are not offered again.
        satisfaction: Any of decay, assimilation, averaged and rescale.
        private: Keep every member's ratings out of the result.
        reading: Keywords of `settee.read`: the tables `people`, `relations` and `items` (titles
            and age limits), and the options that settle an ambiguous file, such as `rows`.
    """
    if strategy is None:
        strategy = "average" if past is None else LONG_TERM
    rule = STRATEGIES.parse(strategy)
    check_choice("way to treat empty cells", missing, ("estimate", "drop", "error"))
    sheet = Sheet.read(table, scale=scale, **reading)
    if not sheet.members:
        raise SetteeError("The table has nobody in it.")
    rated_on = Scale.of(sheet.ratings, sheet.scale if scale is None else scale)
    ids, catalogue, empty = sheet.ids, sheet.catalogue, np.isnan(sheet.ratings)
    circle = _circle(sheet, parse_weights(weights), ~empty)
    evenings, names = _past(past, sheet), np.array([sheet.members], object)
    shown = Past.padded([evenings])

    notes, ratings = [], sheet.ratings
    bars: dict[str, Any] = {}  # by reason, which items it keeps out
    if empty.any():
        ratings = rated_on.clip(_estimated(sheet, empty, refuse=missing == "error"))
        if missing == "drop":
            bars["not everyone rated it"] = empty.any(axis=0)
        else:
            bars["nobody rated it"] = empty.all(axis=0)
            mark = "" if private else ", and marked ~"
            notes.append(f"Empty cells are estimated{mark}: {empty.sum():,} of {empty.size:,}.")
        if silent := [sheet.members[seat] for seat in np.flatnonzero(empty.all(axis=1))]:
            notes.append(f"There are no ratings by {join_names(silent)}.")
    limits = None if catalogue is None else age_limits(catalogue)
    if circle.youngest is not None and limits is not None:
        bars["the youngest member is under its age limit"] = limits > circle.youngest[0]
    notes += [
        f"Left out {barred.sum():,} of the items, each because {reason}."
        for reason, barred in bars.items()
        if barred.any()
    ]
    if shown is not None:
        bars["it was shown on an earlier evening"] = np.isin(np.arange(len(ids)), shown)

    titles = ids if catalogue is None else catalogue["title"]

    def why_barred(item: str) -> tuple[str, str]:
        column = sheet.column(item)
        return titles[column], " and ".join(why for why, barred in bars.items() if barred[column])

    panel = Panel(
        KnownRatings(ratings[None]),
        rated_on,
        np.ones((1, len(ratings))) if circle.weights is None else with_mean_one(circle.weights),
        sum(bars.values(), np.zeros((1, len(ids)), int)) == 0,
        names,
        shown,
        circle.influence,
        circle.contagion,
        Satisfaction.parse(satisfaction),
        absent=Past.absences([evenings], names),
    )
    return Picks.of(
        panel,
        rule,
        k,
        ids,
        titles,
        notes=notes,
        why_barred=why_barred,
        id_of=lambda name: sheet.items[sheet.column(name)],
        rated=lambda: sheet.ratings,
        estimated=empty if empty.any() else None,
        private=private,
    )


def _estimated(sheet: Sheet, empty: Bools, refuse: bool) -> Floats:
    """A member's own mean, moved by how far the others put the item above or below theirs.

    That move counts as if one more member had been indifferent, so that one rating is not all.
    """
    if refuse:
        member, item = np.argwhere(empty)[0]
        raise SetteeError(
            f"{quoted(sheet.members[member])} has not rated {quoted(sheet.items[item])}. "
            'Fill in the cell, or set missing to "estimate" or "drop".'
        )
    if empty.all():
        raise SetteeError("The table holds no ratings.")
    counts = (~empty).sum(axis=1, keepdims=True)
    sums = np.nansum(sheet.ratings, axis=1, keepdims=True)
    means = np.where(counts > 0, sums / np.maximum(counts, 1), sums.sum() / counts.sum())
    moves = np.nansum(sheet.ratings - means, axis=0) / ((~empty).sum(axis=0) + 1)
    return np.where(empty, means + moves, sheet.ratings)


def _circle(sheet: Sheet, weights: dict[str, float] | str | None, rated: Bools) -> GroupInfluence:
    circle, by_rule = GroupInfluence(), weights if isinstance(weights, str) else None
    if by_rule is not None or "people" in sheet.tables:
        members = Ids.of("person", sheet.members)
        _check_spelling(sheet)
        society = SocialGraph(
            members, sheet.tables["people"], sheet.tables["relations"], rated.sum(1)
        )
        circle = society.for_groups(np.arange(len(members))[None], by_rule)
    if not isinstance(weights, dict):
        return circle
    if strangers := weights.keys() - set(sheet.members):
        raise unknown("person", min(strangers), sheet.members)
    return circle.with_weights(weights, np.array([sheet.members], object))


def _check_spelling(sheet: Sheet) -> None:
    """A child's age must not go unheeded for want of a capital letter."""
    people, relations = sheet.tables["people"], sheet.tables["relations"]
    members = {plain(member): member for member in sheet.members}
    for name in sorted({*people["person"], *relations["person"], *relations["other"]}):
        if name not in sheet.members and (member := members.get(plain(name))):
            raise SetteeError(
                f"{quoted(name)} is described, but the table has {quoted(member)}. Use one name."
            )


def _past(past: Any, sheet: Sheet) -> list[PastEvening]:
    if isinstance(past, str):
        raise SetteeError("A table has no history. Give past as evenings, each a list of items.")
    return PastEvening.each(
        () if past is None else past,
        lambda items: np.array([*map(sheet.column, listed(items, "items"))]),
    )
