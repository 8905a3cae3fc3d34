"""Several sources as one set of tables, with one scale and one id for each item."""

from collections.abc import Mapping
from dataclasses import replace
from functools import reduce
from operator import add

import polars as pl

from settee.data import Scale, Tables
from settee.ingest.aliases import Aliases
from settee.ingest.linking import ITEM_COLUMNS, item_ids, linked
from settee.ingest.parts import Part
from settee.ingest.people import people_in
from settee.ingest.scales import on_one_scale
from settee.support.errors import SetteeError, quoted

_NUMBER = r"^[0-9]+$"


def combine(parts: list[Part], scale: Scale | None, aliases: Aliases) -> Tables:
    parts, scale = on_one_scale(_without_copies(parts), scale)
    base, foreign = _sorted_out(parts)
    if foreign:
        foreign, catalogue = linked(_sum(base), foreign, aliases)
        base, foreign = [*base, Part("", catalogue)], _with_firm_ratings_first(foreign)
    tables = _sum([*base, *foreign])
    kinds = {part.tables.feedback for part in parts if "ratings" in part.tables}
    feedback = (kinds.pop() if kinds else tables.feedback) if len(kinds) < 2 else None
    if scale is not None and feedback == "consumed" and scale != Scale(0, 1):
        scale = None
    return replace(tables, scale=scale, feedback=feedback)


def _sum(parts: list[Part]) -> Tables:
    return reduce(add, (part.tables for part in parts), Tables())


def _without_copies(parts: list[Part]) -> list[Part]:
    """A file that is given twice counts once."""
    kept: list[Part] = []
    for part in parts:
        frames, report = part.tables.frames, part.tables.report
        if any(_same(frames, other.tables.frames) for other in kept):
            part = Part(part.name, Tables({}, report.skip("the same file again", report.kept)))
        kept.append(part)
    return kept


def _same(ours: Mapping[str, pl.DataFrame], theirs: Mapping[str, pl.DataFrame]) -> bool:
    return ours.keys() == theirs.keys() and all(ours[n].equals(theirs[n]) for n in ours)


def _sorted_out(parts: list[Part]) -> tuple[list[Part], list[Part]]:
    """The parts whose item ids stand as they are, and those whose items must be matched."""
    tidy, exports = ([p for p in parts if bool(p.source) == is_export] for is_export in (0, 1))
    if len(tidy) < 2:
        return tidy, exports
    first = next((part for part in tidy if len(_titles(part))), None)
    base: list[Part] = []
    by_title: list[Part] = []
    foreign: list[Part] = []
    for part in tidy:
        if part is first or "guide" in part.tables or ("views" in part.tables and not part.whose):
            base.append(part)
        elif first and len(_titles(part)):
            (base if _shares_ids(part, first) else foreign).append(part)
        elif not _is_by_title(part, first):
            base.append(part)
        else:
            (foreign if part.whose else by_title if first else base).append(part)
    if by_title:
        foreign.insert(0, Part(by_title[0].name, _sum(by_title)))
    return base, foreign + exports


def _titles(part: Part) -> pl.DataFrame:
    """The items that have a title apart from their id."""
    return part.tables["items"].filter(pl.col("title") != pl.col("item")).select("item", "title")


def _shares_ids(part: Part, first: Part) -> bool:
    """Whether two catalogues are pieces of one. If not, their people had better differ too."""
    ours, theirs = _titles(part), _titles(first)
    both = ours.join(theirs, "item")
    if len(both) and (both["title"] == both["title_right"]).sum() * 2 >= len(both):
        return True
    if not set(ITEM_COLUMNS) & part.tables.frames.keys() - {"items"}:
        return True
    shared = set(people_in([part.tables])) & set(people_in([first.tables]))
    if numbered := sorted(filter(str.isdecimal, shared)):
        raise SetteeError(
            f"{first.name} and {part.name} are separate data sets, and each has a person "
            f"{quoted(numbered[0])}. Give one as NAME=FOLDER, to call its people NAME/ID."
        )
    return False


def _is_by_title(part: Part, first: Part | None) -> bool:
    ids = item_ids(part.tables)
    is_id = ids.str.contains(_NUMBER)
    if first is not None:
        is_id |= ids.is_in(first.tables["items"]["item"].implode())
    return 2 * is_id.sum() < len(ids) + (first is not None and part.stands_alone)


def _with_firm_ratings_first(parts: list[Part]) -> list[Part]:
    """Without the rows of a diary whose item the same person has a standing rating of."""
    firm = [part for part in parts if not (part.source and part.source.yields)]
    rated = _sum(firm)["ratings"].drop_nulls("rating")

    def giving_way(part: Part) -> Part:
        rows = part.tables["ratings"]
        kept = rows.join(rated, ["person", "item"], "anti", maintain_order="left")
        report = part.tables.report.skip("a diary entry for a rated item", len(rows) - len(kept))
        return replace(part, tables=Tables({**part.tables.frames, "ratings": kept}, report))

    return [giving_way(part) if part.source and part.source.yields else part for part in parts]
