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
from settee.ingest.sources.base import SOURCES, ExportColumns, Source, find_source, source

__all__ = [
    "SOURCES",
    "ExportColumns",
    "Source",
    "boardgamegeek",
    "find_source",
    "goodreads",
    "imdb",
    "jellyfin",
    "letterboxd",
    "movielens",
    "netflix",
    "recbole",
    "source",
    "tautulli",
    "trakt",
]
