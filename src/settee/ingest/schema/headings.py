"""The vocabulary of headings: which column of which tidy table each one names."""

import re
from collections.abc import Collection

from settee.catalogue.ages import AGE_COLUMNS
from settee.catalogue.availability import ITEM_TIMES
from settee.data import SCHEMAS
from settee.ingest.values.cells import SCALE, key

# The columns that each table must have. A file with no telling name is the first that fits.
REQUIRED = {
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
TITLES = "title movietitle filmtitle booktitle moviename filmname itemname"
_SPELLINGS = {
    "person": "person personid user userid member memberid viewer viewerid customer customerid "
    "uid username rater reviewer critic profile profileid profilename who name",
    "item": f"item itemid movieid filmid bookid gameid productid iid movie film book game "
    f"product show series programme program restaurant {TITLES}",
    "rating": "rating score stars myrating myscore yourrating userrating ratings grade vote value "
    "bookrating movierating filmrating rating10",
    "time": "time timestamp date datetime when ratedat daterated watchedat datewatched createdat "
    "watcheddate",
    "group": "group groupid gid groupname household householdid",
    "title": f"{TITLES} name movie film",
    "other": "other otherid otherperson friend friendid",
    "kind": "kind relation relationship type",
    "start": "start starttime started begin tunein from",
    "end": "end endtime ended stop stoptime stopped tuneout to",
    "household": "household householdid home homeid",
    "channel": "channel channelid station channelname",
    "episode": "episode episodeid episodenumber episodetitle episodename",
    "season": "season seasonnumber",
    "length": "duration minutes seconds durationminutes durationseconds minuteswatched "
    "secondswatched",
    "members": "members people",
    "series": "series seriesid show programme program item itemid title seriestitle seriesname "
    "showname programmetitle programtitle programmename programname movie film",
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
IDENTIFYING = ("title", "year", "genres", "runtime", *AGE_COLUMNS, "imdb", "tmdb", "isbn")
ITEM_TEXTS = ("overview", "cast", "directors", "keywords", "collection", "poster")
# A catalogue's `plot` or `vote_count` fills one of these, and also keeps its own name.
DESCRIBING = ("overview", "directors", "votes", "public_rating")
# The columns that a table may have beside those of its schema.
_OPTIONAL = {
    "items": (*IDENTIFYING, *ITEM_TEXTS, *ITEM_TIMES, "votes", "public_rating"),
    "ratings": IDENTIFYING,
    "groups": ("members",),
    "views": ("season", "genres", *AGE_COLUMNS, "length"),
    "guide": ("season", "genres", *AGE_COLUMNS),
}
_SUBSTITUTES = {"length": "end", "members": "person"}

# Headings in a grid. Attributes describe its rows, and are kept.
_IN_A_GRID = ("year", "genres", "runtime", *AGE_COLUMNS, "directors", "author", "cast", "overview")
ITEM_ATTRIBUTES = {
    spelling: name for name in _IN_A_GRID for spelling in SPELLINGS.get(name, [key(name)])
}
PERSON_ATTRIBUTES = {name: name for name in SCHEMAS["people"] if name != "person"}
# Unlike a `time` column, these may also hold Netflix or March.
DATES = (
    *("date", "timestamp", "datewatched", "watcheddate", "daterated", "dateseen", "dateviewed"),
    *("ratingdate", "meetingdate", "watchedon", "ratedon", "seenon"),
)
_COUNTERS = ("", "id", "no", "nr", "index", "unnamed0", "week", "month")
_NOT_RATINGS = re.compile(
    rf"{'|'.join(DATES)}|notes?|comments?|remarks?|rank|ranking|link|url|email|emailaddress|imdb"
    r"|imdbrating|(picked|chosen|suggested|hosted)by|wheretowatch|streaming(on)?|availableon"
    r"|country|language|starring|description|poster|trailer|rating"
)
# These could be in a title, but not in a person's name.
_NOT_A_PERSON = re.compile(
    r"(?i)\b(imdb|tmdb|goodreads|letterboxd|tomato\w*|meta(critic|score)|bgg|critics|critic$|audience|popularity"
    r"|pages|seasons?|episodes?|players|count$|age|length|minutes|time|playtime|year|date|week"
    r"|month|meeting|session|round|evening|number|rank|position|order|key|legend|final|id"
    r"|diff(erence)?|spread|range|deviation|variance|notes?|comments?|reviews?"
    r"|blurb|thoughts|genres?|seen|watched|rewatch\w*|awards?|oscars"
    r"|^prices?|costs?|rental|fees?|budget|hours|distance|priority|difficulty|^stars$)\b"
)
# The words around a name, as in "Ada's score" and "How would you rate Up?".
_AROUND_PERSON = re.compile(
    r"(?i)^(rating|score)s?( by| from)?[\s:_-]+(?=\w)"
    r"|(?<=\w)(['\u2019]s?)?[\s_(-]+(rating|score|star|vote|grade)s?\)?$"
)
_AROUND_ITEM = re.compile(
    r"(?i)^(?:(?:please )?rate|how .*?\b(?:rate|like|enjoy)|what .*?think (?:of|about))"
    r"[\s:]+(.+?)\??$"
)
_LABEL_WORDS = {
    "people": {*SPELLINGS["person"], "people", "names", "members", "users", "yourname", "player"},
    "items": {*SPELLINGS["item"], "items", "films", "movies", "titles", "books", "games", "option"},
}


def table_named(stem: str) -> str | None:
    """Find the table that a file or a sheet is named after."""
    stem = stem.strip().lower()
    return stem if stem in REQUIRED else {"movies": "items", "links": "items"}.get(stem)


def roles_of(table: str) -> list[str]:
    return list(dict.fromkeys([*SCHEMAS[table], *_OPTIONAL.get(table, ())]))


def find_columns(keys: list[str], table: str) -> dict[str, int]:
    """Find the position of each of a table's columns among these heading keys."""
    found: dict[str, int] = {}
    for role in roles_of(table):
        spellings = SPELLINGS.get(role, [key(role)])
        if (table, role) in (("items", "item"), ("people", "person")):
            spellings = [*spellings[:2], "id", *spellings[2:]]
        positions = (keys.index(spelling) for spelling in spellings if spelling in keys)
        if (free := next((n for n in positions if n not in found.values()), None)) is not None:
            found[role] = free
    if table == "ratings" and "item" not in found and {"person", "rating"} <= found.keys():
        taken = [n for role, n in found.items() if role != "isbn"]
        ids = [
            n for n, k in enumerate(keys) if k.endswith(("id", "isbn", "asin")) and n not in taken
        ]
        if len(ids) == 1 and keys[ids[0]] != "id":  # such as song_id
            found = {role: n for role, n in found.items() if n != ids[0]} | {"item": ids[0]}
        elif keys[found["person"]] == "name" and "year" in found:  # a film's name
            found["item"] = found.pop("person")
    return found


def missing_columns(found: Collection[str], table: str) -> list[str]:
    given = {_SUBSTITUTES.get(role, role) for role in found}
    return [role for role in REQUIRED[table] if role not in given]


def fits(keys: list[str], table: str) -> bool:
    found = find_columns(keys, table)
    return bool(found) and not missing_columns(found, table)


def table_of(keys: list[str]) -> str | None:
    """Find the first table that a header fits. One column of names alone could be a grid's."""
    for table in REQUIRED:
        found = find_columns(keys, table)
        is_telling = {
            "items": "title" in found,
            "people": len(found) > 1,
            "views": "rating" not in keys,
            "groups": "person" in found or len(keys) == 2,
        }
        if fits(keys, table) and is_telling.get(table, True):
            return table
    return None


def label_kind(heading: str) -> str | None:
    """Say whether a heading such as Film or Member labels "people" or "items"."""
    heading_key = key(heading)
    return next((kind for kind, words in _LABEL_WORDS.items() if heading_key in words), None)


def is_non_rating(heading_key: str) -> bool:
    """Check for a heading such as Year or Notes, which is neither a person's nor an item's."""
    is_known = heading_key in ITEM_ATTRIBUTES or heading_key in _COUNTERS
    return is_known or _NOT_RATINGS.fullmatch(heading_key) is not None


def name_in(heading: str, *, of_people: bool) -> str | None:
    """Extract the name from a grid's heading. Give None if it is no person's or item's.

    >>> [name_in(text, of_people=True) for text in ("Ada's score (1-10)", "IMDb score")]
    ['Ada', None]
    """
    if len(name := heading) <= 200:
        name = SCALE.sub("", heading)
        name = _AROUND_PERSON.sub("", name) if of_people else _AROUND_ITEM.sub(r"\1", name)
    is_other = is_non_rating(key(name)) if key(name) else name in ("", "#")
    words = name[:200].replace("_", " ").partition(" (")[0]  # as in "Kit (age 7)"
    is_other |= of_people and _NOT_A_PERSON.search(words) is not None
    return None if is_other else name
