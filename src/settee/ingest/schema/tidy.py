"""The tidy tables, under the names that people give them and their columns."""

import re
from collections.abc import Collection
from functools import reduce
from operator import or_

import polars as pl

from settee.catalogue.ages import AGE_COLUMNS
from settee.catalogue.titles import YEAR
from settee.data import SCHEMAS, TIME, Tables
from settee.ingest.formats.table import ID, DtypeHints
from settee.ingest.schema import repeats, validation
from settee.ingest.values import cells
from settee.ingest.values.dates import after
from settee.ingest.values.sheet import Sheet
from settee.support.errors import SetteeError, quoted
from settee.support.threads import in_parallel
from settee.viewing import describe_series

# The columns that each table must have. A file with no telling name is the first that fits.
NEEDS = {
    "views": ("person", "start", "end"),
    "guide": ("channel", "start", "series"),
    "relations": ("person", "other"),
    "ratings": ("person", "item"),
    "history": ("group", "item"),
    "groups": ("group", "person"),
    "watchlist": ("person", "item"),
    "blocked": ("person", "item"),
    "validation": ("group", "item"),
    "items": ("item",),
    "people": ("person",),
    "log_rules": (),
}
_TITLES = "title movietitle filmtitle booktitle moviename filmname itemname"
_SPELLINGS = {
    "person": "person personid user userid member memberid viewer viewerid customer customerid "
    "uid username rater reviewer profile who name",
    "item": f"item itemid movieid filmid bookid gameid productid iid movie film book game "
    f"product show series programme program restaurant {_TITLES}",
    "rating": "rating score stars myrating yourrating userrating ratings grade vote value "
    "bookrating movierating filmrating rating10",
    "time": "time timestamp date datetime when ratedat daterated watchedat datewatched createdat "
    "watcheddate",
    "group": "group groupid gid groupname household householdid",
    "title": f"{_TITLES} name movie film",
    "other": "other otherid otherperson friend friendid",
    "kind": "kind relation relationship type",
    "start": "start starttime started begin from",
    "end": "end endtime ended stop stoptime stopped to",
    "household": "household householdid home homeid",
    "channel": "channel channelid station channelname",
    "episode": "episode episodeid episodenumber episodetitle episodename",
    "season": "season seasonnumber",
    "length": "duration minutes seconds durationminutes durationseconds minuteswatched "
    "secondswatched",
    "members": "members people",
    "series": "series seriesid show programme program item itemid title seriestitle seriesname "
    "showname movie film",
    "year": "year releaseyear released",
    "genres": "genres genre class",
    "runtime": "runtime runningtime",
    "age_limit": "agelimit",
    "imdb": "imdb imdbid",
    "tmdb": "tmdb tmdbid",
    "isbn": "isbn13 isbn",
    "overview": "overview synopsis plot",
    "directors": "directors director",
    "public_rating": "publicrating imdbrating voteaverage",
    "votes": "votes numvotes votecount",
}
SPELLINGS = {column: words.split() for column, words in _SPELLINGS.items()}
_DESCRIBING = ("title", "year", "genres", "runtime", *AGE_COLUMNS, "imdb", "tmdb", "isbn")
_TEXTS = ("overview", "cast", "directors", "keywords", "collection", "poster")
_COUNTS, _TIMES = ("votes", "public_rating"), ("available_from", "available_until")
_ID_ENDS = ("id", "isbn", "asin")
_LOGS = ("views", "guide")  # the viewing code counts their incomplete rows
_OF_A_LOG = ("season", "genres", "age_limit")
# The columns that a table may have beside its own.
_BESIDE = {
    "items": (*_DESCRIBING, *_TEXTS, *_COUNTS, *_TIMES),
    "ratings": _DESCRIBING,
    "groups": ("members",),
    "views": (*_OF_A_LOG, "length"),
    "guide": _OF_A_LOG,
}
_STANDS_FOR = {"length": "end", "members": "person"}


def table_named(stem: str) -> str | None:
    stem = stem.strip().lower()
    return stem if stem in NEEDS else {"movies": "items", "links": "items"}.get(stem)


def places(keys: list[str], table: str) -> dict[str, int]:
    """Where each of the table's columns is."""
    found: dict[str, int] = {}
    for column in dict.fromkeys([*SCHEMAS[table], *_BESIDE.get(table, ())]):
        spellings = SPELLINGS.get(column, [cells.key(column)])
        if (table, column) in (("items", "item"), ("people", "person")):
            spellings = [*spellings[:2], "id", *spellings[2:]]
        free = [key for key in spellings if key in keys and keys.index(key) not in found.values()]
        if free:
            found[column] = keys.index(free[0])
    if table == "ratings" and "item" not in found and {"person", "rating"} <= found.keys():
        taken = [place for column, place in found.items() if column != "isbn"]
        ids = [p for p, key in enumerate(keys) if key.endswith(_ID_ENDS) and p not in taken]
        if len(ids) == 1 and keys[ids[0]] != "id":  # such as song_id
            found = {column: p for column, p in found.items() if p != ids[0]} | {"item": ids[0]}
        elif keys[found["person"]] == "name" and "year" in found:  # a film's name
            found["item"] = found.pop("person")
    return found


