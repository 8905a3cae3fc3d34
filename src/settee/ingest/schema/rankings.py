"""Recognises a form's ranking question, in which the lowest number is the best."""

import re

import polars as pl

_WORDS = "first second third fourth fifth sixth seventh eighth ninth tenth"
_PLACES = {word: str(place) for place, word in enumerate(_WORDS.split(), 1)}
_CHOICE = r"(?:choice|place|pick|preference|rank|wahl|platz)"
_ORDINAL = (
    r"^\d+(?:st|nd|rd|th|er|[eè]?re|e|ème|ste|de|\.?[ºª])(?:[\s.:)]|$)"
    rf"|^\d+\.? {_CHOICE}$|^(?:{_CHOICE} ?|#)\d+$"
)
_SPELLED = rf"^({'|'.join(_PLACES)}|last)(?: {_CHOICE})?$"
_ONE_IS_BEST = r"\b1\W+(?:(?:is|being|for) )?(?:the |your |my )?(?:best|top|first|favou?rite)\b"


def is_ranking(question: str, answers: list[pl.Series]) -> bool:
    """Check for ordinals such as "1st choice", or for a sign that 1 is best."""
    text = pl.concat(answers).str.to_lowercase()
    has_ordinals = text.str.contains(f"{_ORDINAL}|{_SPELLED}|{_ONE_IS_BEST}").any()
    return has_ordinals or _asks_for_places(question.casefold(), answers)


def as_places(answers: pl.Series, count: int) -> pl.Series:
    """Rewrite ordinals as numbers, among `count` items. Other answers stay as they are."""
    text = answers.str.to_lowercase()
    numbered = text.str.extract(r"(\d+)").set(~text.str.contains(_ORDINAL).fill_null(False), None)
    spelled = text.str.extract(_SPELLED).replace({**_PLACES, "last": str(count)})
    return numbered.fill_null(spelled).fill_null(answers)


def _asks_for_places(question: str, answers: list[pl.Series]) -> bool:
    """Bare numbers are places if the question says so, or says "rank" and nobody has a tie."""
    if re.search(_ONE_IS_BEST, question):
        return True
    if not re.search(r"\brank\b|order of preference", question) or re.search(r"\b1\b", question):
        return False
    numbers = {str(place) for place in range(1, len(answers) + 1)}
    rows = (
        [cell for cell in row if cell and cell[0].isdigit()] for row in zip(*answers, strict=True)
    )
    return all(len(numbers.intersection(row)) == len(row) for row in rows)
