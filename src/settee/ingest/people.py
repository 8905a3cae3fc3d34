"""Names the people of a source: NAME=FILE, FILE#PROFILE, and spellings from other sources."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import polars as pl

from settee.data import Tables
from settee.ingest.merge.linking import item_ids
from settee.ingest.parsed import ParsedSource, people_in
from settee.support.errors import SetteeError, quoted, unknown


class SeveralProfilesError(SetteeError):
    """An export holds several people, and nothing says which one is meant."""

    profiles: tuple[str, ...] = ()


def several_profiles(name: str, profiles: list[str], advice: str) -> SeveralProfilesError:
    error = SeveralProfilesError(
        f"{name} holds several profiles: {quoted(', '.join(profiles))}. {advice}"
    )
    error.profiles = tuple(profiles)
    return error


def assign_name(
    parts: list[ParsedSource], name: str | None, profile: str | None, path: str
) -> list[ParsedSource]:
    """Call the one person of these sources, or the chosen profile, `name`."""
    if name is None and profile is None:
        return parts
    profiles = people_in([part.tables for part in parts if part.owner is None])
    by_case = {person.casefold(): person for person in profiles}
    if profile is not None:
        chosen = profile if profile in profiles else by_case.get(profile.casefold())
        if chosen is None:
            raise unknown("profile", profile, profiles)
        parts = [keep_person(part, chosen) for part in parts]
        names = {chosen: name or chosen}
    elif len(profiles) <= 1:
        names = dict.fromkeys(profiles, str(name))
    elif str(name).casefold() in by_case:
        names = {name if name in profiles else by_case[str(name).casefold()]: str(name)}
    elif any(part.source for part in parts):
        advice = (
            f"Say which is {quoted(name)}, as in {quoted(f'{name}=FILE#{profiles[0]}')}, or leave "
            f"out {quoted(f'{name}=')} to keep them all under their own names."
        )
        raise several_profiles(path, profiles, advice)
    else:
        names = {person: f"{name}/{person}" for person in profiles}
    return [
        replace(
            part,
            tables=_rename(part.tables, {part.owner: name} if part.owner else names),
            has_own_scale=True,
            is_named=True,
            owner=name if part.owner else None,
        )
        if name
        else part
        for part in parts
    ]


def respell_people(
    parsed: list[list[ParsedSource]], given: Sequence[str]
) -> list[list[ParsedSource]]:
    """Spell the people of each grid or form as the options or the other sources do."""

    def is_grid(one: ParsedSource) -> bool:
        return any(plan.rated for plan in one.plans) and one.has_own_scale

    everything = [one for some in parsed for one in some]
    if not any(map(is_grid, everything)) or (len(everything) == 1 and not given):
        return parsed
    known = [*given, *people_in([one.tables for one in sorted(everything, key=is_grid)])]
    exact = {*given, *people_in([one.tables for one in everything if not is_grid(one)])}
    spellings = {name.casefold(): name for name in reversed(known)}

    def respell(one: ParsedSource) -> ParsedSource:
        people = set(people_in([one.tables]))
        names = {p: spellings[p.casefold()] for p in people if p not in exact}
        names = {old: new for old, new in names.items() if new not in people}
        return replace(one, tables=_rename(one.tables, names)) if names else one

    return [[respell(one) if is_grid(one) else one for one in some] for some in parsed]


def _rename(tables: Tables, names: Mapping[str, str]) -> Tables:
    frames = {
        table: frame.with_columns(
            pl.col(column).cast(pl.String).replace(names)
            for column in ("person", "other")
            if column in frame.columns
        )
        for table, frame in tables.frames.items()
    }
    return replace(tables, frames=frames)


def keep_person(part: ParsedSource, person: str) -> ParsedSource:
    """Drop other people's rows, and the titles that only they watched."""
    if part.owner is not None:
        return part
    for table, frame in part.tables.frames.items():
        if "person" in frame.columns:
            rows = frame.filter(pl.col("person") == person)
            if table == "people":  # a grid's names are not counted among its rows
                part = part.with_frames(people=rows)
            else:
                part = part.keep_rows(table, rows, "another profile's")
    if part.source is None:
        return part
    items = part.tables.frames["items"]
    rest = Tables({name: rows for name, rows in part.tables.frames.items() if name != "items"})
    return part.with_frames(items=items.filter(pl.col("item").is_in(item_ids(rest).implode())))
