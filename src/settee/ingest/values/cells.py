"""Parses headings, text and numbers as people and spreadsheets write them."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import TypeVar

import polars as pl

from settee.data import Scale

Cells = TypeVar("Cells", pl.Series, pl.Expr)

# A spreadsheet runs a cell that starts so. A leading apostrophe keeps it text.
_FORMULA = r"'*[=+\-@\s＝＋－＠]"  # noqa: RUF001
_UNRATED = (
    r"^(\p{Pd}+|\?+|\.|n\.?/?a\.?|#n/a|nan|null|none|un(seen|rated|watched)|no rating"
    r"|#div/0!|absent|tbd"
    r"|(i )?(have ?n.?t|have not|has ?n.?t|did ?n.?t|did not|not|never)( yet)? "
    r"(seen?|watch(ed)?|read|play(ed)?|rated?|tried|been|attend(ed)?)( (it|this|that|the)\b.*)?"
    r"( yet)?)[.!]?$"
)
# Only these words may stand around a summary's own, since Total Recall and Mean Girls are films.
_SUMMARY = (
    r"^((grand|group|club|overall|family|team|our|final|weighted|running|row|column) )*"
    r"(total|sum|average|avg|av\.|mean|median|count|std? ?dev|votes|minimum|maximum|lowest|highest"
    r"|[ø⌀]|(durch)?schnitt|mittelwert|summe|gesamt|moyenne|promedio|gemiddelde|totaal|totale)"
    r"s?\.?( (rating|score|point|mark|vote|star)s?)?( (per|by) \w+)?( ?(/ ?|out of )\d+)?"
    r"( ?\(.*\))?:?$|^(overall( (rating|score))?|score)$"
    r"|^(#|no\.?|number|films|movies|books|games)( of)? ?(seen|rated|watched|read|ratings|votes):?$"
)
_SUMMARY_OF_PEOPLE = r"\b(total|average|avg|median)s?( (of|for|per|by) .*| \(.*\))?$"
_NUMBER = re.compile(r"\s*([+-]?[0-9]+(?:[.,][0-9]+)?)(?: ?/ ?(?:5|10|100))?\s*")
_OUT_OF = r"(?i)^([0-9.,]+) ?(?:/|out of) ?(5|10|100)(?: stars)?$"
SCALE = re.compile(r"(?i)\s*[(\[]?(?:\b([01]) ?(?:-|to) ?|out of |/ ?)(5|10|100)[)\]]?\s*$")
_GROUPED = {mark: rf"^[+-]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+" for mark in ",."}


@lru_cache(2**12)
def key(heading: str) -> str:
    """Normalise a heading: no case, spacing, punctuation, units or type.

    >>> key(" Runtime (mins)"), key("user_id:token"), key("Age limit")
    ('runtime', 'userid', 'agelimit')
    """
    name = unicodedata.normalize("NFKC", heading[:200]).casefold().strip()
    name = re.sub(
        r"(?<=\S)\s*(\([^()]*\)|(out of |/ ?)(5|10|100)|:(token|float)(_seq)?)$", "", name
    )
    return re.sub(r"[\W_]", "", name)


def clean(text: pl.Series) -> pl.Series:
    """Strip spaces and an escaping apostrophe, and compose accents. A blank becomes null."""
    text = text.str.normalize("NFC").str.replace_many({"\xa0": " ", "\u202f": " ", "\0": ""})
    return text.str.strip_chars().str.replace(f"^'({_FORMULA})", "$1").replace("", None)


def float_ids(values: Cells) -> Cells:
    """Write floats as ids. pandas turns whole ids to floats beside a missing one."""
    return values.fill_nan(None).cast(pl.String).str.strip_suffix(".0")


def escape_formulas(text: pl.Expr) -> pl.Expr:
    """Put an apostrophe before text that a spreadsheet would run. `clean` removes it."""
    return text.str.replace(f"^({_FORMULA})", "'$1")


def is_unrated(text: pl.Series) -> pl.Series:
    """Mark the cells that hold a dash, "n/a", "haven't seen it" and the like."""
    return text.str.strip_chars().str.to_lowercase().str.contains(_UNRATED).fill_null(False)


def is_summary(text: pl.Series, *, of_people: bool = False) -> pl.Series:
    """Mark labels such as Total. Among people's names, "Smith family average" is one too."""
    pattern = f"{_SUMMARY}|{_SUMMARY_OF_PEOPLE}" if of_people else _SUMMARY
    return text.str.strip_chars().str.to_lowercase().str.contains(pattern).fill_null(False)