def names_by_title(keys: list[str]) -> bool:
    place = places(keys, "ratings").get("item")
    return place is not None and keys[place] in _TITLES.split()


def hopes(keys: list[str], table: str) -> DtypeHints:
    """The columns that a large table probably holds as plain numbers."""
    kinds = {"person": ID, "item": ID, "rating": pl.Float64(), "time": pl.Int64()}
    found = places(keys, table) if table == "ratings" else {}
    return {found[column]: kind for column, kind in kinds.items() if column in found}


def fits(keys: list[str], table: str) -> bool:
    found = places(keys, table)
    return bool(found) and not _missing(found, table)


def _missing(found: Collection[str], table: str) -> list[str]:
    given = {_STANDS_FOR.get(column, column) for column in found}
    return [column for column in NEEDS[table] if column not in given]


def table_of(keys: list[str]) -> str | None:
    """The table that a header announces. One that could be a grid's announces none."""
    for table in NEEDS:
        found = places(keys, table)
        telling = {
            "items": "title" in found,
            "people": len(found) > 1,
            "views": "rating" not in keys,
            "groups": "person" in found or len(keys) == 2,
        }
        if fits(keys, table) and telling.get(table, True):
            return table
    return None


def lacking(name: str, headings: list[str], table: str) -> SetteeError:
    found = places([cells.key(heading) for heading in headings], table)
    missing = " or ".join(_missing(found, table))
    return SetteeError(
        f"{name} has no column for {missing}. A {table} table starts with the header "
        f"{', '.join(NEEDS[table] or SCHEMAS[table])}; this has {quoted(', '.join(headings))}."
    )


def read_tidy(sheet: Sheet, table: str, person: str | None = None) -> Tables:
    """One table. `person` stands in where there is no such column."""
    found = places(sheet.keys, table)
    for place in found.values():
        if sheet.keys.count(sheet.keys[place]) > 1 and sheet.keys[place]:
            heading = quoted(sheet.headings[place])
            raise SetteeError(f"{sheet.page.name} has two columns named {heading}. Rename one.")
    if table in ("ratings", "history"):
        _skip_unrated(sheet, found)
    if table == "ratings" and "time" not in found:
        repeats.oldest_first(sheet, [found[name] for name in NEEDS[table] if name in found])
    ids = _ids(sheet, table, found)
    if person is not None:
        ids["person"] = pl.repeat(person, len(sheet), eager=True)
    columns = dict(ids)
    for column, kind in SCHEMAS[table].items():
        if column in ids or column not in found:
            continue
        if kind == TIME:
            per = {"ratings": ids.values(), "history": [ids.get("group")]}.get(table)
            columns[column] = sheet.times(found[column], per=per and list(per))  # type: ignore[arg-type]
        elif column == "rating":
            columns[column] = sheet.ratings(found[column])
            validation.check_marks(sheet, found[column], columns[column])
        else:
            columns[column] = (sheet.text if kind == pl.String else sheet.numbers)(found[column])
    frames = {table: pl.DataFrame(columns)}
    if table in _LOGS:
        frames = _log(sheet, found, table, frames[table])
        if not sheet.options.imported:
            validation.check_households(sheet.page.name, frames[table])
    elif "members" in found and "person" not in found:
        frames["groups"] = _listed(frames["groups"], sheet.text(found["members"]))
    elif table == "items":
        frames["items"] = _catalogue(sheet, found, ids["item"], range(len(sheet.keys)))
    elif kept := [found[name] for name in _DESCRIBING if name in found]:
        described = _catalogue(sheet, found, ids["item"], kept)
        if (
            "year" in found
            and "title" not in found
            and not ids["item"].cast(pl.String).str.contains(r"^\d+$").all()
        ):
            described = with_namesakes_apart(described)
            frames["ratings"] = frames["ratings"].with_columns(described["item"])
        frames["items"] = described.unique(maintain_order=True)
    if "rating" in columns and (blanks := columns["rating"].null_count()) < len(sheet):
        sheet.report = sheet.report.mend("no rating (it counts as seen)", blanks)
    return Tables(frames, sheet.report)


def _log(
    sheet: Sheet, found: dict[str, int], table: str, rows: pl.DataFrame
) -> dict[str, pl.DataFrame]:
    """Views or a guide, with what their other columns say about the rows and the series."""
    if "end" not in found and "length" in found:
        unit = re.search(r"min|sec|(?<=\()s(?=\))", sheet.headings[found["length"]].lower())
        seconds = sheet.seconds(found["length"], unit and (60 if unit[0] == "min" else 1))
        rows = rows.with_columns(end=after(rows["start"], seconds))
    if "season" in found and "episode" in found:  # each season has an episode 1
        episode, season = rows["episode"], "S" + sheet.text(found["season"]) + " "
        is_counted = episode.str.contains(r"^\D{0,8}\d{1,3}$")
        rows = rows.with_columns(
            episode=pl.coalesce(pl.when(is_counted).then(season + episode), episode)
        )
    facts = {name: sheet.text(found[name]) for name in ("genres", "age_limit") if name in found}
    if not facts or "series" not in found:
        return {table: rows}
    return {table: rows, "items": describe_series(rows.select("series", **facts))}


