"""Who gave each answer to a form."""

import re
import unicodedata

import polars as pl

from settee.ingest.values.sheet import Sheet
from settee.support.errors import SetteeError, quoted

_NAME = (
    r"((first|full|nick|vor|spitz)?name|(pré)?nom|nome|nombre|(voor)?naam|(för)?namn|(for)?navn)"
)
_YOUR = r"(your|dein|ihr|votre|ton|tu|su|seu|je|jouw|uw|ditt?)"
# Each is tried on a heading's words, and the first that fits any heading decides.
_ASKS_NAME = (
    r"name",
    rf"(what is |what s |whats )?({_YOUR} )?(first |full )?{_NAME}( please)?|who|person|member",
    rf".*\b{_YOUR} (first |full )?{_NAME}\b.*"
    r"|who (are you|(is|s) (this|answering|voting|rating))\b.*",
    # Neither "Name a snack" nor "Film name" asks whose answer it is.
    r"(?!name (an?|one|two|three|\d+|the|your|some\w*|any\w*)\b)"
    r"(?!.*\b(films?|movies?|books?|games?|shows?|titles?|restaurants?|team|user)\b)"
    rf".*\b{_NAME}\b.*",
)
_ASKS_SURNAME = rf"({_YOUR} )?(last ?name|surname|family name|nachname|achternaam)"
_ASKS_ADDRESS = r"username|(your )?(adresse )?e ?mail( ?ad+res+e?)?|dirección de correo.*"


def respondents(sheet: Sheet, questions: list[int]) -> pl.Series:
    """Their names, else `Answer 1`. An address tells who answered twice, and is not kept."""
    words = {place: _words(sheet.headings[place]) for place in questions}

    def asking(pattern: str) -> list[int]:
        return [place for place in questions if re.fullmatch(pattern, words[place])]

    names = next(filter(None, map(asking, _ASKS_NAME)), [])
    if len(names) > 1:
        both = " and ".join(quoted(sheet.headings[place]) for place in names[:2])
        raise SetteeError(
            f"{sheet.page.name}: {both} may each say who answered. Head only the right one 'Name'."
        )
    nothing = pl.lit(None, pl.String)
    parts = [sheet.text(place) for place in dict.fromkeys(names + asking(_ASKS_SURNAME)[:1])]
    addresses = [sheet.text(place).str.to_lowercase() for place in asking(_ASKS_ADDRESS)]
    rows = pl.DataFrame({"row": pl.int_range(1, len(sheet) + 1, eager=True).cast(pl.String)})
    rows = rows.with_columns(
        name=pl.concat_str(nothing, *parts, separator=" ", ignore_nulls=True).replace("", None),
        # Only an address counts: several people may type "none".
        sender=pl.coalesce(
            *(a.set(~a.str.contains("@").fill_null(False), None) for a in addresses), "row"
        ),
    )
    name, row = pl.col("name"), pl.col("row")
    known = pl.coalesce(name.drop_nulls().first(), "Answer " + row.first()).over("sender")
    return rows.select(name.fill_null(known)).to_series()


def _words(heading: str) -> str:
    heading = re.sub(r"(?<=\S)\s*\([^()]*\)", "", unicodedata.normalize("NFKC", heading[:200]))
    return " ".join(re.findall(r"[^\W_]+", heading.casefold()))