def column_name(heading: str) -> str:
    """Name a catalogue column after its heading, in lower case and without RecBole's type."""
    name = clean(pl.Series([heading])).fill_null("")[0].lower()
    return re.sub(r":(token|float)(_seq)?$", "", name)


def as_number(cell: str) -> float | None:
    return float(found[1].replace(",", ".")) if (found := _NUMBER.fullmatch(cell)) else None


def is_number(cell: str) -> bool:
    return as_number(cell) is not None


def split_marks(text: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Rewrite marks such as 4/5, "4 stars" and ★★★½ as plain numbers, and give each "out of".

    >>> [part.to_list() for part in split_marks(pl.Series(["4/5", "★★★½", "3½", "2 stars"]))]
    [['4', '3.5', '3.5', '2'], ['5', None, None, None]]
    """
    stars = text.str.count_matches("[★⭐]").cast(pl.String) + text.str.extract("(½)").fill_null("")
    plain = stars.zip_with(text.str.contains(r"^[★⭐☆½\s\ufe0f]+$").fill_null(False), text)
    plain = plain.str.replace(r"^(\d) ?(½|1/2)", "$1.5").str.replace(_OUT_OF, "$1")
    plain = plain.str.replace(r"(?i)^([0-9.,]+) ?(stars?|[★⭐]\ufe0f?)$", "$1")
    return plain, text.str.extract(_OUT_OF, 2)


def lowest_ages(text: pl.Series) -> pl.Series:
    """Read typed ages, each as the lowest that it allows. Text with no number gives null.

    >>> lowest_ages(pl.Series(["7", "9 yrs", "13-17", "Under 18", "20 months", "adult"])).to_list()
    [7.0, 9.0, 13.0, 0.0, 0.0, None]
    """
    is_at_most = text.str.contains(r"(?i)\b(under|below|less|younger|up to|months?)\b|<")
    ages = text.str.extract(r"([0-9]+(?:\.[0-9]+)?)").cast(pl.Float64)
    return ages.set(is_at_most.fill_null(False), 0)


def stated_scale(headings: list[str], marks: Iterable[str | None]) -> Scale | None:
    """Find the scale that headings such as "Rating (1-10)", or marks such as 4/5, agree on.

    It starts at 1, and `apply` lowers that if a rating is lower.
    """
    tops = {found[2] for heading in headings if (found := SCALE.search(heading[-40:]))}
    tops |= set(pl.Series(marks, dtype=pl.String).str.extract(_OUT_OF, 2).drop_nulls().unique())
    return Scale(1, float(tops.pop())) if len(tops) == 1 else None


def numbers(text: pl.Series, decimal: str | None) -> tuple[pl.Series, pl.Series]:
    """Parse numbers, giving null for other text. Also mark those, like 1,234, that are ambiguous.

    >>> numbers(pl.Series(["4,5", " 3", "1.234,5", "x"]), None)[0].to_list()
    [4.5, 3.0, 1234.5, None]
    """
    text = text.str.normalize("NFKC").str.strip_chars().str.replace("\N{MINUS SIGN}", "-")
    is_spaced = text.str.contains(r"^[+-]?\d{1,3}([ ']\d{3})+([.,]\d*)?$").fill_null(False)
    text = text.str.replace_all("[ ']", "").zip_with(is_spaced, text)
    either = text.str.contains(r"^[+-]?[1-9]\d{0,2},\d{3}$").fill_null(False)
    grouped = text.str.contains(_GROUPED[","] + r"(\.\d*)?$")
    if decimal is None:
        many_points = text.str.contains(_GROUPED["."] + r"\.\d{3}$")
        if ((text.str.contains(r"^[+-]?[\d.]*,\d+$") & ~grouped) | many_points).any():
            decimal = "comma"
        elif ((grouped & ~either) | text.str.contains(r"^[+-]?\d*\.\d+$")).any():
            decimal = "point"
    thousands = text.str.contains(_GROUPED["."] + r"(,\d*)?$") if decimal == "comma" else grouped
    plain = text.str.replace_all("." if decimal == "comma" else ",", "", literal=True)
    text = plain.zip_with(thousands.fill_null(False), text)
    if decimal == "comma":
        text = text.str.replace(",", ".", literal=True)
    return text.cast(pl.Float64, strict=False), either & (decimal is None)