def _listed(groups: pl.DataFrame, members: pl.Series) -> pl.DataFrame:
    """A row for each member, from cells such as `Ada, Bo`."""
    people = members.str.extract_all(r"[^,;|\s]([^,;|]*[^,;|\s])?")
    return groups.with_columns(person=people).explode("person").drop_nulls()


def with_namesakes_apart(items: pl.DataFrame) -> pl.DataFrame:
    """Items that are known by title get their year where two share one."""
    if "year" not in items.columns:
        return items
    shared = (pl.col("year").drop_nulls().n_unique().over("item") > 1) & pl.col(
        "year"
    ).is_not_null()
    dated = pl.format("{} ({})", "item", "year")
    return items.with_columns(item=pl.when(shared).then(dated).otherwise("item"))


def _ids(sheet: Sheet, table: str, found: dict[str, int]) -> dict[str, pl.Series]:
    needed = [name for name in NEEDS[table] if name in found and SCHEMAS[table][name] != TIME]

    def read() -> dict[str, pl.Series]:
        ids = in_parallel(sheet.ids, [found[column] for column in needed])
        return {
            column: values if table == "ratings" else values.cast(pl.String)
            for column, values in zip(needed, ids, strict=True)
        }

    if table in _LOGS:
        sheet.skip_summaries()
        return read()
    ids = read()
    if blanks := [values.is_null() for values in ids.values() if values.has_nulls()]:
        sheet.skip_summaries(reduce(or_, blanks))
        ids = read()
        for column, values in ids.items():
            sheet.refuse(values.is_null(), found[column], f"is empty. Name the {column}.")
    return ids


def _skip_unrated(sheet: Sheet, found: dict[str, int]) -> None:
    if "rating" not in found:
        _check_no_rating(sheet, found)
    elif (text := sheet.raw(found["rating"])).dtype == pl.String:
        is_number = text.cast(pl.Float64, strict=False).is_not_nan()
        if is_number.sum() < text.count():
            sheet.skip(cells.is_unrated(text), "not rated")


def _check_no_rating(sheet: Sheet, found: dict[str, int]) -> None:
    """A rating column under another name must not turn dislikes into "consumed" unnoticed."""
    from rapidfuzz.fuzz import partial_ratio

    others = [
        place
        for place, key in enumerate(sheet.keys)
        if key not in ("", "index") and place not in found.values()
    ]
    for place in others:
        key = sheet.keys[place]
        if len(key) > 3 and max(partial_ratio(key, word) for word in ("rating", "score")) >= 80:
            raise SetteeError(
                f"{sheet.page.name} has no rating column. If {quoted(sheet.headings[place])} is "
                "one, name it 'rating'; if not, take it out."
            )
    if others:
        unused = quoted(", ".join(sheet.headings[place] for place in others))
        sheet.note(f'there is no rating column, so each row means "consumed". Not read: {unused}.')


def _catalogue(
    sheet: Sheet, found: dict[str, int], items: pl.Series, kept: Collection[int]
) -> pl.DataFrame:
    names = {place: column for column, place in found.items()}
    columns = {"item": items.cast(pl.String)}
    headings = cells.tidied(pl.Series(sheet.headings)).fill_null("").str.to_lowercase()
    for place in kept:
        name = names.get(place) or re.sub(r":(token|float)(_seq)?$", "", headings[place])
        if name and name not in columns:
            columns[name] = described(sheet, place, name)
    frame = pl.DataFrame(columns)
    if "title" in columns and "year" not in columns:
        titles = columns["title"].set(columns["title"] == columns["item"], None)
        years = titles.str.extract(YEAR).cast(pl.Int64, strict=False)
        frame = frame.with_columns(year=years) if years.count() else frame
    return frame


def described(sheet: Sheet, place: int, name: str) -> pl.Series:
    """A catalogue column: numbers if it holds only numbers, else text."""
    values = sheet.raw(place)
    if name in _TIMES:
        return sheet.times(place)
    if name in ("title", "genres", "imdb", "tmdb", "isbn", *_TEXTS) or values.dtype.is_nested():
        text = sheet.text(place)
        if name == "genres" and sheet.headings[place].strip().endswith(":token_seq"):
            return text.str.replace_all(" +", "|")
        return text.replace("(no genres listed)", None) if name == "genres" else text
    if values.dtype != pl.String:
        return values.fill_nan(None) if values.dtype.is_float() else values
    text = sheet.text(place)
    parsed = sheet.numbers(place, text, strict=False)
    is_text = parsed.is_null() & text.is_not_null() & ~cells.is_unrated(text)
    if is_text.any() or text.str.contains(r"^0\d|\d{16}").any() or not parsed.count():
        return text
    return parsed.cast(pl.Int64) if ((parsed % 1 == 0) & (parsed.abs() < 1e15)).all() else parsed
