"""Titles, folded so that one film's spellings meet."""

import re
import unicodedata
from functools import lru_cache

YEAR = r"\((\d{4})(?:[-–]\d{0,4} ?)?\)\s*$"  # noqa: RUF001
PLACE_IN_SERIES = r" \([^()]*#\d[^()]*\)"  # as in Dune (Dune, #1)
LONGEST = 400
_ARTICLES = "the|a|an|le|la|les|l|el|los|las|il|lo|i|gli|der|die|das|den|det|de|het|un|une|una|ein"
_MOVED_ARTICLE = re.compile(rf"^(.*?), ({_ARTICLES})'?\s*(:.*)?$")
_BRACKETS = re.compile(r"(?<=\s)\(([^()]+)\)")
_LETTERS = str.maketrans({"&": " and ", "ø": "o", "ł": "l", "æ": "ae", "œ": "oe", "ð": "d"})
_NUMERALS = {
    word: str(number)
    for words in ("two three four five six seven eight nine", "ii iii iv v vi vii viii ix")
    for number, word in enumerate(words.split(), 2)
}


def split_year(title: str) -> tuple[str, int | None]:
    """
    >>> split_year("Matrix, The (1999)"), split_year("1917")
    (('Matrix, The', 1999), ('1917', None))
    """
    match = re.search(YEAR, title[-20:])
    bare = title[: -len(match[0])].strip() if match else ""
    return (bare, int(match[1])) if match and bare else (title, None)


@lru_cache(1024)
def fold(title: str) -> str:
    """Without case, accents, punctuation or spaces, and with its article in front.

    >>> fold("Café Noël: Part II") == fold("Cafe Noel - part 2"), fold("Matrix, The")
    (True, 'the matrix')
    """
    text = title[:LONGEST].casefold().strip()
    if not text.isascii():
        text = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    if "," in text and (moved := _MOVED_ARTICLE.match(text)):
        text = f"{moved[2]} {moved[1]}{moved[3] or ''}"
    words = re.findall(r"[^\W_]+", text.translate(_LETTERS))
    folded = "".join(words[:1] + [_NUMERALS.get(word, word) for word in words[1:]]) or text
    return f"the {folded[3:]}" if len(words) > 1 and words[0] == "the" else folded


def spellings(title: str) -> tuple[list[str], list[str]]:
    """The title folded with its brackets and without; and the other titles in its brackets.

    >>> spellings("Glass Orchard, The (Verger de verre, Le)")[1]
    ['levergerdeverre']
    """
    title = title[:LONGEST]
    if "(" not in title:
        return [fold(title)], []
    title = re.sub(PLACE_IN_SERIES, "", title)
    others = [fold(other.removeprefix("a.k.a. ")) for other in _BRACKETS.findall(title)]
    return list(dict.fromkeys([fold(title), fold(_BRACKETS.sub("", title))])), others
