"""Fit newly read rows to a Dataset that they are about to extend."""

from dataclasses import dataclass
from typing import Self

import polars as pl

from settee.catalogue.titles import IS_TITLED
from settee.data import Scale, Tables
from settee.ingest.merge.aliases import Aliases
from settee.ingest.merge.linking import ITEM_COLUMNS, item_ids, link_items
from settee.ingest.merge.scales import rescale
from settee.ingest.parsed import ParsedSource

_NAME = "the new rows"


@dataclass(frozen=True)
class Link:
    """Does for later rows what `read` would have done, had they come with the rest."""

    knows_scale: bool  # an export's or a log's is certain; a few typed marks only suggest one
    keeps_ids: bool

    @classmethod
    def of(cls, parts: list[ParsedSource]) -> Self:
        rated = (part for part in parts if "ratings" in part.tables or "history" in part.tables)
        return cls(all(part.source for part in rated), any(part.is_tv for part in parts))

    def __call__(self, tables: Tables, catalogue: pl.DataFrame, scale: Scale) -> Tables:
        if self.knows_scale and tables.scale is not None:
            tables = rescale(ParsedSource(_NAME, tables), tables.scale, scale).tables
        return tables if self.keeps_ids else _match_titles(tables, catalogue)


def _match_titles(tables: Tables, catalogue: pl.DataFrame) -> Tables:
    """Match new names to the catalogue. Ids and numbers stay as they are."""
    ids = item_ids(tables)
    names = ids.filter(~ids.is_in(catalogue["item"].implode()) & ids.str.contains(r"\D"))
    names = names.filter(~names.is_in(tables["items"].filter(IS_TITLED)["item"].implode()))
    if names.is_empty() or not catalogue.select(IS_TITLED.any()).item():
        return tables
    by_id, by_title = dict(tables.frames), {}
    for table, column in ITEM_COLUMNS.items():
        if column in by_id.get(table, ()):
            is_name = pl.col(column).cast(pl.String).is_in(names.implode()).fill_null(False)
            by_id[table], by_title[table] = (
                by_id[table].remove(is_name),
                by_id[table].filter(is_name),
            )
    part = ParsedSource(_NAME, Tables(by_title, tables.report))
    (part,), added = link_items(Tables({"items": catalogue}), [part], Aliases())
    return Tables(by_id) + part.tables + added
