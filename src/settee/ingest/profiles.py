"""Whose rows an export holds: NAME=FILE, and one profile out of several."""

from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from settee.data import Tables
from settee.ingest.parsed import ParsedSource, people_in
from settee.support.errors import SetteeError, quoted, unknown


def named(
    parts: list[ParsedSource], name: str | None, profile: str | None, path: str
) -> list[ParsedSource]:
    """These parts with their one person, or the chosen profile, called `name`."""
    if name is None and profile is None:
        return [_with_stand_in_noted(part, path) for part in parts]
    profiles = people_in([part.tables for part in parts if part.owner is None])
    by_case = {person.casefold(): person for person in profiles}
    if profile is not None:
        chosen = profile if profile in profiles else by_case.get(profile.casefold())
        if chosen is None:
            raise unknown("profile", profile, profiles)
        parts = [only(part, chosen) for part in parts]
        names = {chosen: name or chosen}
    elif len(profiles) <= 1:
        names = dict.fromkeys(profiles, str(name))
    elif str(name).casefold() in by_case:
        names = {name if name in profiles else by_case[str(name).casefold()]: str(name)}
    elif any(part.source for part in parts):
        raise SetteeError(
            f"{path} holds several profiles: {quoted(', '.join(profiles))}. Say which is "
            f"{quoted(name)}, as in {quoted(f'{name}=FILE#{profiles[0]}')}, or leave out "
            f"{quoted(f'{name}=')} to keep them all under their own names."
        )
    else:
        names = {person: f"{name}/{person}" for person in profiles}
    return [
        replace(
            part,
            tables=_renamed(part.tables, {part.owner: name} if part.owner else names),
            has_own_scale=True,
            owner=name if part.owner else None,
        )
        if name
        else part
        for part in parts
    ]


def _renamed(tables: Tables, names: Mapping[str, str]) -> Tables:
    frames = {
        table: frame.with_columns(
            pl.col(column).cast(pl.String).replace(names)
            for column in ("person", "other")
            if column in frame.columns
        )
        for table, frame in tables.frames.items()
    }
    return replace(tables, frames=frames)


def only(part: ParsedSource, person: str) -> ParsedSource:
    """Without other people's rows, and without the titles that only they watched."""
    if part.owner is not None:
        return part
    for table, frame in part.tables.frames.items():
        if "person" in frame.columns:
            rows = frame.filter(pl.col("person") == person)
            is_counted = table != "people"  # a grid's names are not among its rows
            part = (
                part.keep_rows(table, rows, "another profile's")
                if is_counted
                else part.with_frames(people=rows)
            )
    if part.source is None:
        return part
    tables = part.tables
    used = pl.concat(
        [tables["ratings"]["item"], tables["watchlist"]["item"], tables["views"]["series"]]
    )
    return part.with_frames(
        items=tables.frames["items"].filter(pl.col("item").is_in(used.implode()))
    )


def _with_stand_in_noted(part: ParsedSource, path: str) -> ParsedSource:
    if part.owner is None:
        return part
    kind = f" ({part.source.name})" if part.source else ""
    note = f"{path}{kind}: its person is called {quoted(part.owner)}. NAME=FILE gives another name."
    return part.with_note(note)
