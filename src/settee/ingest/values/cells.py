"""Text and numbers as people and spreadsheets spell them."""

import re
import unicodedata

import polars as pl

# A spreadsheet runs a cell that starts so. A leading apostrophe keeps it text.
_FORMULA = r"'*[=+\-@\s＝＋－＠]"  # noqa: RUF001
_UNRATED = (
    r"^(\p{Pd}+|\?+|\.|n\.?/?a\.?|#n/a|nan|null|none|un(seen|rated|watched)|no rating"
    r"|(i )?(have ?n.?t|have not|has ?n.?t|did ?n.?t|did not|not|never)( yet)? "
    r"(seen?|watch(ed)?|read|play(ed)?|rated?|tried|been)( it| this)?( yet)?)[.!]?$"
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
_GROUPED = {mark: rf"^[+-]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+" for mark in ",."}


def key(heading: str) -> str:
    """A column's name without case, spacing, punctuation, units or type.

    >>> key(" Runtime (mins)"), key("user_id:token"), key("Age limit")
    ('runtime', 'userid', 'agelimit')
    """
    name = unicodedata.normalize("NFKC", heading[:200]).casefold().strip()
    name = re.sub(
        r"(?<=\S)\s*(\([^()]*\)|(out of |/ ?)(5|10|100)|:(token|float)(_seq)?)$", "", name
    )
    return re.sub(r"[\W_]", "", name)


def tidied(text: pl.Series) -> pl.Series:
    """Without stray spaces or a guarding apostrophe, with accents composed. Blank is null."""
    text = text.str.normalize("NFC").str.replace_many({"\xa0": " ", "\u202f": " ", "\0": ""})
    return text.str.strip_chars().str.replace(f"^'({_FORMULA})", "$1").replace("", None)


def guarded(text: pl.Expr) -> pl.Expr:
    """Text that no spreadsheet will run, and that `tidied` gives back."""
    return text.str.replace(f"^({_FORMULA})", "'$1")


def is_unrated(text: pl.Series) -> pl.Series:
    """A dash, "n/a", "haven't seen it" and the like."""
    return text.str.strip_chars().str.to_lowercase().str.contains(_UNRATED).fill_null(False)


def is_summary(text: pl.Series) -> pl.Series:
    """The label of a row or column that was worked out from the others."""
    return text.str.strip_chars().str.to_lowercase().str.contains(_SUMMARY).fill_null(False)


def numbers(text: pl.Series, decimal: str | None) -> tuple[pl.Series, pl.Series]:
    """The numbers, null where there is none; and which of them, like 1,234, may be misread.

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
        if ((text.str.contains(",") & ~grouped) | many_points).any():
            decimal = "comma"
        elif ((grouped & ~either) | text.str.contains(".", literal=True)).any():
            decimal = "point"
    thousands = text.str.contains(_GROUPED["."] + r"(,\d*)?$") if decimal == "comma" else grouped
    plain = text.str.replace_all("." if decimal == "comma" else ",", "", literal=True)
    text = plain.zip_with(thousands.fill_null(False), text)
    if decimal == "comma":
        text = text.str.replace(",", ".", literal=True)
    return text.cast(pl.Float64, strict=False), either & (decimal is None)
