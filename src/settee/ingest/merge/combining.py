"""Several sources as one set of tables, with one scale and one id for each item."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import reduce
from operator import add

import polars as pl

from settee.catalogue.titles import YEAR
from settee.data import Scale, Tables
from settee.ingest.merge.aliases import Aliases
from settee.ingest.merge.guides import with_latest_guide
from settee.ingest.merge.linking import ITEM_COLUMNS, item_ids, linked
from settee.ingest.merge.scales import on_one_scale
from settee.ingest.parsed import ParsedSource, people_in
from settee.ingest.schema.validation import check_households
from settee.support.errors import SetteeError, quoted

_NUMBER = r"^[0-9]+$"


def combine(parts: list[ParsedSource], scale: Scale | None, aliases: Aliases) -> Tables:
    parts, scale = on_one_scale(_marked(with_latest_guide(_without_copies(parts))), scale)
    base, foreign = _sorted_out(parts)
    if foreign:
        foreign, catalogue = linked(_sum(base), foreign, aliases)
        base, foreign = [*base, ParsedSource("", catalogue)], _with_firm_ratings_first(foreign)
    tables = _sum(list(_with_new_occasions([*base, *foreign])))
    if len(logs := [part.name for part in parts if "views" in part.tables]) > 1:
        check_households(f"The log in {logs[0]} and the other files", tables["views"])
    kinds = {part.tables.feedback for part in parts if "ratings" in part.tables}
    return replace(
        tables, scale=scale, feedback=tables.feedback if kinds <= {tables.feedback} else None
    )


def _sum(parts: list[ParsedSource]) -> Tables:
    return reduce(add, (part.tables for part in parts), Tables())


def _without_copies(parts: list[ParsedSource]) -> list[ParsedSource]:
    """A file that is given twice counts once."""
    kept: list[ParsedSource] = []
    for part in parts:
        frames, report = part.tables.frames, part.tables.report
        if any(_same(frames, other.tables.frames) for other in kept):
            part = ParsedSource(
                part.name, Tables({}, report.skip("the same file again", report.kept))
            )
        kept.append(part)
    return kept


def _same(ours: Mapping[str, pl.DataFrame], theirs: Mapping[str, pl.DataFrame]) -> bool:
    return ours.keys() == theirs.keys() and all(ours[n].equals(theirs[n]) for n in ours)


def _with_new_occasions(parts: list[ParsedSource]) -> Iterator[ParsedSource]:
    """Without the history that an earlier part gave. Within a part, a repeat is a rewatch."""
    given = pl.DataFrame()
    for part in parts:
        if "history" in part.tables:
            rows = part.tables["history"]
            keyed = rows.with_columns(nth=pl.int_range(pl.len()).over(rows.columns))
            if len(given):
                keyed = keyed.join(
                    given, keyed.columns, "anti", nulls_equal=True, maintain_order="left"
                )
                part = part.keep_rows("history", keyed.drop("nth"), "an occasion listed again")
            given = pl.concat([given, keyed])
        yield part


def _marked(parts: list[ParsedSource]) -> list[ParsedSource]:
    """With `by_title` set on the tidy parts whose item ids cannot stand as they are."""
    tidy = [part for part in parts if part.source is None]
    if len(tidy) < 2:
        return parts
    catalogue = next((part for part in tidy if len(_titles(part))), None)
    return [
        replace(part, by_title=part in tidy and not _keeps_its_ids(part, catalogue))
        for part in parts
    ]


def _sorted_out(parts: list[ParsedSource]) -> tuple[list[ParsedSource], list[ParsedSource]]:
    """The parts whose item ids stand as they are, and those whose items must be matched."""
    tidy = [part for part in parts if part.source is None]
    exports = [part for part in parts if part.source]
    base = [part for part in tidy if not part.by_title]
    # A club's grid and its history spell titles alike, so they are matched as one.
    together = [part for part in tidy if not (part in base or part.owner or len(_titles(part)))]
    apart = [part for part in tidy if part not in base + together]
    joined = [ParsedSource(together[0].name, _sum(together))] if together else []
    return base, joined + apart + exports


def _keeps_its_ids(part: ParsedSource, catalogue: ParsedSource | None) -> bool:
    is_tv = "guide" in part.tables or ("views" in part.tables and not part.owner)
    if part is catalogue or is_tv or not (catalogue or part.owner):
        return True
    if catalogue and len(_titles(part)):
        return _shares_ids(part, catalogue)
    ids = item_ids(part.tables)
    is_id = ids.str.contains(_NUMBER)
    if catalogue:
        is_id |= ids.is_in(catalogue.tables["items"]["item"].implode())
    if part.names_titles or (catalogue and _are_films(ids, part, catalogue)):
        is_id &= ~ids.str.contains(_NUMBER)
    return 2 * is_id.sum() > len(ids) or ids.is_empty()


def _are_films(names: pl.Series, part: ParsedSource, catalogue: ParsedSource) -> bool:
    """Whether numbers such as 300, with years or among words, are titles in the catalogue."""
    numbers = names.filter(names.str.contains(_NUMBER))
    if len(numbers) == len(names) and "year" not in part.tables["items"]:
        return False
    titles = _titles(catalogue)["title"].str.replace(YEAR, "").str.strip_chars()
    return 2 * numbers.is_in(titles.implode()).sum() >= len(numbers)


def _titles(part: ParsedSource) -> pl.DataFrame:
    """The items that have a title apart from their id."""
    return part.tables["items"].filter(pl.col("title") != pl.col("item")).select("item", "title")


def _shares_ids(part: ParsedSource, first: ParsedSource) -> bool:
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


def _with_firm_ratings_first(parts: list[ParsedSource]) -> list[ParsedSource]:
    """Without the rows of a diary whose item the same person has a standing rating of."""
    firm = [part for part in parts if not (part.source and part.source.is_fallback)]
    rated = _sum(firm)["ratings"].drop_nulls("rating")

    def giving_way(part: ParsedSource) -> ParsedSource:
        rows = part.tables["ratings"].join(rated, ["person", "item"], "anti", maintain_order="left")
        return part.keep_rows("ratings", rows, "a diary entry for a rated item")

    return [giving_way(part) if part.source and part.source.is_fallback else part for part in parts]
