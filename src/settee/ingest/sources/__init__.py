"""One small module for each kind of export. Importing it registers it."""

from settee.ingest.sources import (
    boardgamegeek,
    goodreads,
    imdb,
    jellyfin,
    letterboxd,
    movielens,
    netflix,
    recbole,
    tautulli,
    trakt,
)
from settee.ingest.sources.base import SOURCES, Columns, Source, source, source_of

__all__ = [
    "SOURCES",
    "Columns",
    "Source",
    "boardgamegeek",
    "goodreads",
    "imdb",
    "jellyfin",
    "letterboxd",
    "movielens",
    "netflix",
    "recbole",
    "source",
    "source_of",
    "tautulli",
    "trakt",
]
