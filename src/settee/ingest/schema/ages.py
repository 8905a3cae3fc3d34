"""Checks on people's ages. An age that is missed would let a child be offered adult films."""

import re

import polars as pl

from settee.catalogue.ages import AGE_COLUMNS, AGE_OF_ROLE
from settee.catalogue.certificates import ADULT
from settee.data import Tables
from settee.ingest.schema.draft import Draft
from settee.ingest.schema.names import TYPED_BY_HAND
from settee.ingest.schema.plan import ReadPlan
from settee.ingest.values import cells
from settee.support.errors import SetteeError, quoted

_OLDEST = 150
# Whole heading keys, since a grid's other headings are titles, such as Ice Age.
_ABOUT_AGE = re.compile(
    r"years|y(ea)?rsold|howold\w*|age(d|inyears|group|band|range)|alter|âge|edad|età|leeftijd|idade"
    r"|born|dob|birth(day|date|year)|(date|year)ofbirth|is(an?)?(child|kid|adult|minor)|under18"
)
_ABOUT_CHILDREN = re.compile(
    r"\b((viewer|user|member|person)?age|birth\w*|born|dob"
    r"|child\w*|kids?|minor|role|profile type)\b"
)


def may_mark_children(heading: str) -> bool:
    """Whether a heading that is neither a title nor a tidy name may say who is a child.

    >>> [may_mark_children(name) for name in ("viewerAge", "is_kids", "age_limit", "page")]
    [True, True, False, False]
    """
    key, words = cells.key(heading), re.findall(r"[A-Z]?[a-z]+|[A-Z]+", heading)
    if key in map(cells.key, ("role", *AGE_COLUMNS)):
        return False
    tails = (cells.key("".join(words[start:])) for start in range(len(words)))
    is_about_age = any(map(_ABOUT_AGE.fullmatch, (key, *tails)))
    return is_about_age or bool(_ABOUT_CHILDREN.search(" ".join(words).lower()))


def check_unread_columns(draft: Draft, plan: ReadPlan) -> None:
    """Refuse a table with a row for each person and no ages, if a column could hold them."""
    is_people = plan.table == "people"
    if "age" in plan.columns or not (is_people or (plan.rated and "person" in plan.columns)):
        return
    for position in (*plan.ignored, *plan.rated):
        if position in draft.roles:
            continue
        if _ABOUT_AGE.fullmatch(draft.keys[position]) or (
            is_people and _shows_a_child(draft, position)
        ):
            heading = draft.heading(position)
            raise SetteeError(
                f"{draft.name} has no column headed Age, and {quoted(heading)} may say who is a "
                f"child. If it holds ages, pass --columns {quoted(f'{heading}=age')}. If not, add "
                f"a column Age, or pass --ignore {quoted(heading)}."
            )


def _shows_a_child(draft: Draft, position: int) -> bool:
    """Whether a column has the word "child", or numbers that could be ages with one under 18."""
    key, values = draft.keys[position], draft.sample(position)
    if {key, *map(str.lower, values)} & {*AGE_OF_ROLE, "adult"}:
        return True
    ages = [age for age in map(cells.as_number, values) if age is not None]
    is_id = key.endswith(("id", "household", "group")) or ages == list(range(1, len(ages) + 1))
    # Numbers that stop at 2 are flags or codes.
    return not is_id and 0 <= min(ages, default=0) < ADULT and 2 < max(ages, default=0) <= _OLDEST


def check_ages(sources: list[Tables]) -> None:
    """Raise if an age is a year, or is given for what looks like a misspelling of a name."""
    people = [tables["people"] for tables in sources if "people" in tables]
    for some in people:
        for person, age in some.filter(pl.col("age") > _OLDEST)["person", "age"].head(1).rows():
            raise SetteeError(f"{quoted(person)} has the age {age:g}. Give it in years, as in 6.")
    rated = [
        tables.frames[name]["person"]
        for tables in sources
        for name in ("ratings", "groups")
        if name in tables
    ]
    if not (people and rated) or sum(map(len, rated)) > 100 * TYPED_BY_HAND:
        return
    from rapidfuzz import fuzz, process

    listed, active = pl.concat(people), {str(name) for some in rated for name in some.unique()}
    ageless = sorted(active - set(listed["person"]))
    strangers = set(listed.drop_nulls("age")["person"]) - active
    for name in sorted(name for name in strangers if not re.search(r"\d", name))[:100]:
        if match := process.extractOne(name, ageless, scorer=fuzz.ratio, score_cutoff=80):
            raise SetteeError(
                f"people gives an age for {quoted(name)}, who has no ratings, and none for "
                f"{quoted(match[0])}. If they are one, spell them alike; if not, list both."
            )
