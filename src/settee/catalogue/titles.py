"""Normalise titles, so that the spellings of one title compare equal."""

import polars as pl

YEAR = r"\((\d{4})(?:[-–]\d{0,4} ?)?\)\s*$"  # noqa: RUF001
PLACE_IN_SERIES = r" \([^()]*#\d[^()]*\)"  # as in Dune (Dune, #1)
LONGEST = 400
_ARTICLES = "the|a|an|le|la|les|l|el|los|las|il|lo|i|gli|der|die|das|den|det|de|het|un|une|una|ein"
_MOVED_ARTICLE = rf"^(.*?), ({_ARTICLES})'?\s*(:.*)?$"
_BRACKETS = r"\s\([^()]+\)"
_LETTERS = {"&": " and ", "ø": "o", "ł": "l", "æ": "ae", "œ": "oe", "ð": "d", "ß": "ss", "ς": "σ"}  # noqa: RUF001
_NUMERALS = {
    f" {word} ": f" {number} "
    for words in ("two three four five six seven eight nine", "ii iii iv v vi vii viii ix")
    for number, word in enumerate(words.split(), 2)
}


def split_year(titles: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Separate each title from the year in brackets at its end.

    >>> [part.to_list() for part in split_year(pl.Series(["Matrix, The (1999)", "1917"]))]
    [['Matrix, The', '1917'], [1999, None]]
    """
    bare = titles.str.replace(YEAR, "").str.strip_chars()
    years = titles.str.tail(20).str.extract(YEAR).cast(pl.Int64, strict=False)
    return bare.zip_with(bare != "", titles), years.set(bare == "", None)


def normalize(titles: pl.Series) -> pl.Series:
    """Drop case, accents, punctuation and spaces, and put a moved article back in front.

    >>> normalize(pl.Series(["Café Noël: Part II", "Matrix, The"])).to_list()
    ['cafenoelpart2', 'the_matrix']
    """
    text = titles.str.slice(0, LONGEST).str.normalize("NFKD").str.to_lowercase().str.strip_chars()
    text = text.str.replace_all("[\u0300-\u036f]", "").str.replace(_MOVED_ARTICLE, "$2 $1$3")
    # Two spaces between words, so that neighbouring numerals each have their own.
    words = text.str.replace_many(_LETTERS).str.replace_all(r"[^\pL\pN\pM]+", "  ")
    words = words.str.strip_chars().str.replace("^the ", "the_") + " "
    keys = words.str.replace_many(_NUMERALS).str.replace_all(" ", "", literal=True)
    return keys.zip_with(keys != "", text)


def title_keys(titles: pl.Series) -> pl.DataFrame:
    """List the normalised spellings of each title, as `row`, `key` and `role`.

    The role is "title" for the title with its brackets and without, and "alias" for each other
    title in brackets. A row's first key is its whole title.

    >>> title_keys(pl.Series(["Orchard, The (Verger, Le)"])).rows()[1:]
    [(0, 'the_orchard', 'title'), (0, 'leverger', 'alias')]
    """
    key = pl.col("key")
    whole = titles.str.slice(0, LONGEST).str.replace_all(PLACE_IN_SERIES, "").to_frame("key")
    whole = whole.with_row_index("row").with_columns(role=pl.lit("title"))
    bracketed = whole.filter(key.str.contains(_BRACKETS))
    outside = bracketed.with_columns(key.str.replace_all(_BRACKETS, ""))
    inside = bracketed.with_columns(key.str.extract_all(_BRACKETS), role=pl.lit("alias"))
    inside = inside.explode("key").with_columns(key.str.replace_all(r"^\s\((a\.k\.a\. )?|\)$", ""))
    keys = pl.concat([whole, outside, inside])
    return keys.with_columns(normalize(keys["key"]))
