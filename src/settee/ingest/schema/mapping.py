"""Reads ratings given as {person: {item: rating}}."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from settee.data import ReadReport, Tables, as_id
from settee.ingest.formats.frames import as_text, read_frame
from settee.ingest.schema.names import list_unrated
from settee.ingest.values import cells
from settee.ingest.values.sheet import Sheet
from settee.support.errors import SetteeError, quoted


def read_mapping(ratings: Mapping[Any, Any], name: str) -> Tables:
    """Read the mapping, in which None or NaN is an empty cell."""
    for person, row in ratings.items():
        if not isinstance(row, Mapping):
            raise SetteeError(
                f"Give ratings as {{person: {{item: rating}}}}; {quoted(person)} has {quoted(row)}."
            )
    rows = [
        (as_id(person), as_id(item), as_text(rating))
        for person, row in ratings.items()
        for item, rating in row.items()
    ]
    frame = pl.DataFrame(rows, dict.fromkeys(("person", "item", "rating"), pl.String), orient="row")
    text = frame["rating"]
    values = Sheet(read_frame(frame, name)).numbers("rating", strict=False)
    for person, item, rating in frame.filter(
        values.is_null() & text.is_not_null() & (text != "") & ~cells.is_unrated(text)
    ).rows()[:1]:
        raise SetteeError(
            f"{quoted(person)} rates {quoted(item)} {quoted(rating)}, which is not a finite number."
        )
    rated = frame.with_columns(rating=values).drop_nulls("rating")
    frames = {
        "ratings": rated,
        "people": list_unrated(pl.Series(map(as_id, ratings), dtype=pl.String), rated["person"]),
        "items": frame.select("item").unique(maintain_order=True),
    }
    return Tables(
        frames, ReadReport.of(name, len(frame)).skip("not rated", len(frame) - len(rated))
    )
