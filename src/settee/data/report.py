"""The account of every row that was read."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import TypedDict

import polars as pl

from settee.support.stored import stored

REPEATED = "the same person and item again (the latest wins)"


class Unmatched(TypedDict):
    title: str
    year: int | None
    candidates: str | None  # the nearest items, as "id = title | ..."
    doubtful: bool  # it may be one of them, so they count as seen
    source: str


@stored("read-report")
@dataclass(frozen=True)
class ReadReport:
    """Rows read = rows kept + rows skipped. `mended` counts kept rows that needed a change."""

    read: int = 0
    kept: int = 0
    skipped: dict[str, int] = field(default_factory=dict)
    mended: dict[str, int] = field(default_factory=dict)
    sources: dict[str, int] = field(default_factory=dict)  # rows read from each
    notes: tuple[str, ...] = ()
    understood: tuple[str, ...] = ()  # what each source was taken to be
    unmatched_titles: tuple[Unmatched, ...] = ()

    @classmethod
    def of(cls, source: str, rows: int) -> "ReadReport":
        return cls(read=rows, kept=rows, sources={source: rows})

    @property
    def unmatched(self) -> pl.DataFrame:
        """The titles that matched nothing in the catalogue, with their nearest candidates."""
        kinds = pl.String, pl.Int64, pl.String, pl.Boolean, pl.String
        schema = dict(zip(Unmatched.__annotations__, kinds, strict=True))
        return pl.DataFrame(list(self.unmatched_titles), schema)

    def skip(self, reason: str, rows: int) -> "ReadReport":
        return self + ReadReport(kept=-rows, skipped={reason: rows})

    def mend(self, reason: str, rows: int) -> "ReadReport":
        return self + ReadReport(mended={reason: rows})

    def note(self, *notes: str) -> "ReadReport":
        return replace(self, notes=tuple(dict.fromkeys(self.notes + notes)))

    def __add__(self, other: "ReadReport") -> "ReadReport":
        return ReadReport(
            self.read + other.read,
            self.kept + other.kept,
            dict(Counter(self.skipped) + Counter(other.skipped)),
            dict(Counter(self.mended) + Counter(other.mended)),
            dict(Counter(self.sources) + Counter(other.sources)),
            self.notes,
            tuple(dict.fromkeys(self.understood + other.understood)),
            unmatched_titles=self.unmatched_titles + other.unmatched_titles,
        ).note(*other.notes)

    def __str__(self) -> str:
        skipped = {reason: rows for reason, rows in self.skipped.items() if reason != REPEATED}
        counts = [f"kept {self.kept:,}"]
        if REPEATED in self.skipped:  # normal in an export, whose files overlap
            counts += [f"merged {self.skipped[REPEATED]:,} repeats (the latest rating counts)"]
        return "\n".join(
            [
                *self.understood,
                f"Read {self.read:,} rows: {', '.join(counts)}, skipped {sum(skipped.values()):,}.",
                *(f"  skipped {rows:,}: {reason}" for reason, rows in skipped.items()),
                *(f"  mended {rows:,}: {reason}" for reason, rows in self.mended.items()),
                *self.notes,
            ]
        )
