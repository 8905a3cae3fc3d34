"""Convert every source's ratings to one scale."""

from dataclasses import replace

import polars as pl

from settee.data import Scale
from settee.ingest.parsed import ParsedSource, people_in

_RATED = ("ratings", "history")
_ENOUGH = 20  # ratings from which a scale can be inferred


def unify_scales(
    parts: list[ParsedSource], given: Scale | None
) -> tuple[list[ParsedSource], Scale | None]:
    """Map each source's ratings linearly onto a common scale.

    That is the scale `given`, else that of the tidy files, else that of the first source.
    """
    rated = [part for part in parts if _ratings([part]).count()]
    if len(rated) < 2 and given is None:
        stated = (part.tables.scale for part in rated or parts if rated or part.source is None)
        return parts, next(filter(None, stated), None)
    own = _own_scales(rated, given)
    common = given or own[min(rated, key=_precedence)]
    if given is None:  # five stars are five stars, whether they start at a half or at one
        common = Scale(min(s.low for s in own.values() if s.high == common.high), common.high)
    return [rescale(part, own.get(part, common), common) for part in parts], common


def _precedence(part: ParsedSource) -> tuple[bool, ...]:
    return (
        part.tables.feedback == "viewing",
        part.source is not None,
        part.source is None and part.has_own_scale,
        part.by_title,
    )


def _own_scales(parts: list[ParsedSource], given: Scale | None) -> dict[ParsedSource, Scale]:
    """Infer each source's scale. Tidy files that state none are pooled, as one data set."""
    separate = _find_separate(parts)
    pieces = [p for p in parts if not (p.has_own_scale or p.tables.scale or p in separate)]
    pooled = Scale.of(_ratings(pieces).to_numpy())
    if not any(part.tables["items"]["title"].count() for part in pieces):
        # Bare rows beside an imported folder or a Dataset are more of the same, if they fit.
        tidy = (p.tables for p in parts if not p.source and p.tables.feedback != "viewing")
        stated = next((tables.scale for tables in tidy if tables.scale), pooled)
        pooled = stated if _ratings(pieces).is_between(stated.low, stated.high).all() else pooled

    def scale(part: ParsedSource) -> Scale:
        stated = part.tables.scale
        if stated and (part.source or part.tables.feedback == "viewing"):
            return stated
        alike = separate if part in separate else [part]
        return (
            given or stated or (pooled if part in pieces else Scale.of(_ratings(alike).to_numpy()))
        )

    return {part: scale(part) for part in parts}


def _find_separate(parts: list[ParsedSource]) -> list[ParsedSource]:
    """Find the tidy files that share neither ids nor people with the rest, and so may differ.

    A few ratings that fit the scale of the rest are no evidence of another scale.
    """
    apart = [part for part in parts if part.by_title and not part.has_own_scale]
    if not (people := set(people_in([part.tables for part in apart]))):
        return []
    rest = [part for part in parts if not (part.by_title or part.source)]
    ratings, top = _ratings(apart), Scale.of(_ratings(rest).to_numpy()).high
    is_enough = ratings.count() >= _ENOUGH or (ratings > top).any()
    return apart if is_enough and people.isdisjoint(people_in([p.tables for p in rest])) else []


def _ratings(parts: list[ParsedSource]) -> pl.Series:
    frames = [part.tables.frames.get(name) for part in parts for name in _RATED]
    columns = [frame["rating"] for frame in frames if frame is not None and "rating" in frame]
    return pl.concat([pl.Series([], dtype=pl.Float64), *(c.cast(pl.Float64) for c in columns)])


def rescale(part: ParsedSource, old: Scale, new: Scale) -> ParsedSource:
    """Map a source's ratings from `old` to `new`, unless the two differ only near the bottom."""
    if old.high == new.high and new.low <= old.low <= new.at(0.25):
        return part
    tables = part.tables
    rating = (new.low + (pl.col("rating") - old.low) * new.span / old.span).round(6)
    frames = {name: tables[name].with_columns(rating=rating) for name in _RATED if name in tables}
    rescaled = replace(part, tables=replace(tables, frames={**tables.frames, **frames}, scale=new))
    return rescaled.with_note(f"{part.name}: ratings from {old} were rescaled on {new}.")
