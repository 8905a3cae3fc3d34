"""Report the titles that matched nothing, and keep what they may be from coming back as new."""

from collections.abc import Iterator, Mapping

import polars as pl

from settee.catalogue.index import Record
from settee.catalogue.matching import Match
from settee.catalogue.titles import display_title
from settee.data import ReadReport, Tables
from settee.data.report import Unmatched
from settee.ingest.parsed import ParsedSource
from settee.support.errors import counted

_PAIR = ("person", "item")
_DOUBT = pl.Schema({"item": pl.String, "candidate": pl.String})


def list_candidates(items: list[Record]) -> str:
    """List items as the alias file shows them, each with the id that an answer can use."""
    return " | ".join(
        item.id if item.id == item.label else f"{item.id} = {display_title(item.label)}"
        for item in items
    )


def report_unmatched(found: Mapping[ParsedSource, list[Match]], years: pl.Series) -> ReadReport:
    """List the unmatched titles. `years` has a row for each item of the catalogue, if any."""
    listed = tuple(
        Unmatched(
            title=match.row.title,
            year=match.row.year,
            candidates=list_candidates(match.doubts or [item for item, _ in match.nearest]) or None,
            doubtful=bool(match.doubts),
            source=part.name,
        )
        for part, matches in found.items()
        for match in matches
        if match.doubts or len(years)
    )
    report = ReadReport(unmatched_titles=listed)
    if not (titles := {(row["title"], row["year"]) for row in listed if not row["doubtful"]}):
        return report
    note, last = f"Added {counted(len(titles), 'title')} that the catalogue lacks.", years.max()
    if later := sum(isinstance(last, int) and (year or 0) > last for _, year in titles):
        note += f" It ends in {last!s}, before {later:,} of them."
    return report.note(note)


def mark_doubts_seen(
    found: Mapping[ParsedSource, list[Match]], linked: list[Tables]
) -> pl.DataFrame:
    """Build unrated `ratings` rows: whoever saw a doubtful title has seen all that it may be.

    `linked` holds every source's tables under the catalogue's ids. No row of theirs is repeated.
    """
    groups, rows = pl.concat(tables["groups"] for tables in linked), Tables()
    for part, matches in found.items():
        if pairs := [(match.row.id, item.id) for match in matches for item in match.doubts]:
            doubts = pl.DataFrame(pairs, _DOUBT, orient="row")
            met = pl.concat(_who_saw(part.tables, groups)).join(
                doubts, "item", maintain_order="left_right"
            )
            rows += Tables({"ratings": met.select("person", "time", item="candidate")})
    seen = rows["ratings"].unique(_PAIR, keep="last", maintain_order=True)
    for tables in linked if len(seen) else ():
        seen = seen.join(tables["ratings"], _PAIR, "anti", maintain_order="left")
    return seen


def _who_saw(tables: Tables, groups: pl.DataFrame) -> Iterator[pl.DataFrame]:
    columns = "person", "item", "time"
    yield tables["ratings"].select(columns)
    yield tables["history"].join(groups, "group", maintain_order="left_right").select(columns)
    yield tables["views"].select("person", item="series", time="start")
