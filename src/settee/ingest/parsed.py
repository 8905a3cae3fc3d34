"""One parsed source, as the readers hand it to `merge`."""

from dataclasses import dataclass, replace

import polars as pl

from settee.data import ReadReport, Tables
from settee.ingest.schema.plan import ReadPlan
from settee.ingest.sources import Source


@dataclass(frozen=True, eq=False)
class ParsedSource:
    """The tables of one file, folder or frame. They share their ids and their scale."""

    name: str
    tables: Tables
    source: Source | None = None  # the kind of export; its item ids mean nothing outside it
    has_own_scale: bool = False  # a grid, a form or one person's list
    names_titles: bool = False  # the item column is headed Title, so 1917 is not an id
    by_title: bool = False  # its items must be matched to the catalogue by title
    owner: str | None = None  # the name given to its one person, where the file names nobody
    is_named: bool = False  # by NAME=FILE
    plans: tuple[ReadPlan, ...] = ()  # how each of its files was read

    def with_frames(
        self, report: ReadReport | None = None, **frames: pl.DataFrame
    ) -> "ParsedSource":
        """Replace some frames, and optionally the report."""
        old = self.tables
        tables = replace(old, frames={**old.frames, **frames}, report=report or old.report)
        return replace(self, tables=tables)

    def keep_rows(self, table: str, rows: pl.DataFrame, reason: str) -> "ParsedSource":
        """Keep only these rows of a table, and count the others as skipped."""
        lost = len(self.tables.frames[table]) - len(rows)
        return self.with_frames(self.tables.report.skip(reason, lost), **{table: rows})

    @property
    def is_tv(self) -> bool:
        """Whether this is a guide or a log of many homes, whose series are ids, not titles."""
        is_log = "views" in self.tables and not self.owner
        return self.source is None and (is_log or "guide" in self.tables)

    def with_note(self, note: str) -> "ParsedSource":
        return self.with_frames(self.tables.report.note(note))


def people_in(tables: list[Tables]) -> list[str]:
    """List the people that these tables name, in order of appearance."""
    frames = [frame for some in tables for frame in some.frames.values()]
    named = [
        frame["person"].unique(maintain_order=True).cast(pl.String)
        for frame in frames
        if "person" in frame.columns
    ]
    return pl.concat(named).drop_nulls().unique(maintain_order=True).to_list() if named else []
