"""The account of every row that was read."""

from collections import Counter
from dataclasses import dataclass, field, replace

from settee.support.stored import stored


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

    @classmethod
    def of(cls, source: str, rows: int) -> "ReadReport":
        return cls(read=rows, kept=rows, sources={source: rows})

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
        ).note(*other.notes)

    def __str__(self) -> str:
        skipped = sum(self.skipped.values())
        return "\n".join(
            [
                f"Read {self.read:,} rows: kept {self.kept:,}, skipped {skipped:,}.",
                *(f"  skipped {rows:,}: {reason}" for reason, rows in self.skipped.items()),
                *(f"  mended {rows:,}: {reason}" for reason, rows in self.mended.items()),
                *self.notes,
            ]
        )
