"""Combine sources into one set of tables, with one scale and one id for each item."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import reduce

import polars as pl

from settee.catalogue.ages import describe_unknown_labels
from settee.catalogue.genres import unite_genres
from settee.catalogue.library import IN_LIBRARY, find_held
from settee.catalogue.titles import IS_TITLED, YEAR, split_year, title_keys
from settee.data import Scale, Tables
from settee.data.report import REPEATED
from settee.ingest.merge.aliases import Aliases
from settee.ingest.merge.guides import add_tables, with_latest_guide
from settee.ingest.merge.linking import item_ids, link_items, names_items
from settee.ingest.merge.scales import unify_scales
from settee.ingest.parsed import ParsedSource, people_in
from settee.ingest.schema.validation import check_households
from settee.support.errors import SetteeError, quoted

_NUMBER = r"^[0-9]+$"


def combine(parts: list[ParsedSource], scale: Scale | None, aliases: Aliases) -> Tables:
    parts, scale = unify_scales(
        _mark_by_title(with_latest_guide(_drop_duplicate_files(parts))), scale
    )
    base, unlinked = _split_by_ids(parts)
    if unlinked:
        unlinked, catalogue = link_items(_concat(base), unlinked, aliases)
        base, unlinked = [*base, ParsedSource("", catalogue)], _drop_overridden(unlinked)
    tables = _concat(list(_drop_repeated_history([*base, *unlinked])))
    if len(logs := [part.name for part in parts if "views" in part.tables]) > 1:
        check_households(f"The log in {logs[0]} and the other files", tables["views"])
    kinds = {part.tables.feedback for part in parts if "ratings" in part.tables}
    if sum("items" in part.tables for part in base) > 1:
        tables = replace(tables, frames={**tables.frames, "items": _keep_earlier(tables["items"])})
    report = tables.report.note(*describe_unknown_labels(tables["items"]))
    return Tables(
        tables.frames, report, scale, tables.feedback if kinds <= {tables.feedback} else None
    )


def _keep_earlier(items: pl.DataFrame) -> pl.DataFrame:
    """Where catalogues share an id, keep every genre, and the first spelling of one title.

    A library's spelling wins. Any other column takes its last value, when the rows are merged.
    """
    if not items["item"].is_duplicated().any():
        return items
    first = items.select(pl.col("title").drop_nulls().first().over("item")).to_series()
    differs, held = first != items["title"], find_held(items)
    again = (differs if held is None else differs & pl.Series(~held)).arg_true()
    ours, theirs = (
        title_keys(split_year(titles)[0]).filter(role="title")
        for titles in (first[again], items["title"][again])
    )
    respelled = again[ours.join(theirs, ["row", "key"])["row"].unique().sort()]
    items = items.with_columns(items["title"].clone().scatter(respelled, None))
    return items.with_columns(unite_genres(items)) if "genres" in items else items


def _concat(parts: list[ParsedSource]) -> Tables:
    return reduce(add_tables, (part.tables for part in parts), Tables())


def _drop_duplicate_files(parts: list[ParsedSource]) -> list[ParsedSource]:
    """Empty each source that repeats an earlier one."""
    kept: list[ParsedSource] = []
    for part in parts:
        frames, report = part.tables.frames, part.tables.report
        if any(_are_equal(frames, other.tables.frames) for other in kept):
            part = ParsedSource(
                part.name, Tables({}, report.skip("the same file again", report.kept))
            )
        kept.append(part)
    return kept


def _are_equal(ours: Mapping[str, pl.DataFrame], theirs: Mapping[str, pl.DataFrame]) -> bool:
    return ours.keys() == theirs.keys() and all(ours[n].equals(theirs[n]) for n in ours)


def _drop_repeated_history(parts: list[ParsedSource]) -> Iterator[ParsedSource]:
    """Drop history rows that an earlier source gave. Within a source, a repeat is a rewatch."""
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


def _mark_by_title(parts: list[ParsedSource]) -> list[ParsedSource]:
    """Set `by_title` on the tidy sources whose item ids are not the catalogue's."""
    tidy = [part for part in parts if part.source is None]
    if len(tidy) < 2:
        return parts
    # A library is matched to the wider catalogue, whichever is named first.
    libraries_last = sorted(tidy, key=lambda part: IN_LIBRARY in part.tables["items"])
    catalogue = next((part for part in libraries_last if len(_titles(part))), None)
    return [
        replace(part, by_title=part in tidy and not _keeps_its_ids(part, catalogue, tidy))
        for part in parts
    ]


