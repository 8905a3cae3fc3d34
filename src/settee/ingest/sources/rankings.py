"""A form's grid that asks for an order, in which the lowest number is the best."""

import re

import polars as pl

_WORDS = "first second third fourth fifth sixth seventh eighth ninth tenth"
_PLACES = {word: str(place) for place, word in enumerate(_WORDS.split(), 1)}
_CHOICE = r"(?:choice|place|pick|preference|rank|wahl|platz)"
_ORDINAL = (
    r"^\d+(?:st|nd|rd|th|er|[eè]?re|e|ème|ste|de|\.?[ºª])(?:[\s.:)]|$)"
    rf"|^\d+\.? {_CHOICE}$|^(?:{_CHOICE} ?|#)\d+$"
)
_ONE_IS_BEST = r"\b1\W+(?:(?:is|being|for) )?(?:the |your |my )?(?:best|top|first|favou?rite)\b"


def places(question: str, answers: list[pl.Series]) -> list[pl.Series] | None:
    """Each item's places as numbers, if the grid is a ranking. Other answers stay as they are."""
    words = {**_PLACES, "last": str(len(answers))}
    spelled = rf"^({'|'.join(words)})(?: {_CHOICE})?$"
    found, is_ranking = [], _asks_for_places(question.casefold(), answers)
    for written in answers:
        text = written.str.to_lowercase()
        is_ordinal = text.str.contains(_ORDINAL).fill_null(False)
        place = text.str.extract(r"(\d+)").set(~is_ordinal, None)
        place = place.fill_null(text.str.extract(spelled).replace(words))
        is_ranking |= place.count() > 0 or text.str.contains(_ONE_IS_BEST).any()
        found.append(place.fill_null(written))
    return found if is_ranking else None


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
