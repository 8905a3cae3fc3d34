"""The tidy tables, with text ids: what every reader gives and every writer takes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import polars as pl

from settee.data.report import ReadReport
from settee.data.scale import Scale

# Stated ratings; rows that only say "consumed"; or shares of episodes watched, from logs.
Feedback = Literal["ratings", "consumed", "viewing"]

TIME = pl.Datetime("us", "UTC")
_TEXT, _NUMBER = pl.String(), pl.Float64()

SCHEMAS: dict[str, dict[str, pl.DataType]] = {
    "ratings": {"person": _TEXT, "item": _TEXT, "rating": _NUMBER, "time": TIME},
    "groups": {"group": _TEXT, "person": _TEXT},
    "history": {"group": _TEXT, "item": _TEXT, "rating": _NUMBER, "time": TIME},
    # Any other column is kept too. Settee itself reads year, genres, runtime and age_limit.
    "items": {"item": _TEXT, "title": _TEXT},
    "people": {
        "person": _TEXT,
        "age": _NUMBER,
        "role": _TEXT,
        "weight": _NUMBER,
        "assertiveness": _NUMBER,
        "susceptibility": _NUMBER,
    },
    "relations": {"person": _TEXT, "other": _TEXT, "kind": _TEXT, "strength": _NUMBER},
    "watchlist": {"person": _TEXT, "item": _TEXT},
    "blocked": {"person": _TEXT, "item": _TEXT},  # never offered to a group with this person
    "views": {
        "person": _TEXT,
        "start": TIME,
        "end": TIME,
        "household": _TEXT,
        "channel": _TEXT,
        "episode": _TEXT,
        "series": _TEXT,
    },
    "guide": {"channel": _TEXT, "start": TIME, "end": TIME, "episode": _TEXT, "series": _TEXT},
    "log_rules": {"min_minutes": _NUMBER, "zone": _TEXT},
    # Derived from the views: each time that a person, or a group, watched an episode.
    "occasions": {"person": _TEXT, "item": _TEXT, "time": TIME},
    "group_occasions": {"group": _TEXT, "item": _TEXT, "time": TIME},
    # Groups' choices that a benchmark holds out. No model may see `test`.
    "validation": {"group": _TEXT, "item": _TEXT},
    "test": {"group": _TEXT, "item": _TEXT, "negatives": pl.List(_TEXT)},
}


@dataclass(frozen=True)
class Tables:
    """Tidy frames by name. Indexing returns one with all the columns in SCHEMAS, perhaps empty.

    >>> Tables({"ratings": pl.DataFrame({"person": [1], "item": ["A"]})})["ratings"].row(0)
    ('1', 'A', None, None)
    """

    frames: Mapping[str, pl.DataFrame] = field(default_factory=dict)
    report: ReadReport = field(default_factory=ReadReport)
    scale: Scale | None = None  # None, here and for feedback, means infer it
    feedback: Feedback | None = None
    # How `extend` fits these rows to a Dataset's catalogue and scale. Only a reader knows that.
    link: "Callable[[Tables, pl.DataFrame, Scale], Tables] | None" = field(default=None, repr=False)

    def __getitem__(self, name: str) -> pl.DataFrame:
        schema: dict[str, Any] = SCHEMAS[name]
        if name not in self.frames:
            return pl.DataFrame(schema=schema)
        frame = self.frames[name]
        columns = [
            (pl.col(column) if column in frame.columns else pl.lit(None)).cast(kind).alias(column)
            for column, kind in schema.items()
        ]
        others = [column for column in frame.columns if name == "items" and column not in schema]
        return frame.with_columns(columns)[[*schema, *others]]

    def __contains__(self, name: str) -> bool:
        return name in self.frames and not self.frames[name].is_empty()

    def __add__(self, later: "Tables") -> "Tables":
        frames = {**self.frames, **later.frames}
        for name in self.frames.keys() & later.frames.keys():
            frames[name] = pl.concat([self[name], later[name]], how="diagonal_relaxed")
        return Tables(
            frames,
            self.report + later.report,
            self.scale or later.scale,
            self.feedback or later.feedback,
        )


def merge_rows(rows: pl.DataFrame, key: str) -> pl.DataFrame:
    """Merge rows with the same key, keeping each column's last non-null value."""
    if not rows[key].is_duplicated().any():
        return rows
    return rows.group_by(key, maintain_order=True).agg(pl.exclude(key).drop_nulls().last())
