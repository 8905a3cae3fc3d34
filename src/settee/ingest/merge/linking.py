"""Gives the items of each export, or other source that goes by title, the catalogue's ids."""

import gc
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

import polars as pl

from settee.catalogue.ages import AGE_COLUMNS, age_limits
from settee.catalogue.matching import Catalogue, Item, described
from settee.data import Tables, merged
from settee.ingest.merge.aliases import NEW, SKIP, Aliases
from settee.ingest.parsed import ParsedSource
from settee.support.progress import track

ITEM_COLUMNS = {
    "items": "item",
    "ratings": "item",
    "history": "item",
    "watchlist": "item",
    "validation": "item",
    "views": "series",
    "guide": "series",
}
_FOR_MATCHING_ONLY = ("own", "also")
_NOTHING_NEW = pl.all_horizontal(pl.exclude("item").is_null())


def item_ids(tables: Tables) -> pl.Series:
    used = (
        tables.frames[name][column].unique(maintain_order=True).cast(pl.String).alias("item")
        for name, column in ITEM_COLUMNS.items()
        if column in tables.frames.get(name, ())
    )
    ids = pl.concat([pl.Series("item", [], pl.String), *used])
    return ids.drop_nulls().unique(maintain_order=True)


@contextmanager
def _uncollected() -> Iterator[None]:
    """The index is many small objects, which the cycle collector would walk again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_uncollected()
def linked(
    base: Tables, parts: list[ParsedSource], aliases: Aliases
) -> tuple[list[ParsedSource], Tables]:
    """The parts with the ids of `base`, and the catalogue rows of the items that it lacks."""
    catalogue, known = Catalogue(), _one_row_each(base)
    for row in described(known):
        catalogue.add(row, row.id)
    items = [_one_row_each(part.tables) for part in parts]
    rows = [list(described(frame)) for frame in items]
    ids: list[dict[str, str | None]] = [{} for _ in parts]
    # Rows with a year go first, so that a bare title meets every item that it could be.
    rounds = [(dated, number) for dated in (True, False) for number in range(len(parts))]
    for dated, number in track(rounds, "Matching titles", len(rounds)):
        batch = (row for row in rows[number] if (row.year is not None) == dated)
        ids[number] |= _resolved(batch, parts[number], catalogue, aliases)

    described_here = []
    for frame, found, part in zip(items, ids, parts, strict=True):
        numeral = pl.col("item").str.extract("^([0-9]+)$")  # as a title, it may be another's id
        frame = frame.with_columns(pl.col("title").fill_null(numeral))
        frame = _with_ids(frame, "item", found).drop_nulls("item")
        if part.source:
            frame = frame.drop(_FOR_MATCHING_ONLY, strict=False)
            labels = [catalogue.items[item].label for item in frame["item"]]
            frame = frame.with_columns(title=pl.Series(labels, dtype=pl.String))
        described_here.append(frame)
    new = _additions(pl.concat(described_here, how="diagonal_relaxed"), known)
    report = Tables().report.note(*aliases.notes())
    parts = [_renumbered(part, found) for part, found in zip(parts, ids, strict=True)]
    return parts, Tables({"items": new}, report)


def _one_row_each(tables: Tables) -> pl.DataFrame:
    items = merged(tables["items"], "item")
    return item_ids(tables).to_frame().join(items, "item", "left", maintain_order="left")


def _resolved(
    rows: Iterable[Item], part: ParsedSource, catalogue: Catalogue, aliases: Aliases
) -> dict[str, str | None]:
    """Each row's id in the catalogue, or None if it is to be left out."""
    ids: dict[str, str | None] = {}
    unanswered = []
    for row in rows:
        answer = aliases.answer(row)
        chosen = _meant(answer, catalogue) if answer else None
        if part.source is None and not row.id.isdecimal() and row.id == row.title:
            chosen = chosen or catalogue.items.get(row.id)
        if chosen:
            ids[row.id] = chosen.id
        elif answer and answer.lower() in (NEW, SKIP):
            ids[row.id] = _added(row, part, catalogue) if answer.lower() == NEW else None
        else:
            unanswered.append(row)
    for row, candidates, is_certain in catalogue.match(unanswered):
        if is_certain:
            catalogue.merge(candidates[0], row)
            ids[row.id] = candidates[0].id
        elif candidates:
            aliases.ask(row, candidates, part.name)
            ids[row.id] = None
        else:
            ids[row.id] = _added(row, part, catalogue)
    return ids


def _meant(answer: str, catalogue: Catalogue) -> Item | None:
    """The item that an answer names: by its id, as it was listed, or by title and year."""
    if item := catalogue.items.get(answer) or catalogue.items.get(answer.partition(" = ")[0]):
        return item
    found = catalogue.exact(next(described(pl.DataFrame({"item": [answer]}))))
    return found[0] if len(found) == 1 else None


def _added(row: Item, part: ParsedSource, catalogue: Catalogue) -> str:
    return catalogue.add(row, row.label if part.source else row.id).id


def _additions(rows: pl.DataFrame, known: pl.DataFrame) -> pl.DataFrame:
    """What the sources say that the catalogue does not, and age limits that are stricter."""
    rows = rows.group_by("item", maintain_order=True).agg(pl.exclude("item").drop_nulls().first())
    theirs = rows.select("item").join(known, "item", "left", maintain_order="left")
    is_titled = (theirs["title"] != theirs["item"]).fill_null(False)
    is_said = {name: is_titled & theirs[name].is_not_null() for name in theirs.drop("item").columns}
    is_said["title"] = rows["item"].is_in(known["item"].implode())
    if (new := age_limits(rows)) is not None and (old := age_limits(theirs, -1)) is not None:
        is_said |= dict.fromkeys(AGE_COLUMNS, pl.Series(old >= new))
    rows = rows.with_columns(
        pl.when(~said).then(name).alias(name) for name, said in is_said.items() if name in rows
    ).remove(_NOTHING_NEW & is_titled)
    return rows.select(
        _narrowed(values) for values in rows if values.count() or values.name == "item"
    )


def _narrowed(values: pl.Series) -> pl.Series:
    is_whole = values.dtype.is_float() and ((values % 1 == 0) & (values.abs() < 1e15)).all()
    return values.cast(pl.Int64) if is_whole else values


def _with_ids(frame: pl.DataFrame, column: str, ids: dict[str, str | None]) -> pl.DataFrame:
    old, new = (pl.Series(list(side), dtype=pl.String) for side in (ids, ids.values()))
    return frame.with_columns(pl.col(column).cast(pl.String).replace(old, new))


def _renumbered(part: ParsedSource, ids: dict[str, str | None]) -> ParsedSource:
    frames = {name: rows for name, rows in part.tables.frames.items() if name != "items"}
    part = replace(part, tables=replace(part.tables, frames=frames))
    for name, column in ITEM_COLUMNS.items():
        if column in frames.get(name, ()):
            rows = _with_ids(frames[name], column, ids)
            rows = rows.filter(rows[column].is_not_null() | frames[name][column].is_null())
            part = part.keep_rows(name, rows, "an ambiguous title (see the alias file)")
    return part