def _split_by_ids(parts: list[ParsedSource]) -> tuple[list[ParsedSource], list[ParsedSource]]:
    """Separate the sources that keep their item ids from those whose items must be matched."""
    tidy = [part for part in parts if part.source is None]
    exports = [part for part in parts if part.source]
    base = [part for part in tidy if not part.by_title]
    # A club's grid and its history spell titles alike, so they are matched as one.
    together = [part for part in tidy if not (part in base or part.owner or len(_titles(part)))]
    apart = [part for part in tidy if part not in base + together]
    joined = [ParsedSource(together[0].name, _concat(together))] if together else []
    return base, joined + apart + exports


def _keeps_its_ids(
    part: ParsedSource, catalogue: ParsedSource | None, tidy: list[ParsedSource]
) -> bool:
    if part is catalogue or part.is_tv or not (catalogue or part.owner):
        return True
    if catalogue and len(_titles(part)):
        return _shares_ids(part, catalogue, tidy)
    ids = item_ids(part.tables)
    is_id = ids.str.contains(_NUMBER)
    if catalogue:
        is_id |= ids.is_in(catalogue.tables["items"]["item"].implode())
    if part.names_titles or (catalogue and _are_titles(ids, part, catalogue)):
        is_id &= ~ids.str.contains(_NUMBER)
    return 2 * is_id.sum() > len(ids) or ids.is_empty()


def _are_titles(names: pl.Series, part: ParsedSource, catalogue: ParsedSource) -> bool:
    """Whether numbers such as 300, with years or among words, are titles in the catalogue."""
    numbers = names.filter(names.str.contains(_NUMBER))
    if len(numbers) == len(names) and "year" not in part.tables["items"]:
        return False
    titles = _titles(catalogue)["title"].str.replace(YEAR, "").str.strip_chars()
    return 2 * numbers.is_in(titles.implode()).sum() >= len(numbers)


def _titles(part: ParsedSource) -> pl.DataFrame:
    """The items that have a title apart from their id."""
    return part.tables["items"].filter(IS_TITLED).select("item", "title")


def _shares_ids(part: ParsedSource, first: ParsedSource, tidy: list[ParsedSource]) -> bool:
    """Whether two catalogues share their item ids. If not, refuse shared numeric person ids."""
    ours, theirs = _titles(part), _titles(first)
    both = ours.join(theirs, "item")
    if len(both) and (both["title"] == both["title_right"]).sum() * 2 >= len(both):
        return True
    if not names_items(part):
        # More rows of the same catalogue, unless outside ids can link a library of its own.
        used = (
            item_ids(other.tables)
            for other in tidy
            if other is not part and not len(_titles(other))
        )
        is_used = any(ids.is_in(ours["item"].implode()).any() for ids in used)
        return is_used or len(both) > 0 or not {"imdb", "tmdb"} & {*part.tables["items"].columns}
    shared = set(people_in([part.tables])) & set(people_in([first.tables]))
    if numbered := sorted(filter(str.isdecimal, shared)):
        raise SetteeError(
            f"{first.name} and {part.name} are separate data sets, and each has a person "
            f"{quoted(numbered[0])}. Give one as NAME=FOLDER, to call its people NAME/ID."
        )
    return False


def _drop_overridden(parts: list[ParsedSource]) -> list[ParsedSource]:
    """Drop the rows of a fallback source, such as a diary, where the person has a rating."""
    primary = [part for part in parts if not (part.source and part.source.is_fallback)]
    rated = _concat(primary)["ratings"].drop_nulls("rating")

    def drop(part: ParsedSource) -> ParsedSource:
        rows = part.tables["ratings"].join(rated, ["person", "item"], "anti", maintain_order="left")
        return part.keep_rows("ratings", rows, REPEATED)

    return [drop(part) if part.source and part.source.is_fallback else part for part in parts]
