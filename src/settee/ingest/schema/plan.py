"""`ReadPlan`: what a table was understood to be."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from settee.data import Scale
from settee.ingest.formats.table import Header
from settee.ingest.sources import Source


@dataclass(frozen=True)
class ReadPlan:
    """The result of `infer`, and all that `apply` needs. Columns are given by position.

    A long table has a row for each rating, view or other record. A wide one is a grid, with a
    column for each person or for each item. A form is a grid with a row for each answer.
    """

    layout: Literal["long", "wide", "form", "export"]
    header: Header
    table: str = "ratings"  # the tidy table that it gives
    columns: Mapping[str, int] = field(default_factory=dict)  # by role: person, item, year...
    rated: Mapping[int, str] = field(default_factory=dict)  # a grid's columns, and whose each is
    ignored: tuple[int, ...] = ()
    ignored_rows: Mapping[int, str] = field(default_factory=dict)  # with their labels
    age_row: int | None = None  # the row of a grid that gives the people's ages
    rankings: tuple[tuple[int, ...], ...] = ()  # the columns of each ranking in a form
    scale: Scale | None = None  # where the file states it, as in "Rating (1-10)" or 4/5
    source: Source | None = None  # the kind of export
    used_options: frozenset[object] = frozenset()  # the entries of columns= and ignore= that fit

    @property
    def is_personal(self) -> bool:
        """Whether this is one person's list, which has no column for their name."""
        is_list = self.layout == "long" and self.table in ("ratings", "watchlist")
        return is_list and "person" not in self.columns

    def heading(self, position: int) -> str:
        return self.header.headings[position].strip() or f"column {position + 1}"
