"""Reads one person's uploaded export against a catalogue."""

import re
from dataclasses import replace
from pathlib import PurePosixPath

import polars as pl

from settee.data import Dataset, Scale, Tables
from settee.ingest.discovery import parse_any_file
from settee.ingest.formats.files import File
from settee.ingest.merge.aliases import Aliases
from settee.ingest.merge.combining import combine
from settee.ingest.merge.scales import rescale
from settee.ingest.options import ReadOptions
from settee.ingest.parsed import ParsedSource, people_in
from settee.ingest.people import assign_name, keep_person, several_profiles
from settee.support.errors import SetteeError
from settee.viewing import derive_ratings

MOST_UPLOADED = 64 * 2**20  # unpacked


def read_upload(content: bytes, filename: str, data: Dataset, person: str = "me") -> Tables:
    """Read one person's `ratings` and `watchlist`, on the scale and ids of `data`.

    Items that `data` lacks are skipped. Of several profiles, the one named `person` is read;
    if none is, `SeveralProfilesError` lists them.
    """
    name = PurePosixPath(filename.replace("\\", "/")).name or "upload"
    parts = _parse(replace(File.of(content, name), limit=MOST_UPLOADED), person)
    profiles = people_in([part.tables for part in parts if part.owner is None])
    if len(profiles) > 1 and person.casefold() not in map(str.casefold, profiles):
        raise several_profiles(name, profiles, "Use the name of yours, or upload only that one.")
    parts = [keep_person(part, person) for part in assign_name(parts, person, None, name)]
    catalogue = ParsedSource("the catalogue", Tables({"items": data.catalogue}))
    own = [replace(part, owner=person) for part in parts]
    tables = derive_ratings(combine([catalogue, *own], None, Aliases()))
    if tables["ratings"]["rating"].count():
        found = Scale.of(tables["ratings"]["rating"].to_numpy(), tables.scale)
        tables = rescale(ParsedSource(name, tables), found, data.scale).tables

    known = pl.col("item").is_in(data.items.names.implode())
    ratings = tables["ratings"].sort(pl.col("rating").is_not_null(), "time", maintain_order=True)
    ratings = ratings.unique("item", keep="last", maintain_order=True)
    frames = {"ratings": ratings.filter(known), "watchlist": tables["watchlist"].filter(known)}
    report = tables.report.skip("not in the catalogue", len(ratings) - len(frames["ratings"]))
    return Tables(frames, report, data.scale)


def _parse(file: File, person: str) -> list[ParsedSource]:
    """Parse the file. Whoever uploads has no options to pass, so errors give other advice."""
    try:
        return parse_any_file(file, ReadOptions(people=(person,)))
    except SetteeError as error:
        if not re.search(r" --\w", str(error)):
            raise
        cell = re.match(r".*?, (line|row) \d+, column .*?\.(?= [A-Z])", str(error))
        problem = cell[0] if cell else f"{file.name} is not a table of ratings."
        raise SetteeError(
            f"{problem} Upload an export, or a list headed Title, Year, Rating."
        ) from None
