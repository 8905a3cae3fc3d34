"""Report the titles that matched nothing, and keep what they may be from coming back as new."""

from collections.abc import Iterator

import polars as pl

from settee.catalogue.index import Record
from settee.catalogue.matching import Match
from settee.catalogue.titles import display_title
from settee.data import Tables
from settee.data.report import Unmatched
from settee.support.errors import counted

_DOUBT = pl.Schema({"item": pl.String, "candidate": pl.String})


def list_candidates(items: list[Record]) -> str:
    """List items as the alias file shows them, each with the id that an answer can use."""
    return " | ".join(
        item.id if item.id == item.label else f"{item.id} = {display_title(item.label)}"
        for item in items
    )


def describe_unmatched(match: Match, source: str) -> Unmatched:
    candidates = match.doubts or [item for item, _ in match.nearest]
    return Unmatched(
        title=match.row.title,
        year=match.row.year,
        candidates=list_candidates(candidates) or None,
        doubtful=bool(match.doubts),
        source=source,
    )


def count_unmatched(listed: list[Unmatched], years: pl.Series) -> Iterator[str]:
    """Say how many titles the catalogue lacks, and how many are newer than all of its `years`."""
    if titles := {(row["title"], row["year"]) for row in listed if not row["doubtful"]}:
        note = f"Not in the catalogue, and so added: {counted(len(titles), 'title')}."
        last = years.max()
        later = sum(isinstance(last, int) and (year or 0) > last for _, year in titles)
        yield f"{note} It ends in {last!s}, before {later:,} of them." if later else note


def mark_doubts_seen(tables: Tables, matches: list[Match], groups: pl.DataFrame) -> pl.DataFrame:
    """Build unrated `ratings` rows: whoever saw a doubtful title has seen all that it may be."""
    pairs = [(match.row.id, item.id) for match in matches for item in match.doubts]
    if not pairs:
        return Tables()["ratings"]
    seen = pl.concat(_who_saw(tables, groups))
    seen = seen.join(pl.DataFrame(pairs, _DOUBT, orient="row"), "item", maintain_order="left_right")
    return Tables({"ratings": seen.select("person", "time", item="candidate")})["ratings"]


def _who_saw(tables: Tables, groups: pl.DataFrame) -> Iterator[pl.DataFrame]:
    columns = "person", "item", "time"
    yield tables["ratings"].select(columns)
    yield tables["history"].join(groups, "group", maintain_order="left_right").select(columns)
    yield tables["views"].select("person", item="series", time="start")
