"""One scale for all sources."""

from dataclasses import replace

import polars as pl

from settee.data import Scale, Tables
from settee.ingest.parts import Part

_RATED = ("ratings", "history")


def on_one_scale(parts: list[Part], given: Scale | None) -> tuple[list[Part], Scale | None]:
    """The parts, with each one's scale laid end to end on the common one.

    That is the scale `given`, else that of the tidy files, else that of the first source.
    """
    rated = [part for part in parts if _ratings([part]).count()]
    if len(rated) < 2 and given is None:
        stated = (part.tables.scale for part in rated or parts if part.source is None or rated)
        return parts, next(filter(None, stated), None)
    pooled = [part for part in rated if not (part.stands_alone or part.tables.scale)]
    pooled_scale = given or Scale.of(_ratings(pooled).to_numpy())

    def scale_of(part: Part) -> Scale:
        is_fixed = part.source or part.tables.feedback == "viewing"
        stated = part.tables.scale if is_fixed else given or part.tables.scale
        if stated or any(part is other for other in pooled):
            return stated or pooled_scale
        return given or Scale.of(_ratings([part]).to_numpy())

    ranked = sorted(rated, key=lambda part: (part.tables.feedback == "viewing", part.stands_alone))
    common = given or scale_of(min(ranked, key=lambda part: part.source is not None))
    guessed = [part for part in rated if not (given or part.tables.scale)]
    if alike := [part for part in guessed if scale_of(part).high == common.high]:
        # Whether it starts at 0, 0.5 or 1 was only a guess; the same top means the same scale.
        common = Scale(min(common.low, *(scale_of(part).low for part in alike)), common.high)
    kept = {id(part) for part in alike} | {id(part) for part in parts} - set(map(id, rated))
    return [
        part if id(part) in kept else converted(part, scale_of(part), common) for part in parts
    ], common


def _ratings(parts: list[Part]) -> pl.Series:
    frames = [part.tables.frames.get(name) for part in parts for name in _RATED]
    columns = [frame["rating"] for frame in frames if frame is not None and "rating" in frame]
    return pl.concat([pl.Series([], dtype=pl.Float64), *(c.cast(pl.Float64) for c in columns)])


def converted(part: Part, old: Scale, new: Scale) -> Part:
    if old == new:
        return part
    tables = part.tables
    rating = (new.low + (pl.col("rating") - old.low) * new.span / old.span).round(6)
    frames = {name: tables[name].with_columns(rating=rating) for name in _RATED if name in tables}
    report = tables.report.note(f"{part.name}: ratings from {old} were laid on {new}.")
    return replace(part, tables=Tables({**tables.frames, **frames}, report, new, tables.feedback))
