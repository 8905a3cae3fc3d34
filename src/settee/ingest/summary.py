"""Says what each source was understood to be, and what the reader should know about the whole."""

from collections.abc import Iterator
from itertools import takewhile

import numpy as np
import polars as pl

from settee.data import SCHEMAS, Scale, Tables
from settee.ingest.merge.linking import item_ids
from settee.ingest.parsed import ParsedSource, people_in
from settee.ingest.schema import headings
from settee.ingest.schema.names import TYPED_BY_HAND, fold_case
from settee.ingest.schema.plan import ReadPlan
from settee.ingest.values.cells import key
from settee.support.errors import counted, quoted, some_of

_MOST_COUNTED = 1_000_000  # rows; counting the people in more would slow the read
_MOST_NAMED, _MOST_PEOPLE_NOTED = 8, 20


def describe(parsed: list[ParsedSource]) -> str:
    """Describe one file or folder: its layout, people, items and scale, and what was left out."""
    plans = [plan for one in parsed for plan in one.plans]
    steps = zip(*(one.name.split("/") for one in parsed), strict=False)
    name = "/".join(step[0] for step in takewhile(lambda step: len(set(step)) == 1, steps))
    kinds = " and ".join(dict.fromkeys(map(_kind, plans)))
    contents = [text for one in parsed if not one.source for text in _contents(one.tables)]
    if exports := [one.tables for one in parsed if one.source]:  # `note_overlap` has their counts
        contents += [_name_people(people_in(exports))]
        contents += dict.fromkeys(f"ratings from {one.scale}" for one in exports if one.scale)
    first = f"{name}: {kinds}. It has {', '.join(contents) or 'no rows'}."
    details = list(_details(plans))
    if any(one.owner and not one.is_named for one in parsed):
        details += ["NAME=FILE gives its person another name."]
    return f"{first}\n  {' '.join(details)}" if details else first


def _details(plans: list[ReadPlan]) -> Iterator[str]:
    """Say which unusual headings were given a role, what was left out, and what corrects that."""
    roles = [
        f"{quoted(plan.heading(position))} as {role}"
        for plan in plans
        if plan.layout == "long" and plan.table == "ratings" and plan.header.row >= 0
        for role, position in plan.columns.items()
        if role in SCHEMAS["ratings"]
        and key(plan.heading(position)) not in headings.SPELLINGS[role]
    ]
    ignored = [plan.heading(position) for plan in plans for position in plan.ignored]
    ignored += [label for plan in plans for label in plan.ignored_rows.values() if label]
    if roles:
        yield f"Read {', '.join(roles)}."
    if ignored:
        yield f"Left out: {some_of(dict.fromkeys(ignored), _MOST_NAMED)}."
    if grids := [plan for plan in plans if plan.layout == "wide"]:
        other = "people" if "item" in grids[0].columns else "items"
        yield f"If this is wrong, pass --rows {other}, --columns or --ignore."
    elif (roles or ignored) and not all(plan.source for plan in plans):
        yield "--columns and --ignore change this."


def _kind(plan: ReadPlan) -> str:
    if plan.source:
        return f"an export from {plan.source.name}"
    if plan.layout == "wide":
        return f"a grid with a row for each {'item' if 'item' in plan.columns else 'person'}"
    if plan.layout == "form":
        return "a form's rankings" if plan.rankings else "a form's answers"
    return "one person's list" if plan.is_personal else "tidy data"


def _name_people(people: list[str]) -> str:
    names = some_of(people, _MOST_NAMED if len(people) <= _MOST_NAMED else 3)
    return f"{len(people):,} {'person' if len(people) == 1 else 'people'}{names and f' ({names})'}"


def _contents(tables: Tables) -> Iterator[str]:
    frames = {name: rows for name, rows in tables.frames.items() if len(rows)}
    is_small = sum(map(len, frames.values())) <= _MOST_COUNTED
    if is_small and (people := people_in([tables])):
        yield _name_people(people)
    if is_small and len(items := item_ids(tables)):
        titles = tables["items"]["title"].drop_nulls().unique(maintain_order=True)
        shown = (titles if len(titles) else items).head(2)
        listed = ", ".join([*map(quoted, shown), *["..."] * (len(items) > 2)])
        yield f"{counted(len(items), 'item')} ({listed})"
    if (rows := frames.get("ratings")) is not None:
        values = rows["rating"] if "rating" in rows else pl.Series(dtype=pl.Float64)
        if values.count():
            scale = tables.scale or Scale.of(np.array([values.min(), values.max()], float))
            yield f"{counted(values.count(), 'rating')} from {scale}"
        if unrated := len(rows) - values.count():
            yield f"{unrated:,} seen without a rating"
    if "watchlist" in frames:
        yield f"{len(frames['watchlist']):,} on watchlists"
    nouns = {"views": "view", "guide": "programme", "history": "group choice"}
    yield from (counted(len(frames[name]), noun) for name, noun in nouns.items() if name in frames)
    if "groups" in frames and is_small:
        yield counted(frames["groups"]["group"].n_unique(), "group")


def note_lookalikes(tables: Tables) -> Iterator[str]:
    """Point out exact ids such as Ada and ADA, which are two but may have been meant as one."""
    if not 0 < len(tables.frames.get("ratings", ())) <= TYPED_BY_HAND:
        return
    for column, kind in (("person", "people"), ("item", "items")):
        names = tables["ratings"][column].unique(maintain_order=True)
        folded = fold_case(names)
        if len(twins := folded.filter(folded.is_duplicated())):
            first, second = map(quoted, names.filter(folded == twins[0])[:2])
            yield f"{first} and {second} are two {kind}. If they are one, spell them alike."


def note_overlap(tables: Tables, parts: list[ParsedSource]) -> list[str]:
    """Say how much is known about each person who brought an export."""
    people = people_in([part.tables for part in parts if part.source or part.owner])
    if not 0 < len(people) <= _MOST_PEOPLE_NOTED:
        return []
    ratings, wishes = tables["ratings"], tables["watchlist"].unique()
    rows = ratings.filter(pl.col("person").is_in(people))
    public = ratings.join(rows, "person", "anti")["item"].unique()
    rows = rows.group_by("person", "item").agg(pl.col("rating").max())
    notes = []
    for person in people:
        own, wanted = rows.filter(person=person), len(wishes.filter(person=person))
        rated = own["rating"].count()
        note = f"{person}: {rated:,} rated, {len(own) - rated:,} more seen, "
        note += f"{wanted:,} on the watchlist."
        others = public if len(public) else rows.remove(person=person)["item"]
        if len(others) and len(own):
            who = "People outside these exports" if len(public) else "The rest of you"
            shared = own["item"].is_in(others.implode()).sum()
            note += f" {who} have seen {shared:,} of those {len(own):,}."
        notes.append(note)
    return notes
