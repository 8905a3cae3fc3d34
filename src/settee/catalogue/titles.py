"""Normalise titles, so that the spellings of one title compare equal, and display them."""

import re

import polars as pl

YEAR = r"\((\d{4})(?:[-–]\d{0,4} ?)?\)\s*$"  # noqa: RUF001
PLACE_IN_SERIES = r" \([^()]*#\d[^()]*\)"  # as in Dune (Dune, #1)
SUBTITLE = r"(?:(?:,? or)?\s*:\s*|\s+\p{Pd}+\s+|[,;] or,? )"  # between a title and its subtitle
LONGEST = 400
IS_TITLED = pl.col("title") != pl.col("item")  # an item with no title goes by its id
_ARTICLES = "the|a|an|le|la|les|l|el|los|las|il|lo|i|gli|der|die|das|den|det|de|het|un|une|una|ein"
_MOVED_ARTICLE = rf"^(.*?), ({_ARTICLES})'?\s*(:.*)?$"
_SHOWN_ARTICLE = re.compile(
    rf"(^|\((?:a\.k\.a\. )?)([^()]+?), ({_ARTICLES.title()}|L')(?=$|\)|: | +\()"
)
_BRACKETS = r"\s\([^()]+\)"
_LETTERS = {"&": " and ", "ø": "o", "ł": "l", "æ": "ae", "œ": "oe", "ð": "d", "ß": "ss", "ς": "σ"}  # noqa: RUF001
_CARDINALS = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen twenty"
)
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth"
_TENS, _ROMAN = "thirty forty fifty sixty seventy eighty ninety", "i ii iii iv v vi vii viii ix x"
_SHORT_FORMS = {
    **{word: str(n) for words in (_CARDINALS, _ROMAN) for n, word in enumerate(words.split(), 1)},
    **{word: f"{n}0" for n, word in enumerate(_TENS.split(), 3)},
    **{word: f"{n}{word[-2:]}" for n, word in enumerate(_ORDINALS.split(), 1)},
    "volume": "vol",
    "pt": "part",
    "versus": "vs",
    "doctor": "dr",
    "mister": "mr",
}
_FILLER = "the a an and of in on to for is s part vol episode chapter movie"
FILLER = _FILLER.split()  # words that say nothing of which title it is
_PARTS = (
    rf"^(.+?){SUBTITLE}.",  # before the first subtitle, and before the last
    rf"^(.+){SUBTITLE}.",
    rf"^.+?{SUBTITLE}(.+)",  # after a franchise's name
    rf"^.+{SUBTITLE}(.+)",
    # After an author's name. One word is a name only before "The": Viceroy's House is not House.
    r"^[^ :]+(?: [^ :]+){1,2}?(?:['’]s|s['’]) (.+)",  # noqa: RUF001
    r"^\S+['’]s (the .+)",  # noqa: RUF001
)


def display_title(title: str) -> str:
    """Put back the articles that catalogues move to the end for sorting.

    >>> display_title("Godfather: Part II, The (1974)"), display_title("Orchard, An (Été, L')")
    ('The Godfather: Part II (1974)', "An Orchard (L'Été)")
    """

    def restore(match: re.Match[str]) -> str:
        opening, rest, article = match.groups()
        is_a_word = article in ("I", "Die") and "," in rest  # as in Me, Myself, I
        return match[0] if is_a_word else f"{opening}{article} {rest}".replace("L' ", "L'", 1)

    return _SHOWN_ARTICLE.sub(restore, title) if ", " in title and len(title) <= LONGEST else title


def split_year(titles: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Separate each title from the year in brackets at its end.

    >>> [part.to_list() for part in split_year(pl.Series(["Matrix, The (1999)", "1917"]))]
    [['Matrix, The', '1917'], [1999, None]]
    """
    bare = titles.str.replace(YEAR, "").str.strip_chars()
    years = titles.str.tail(20).str.extract(YEAR).cast(pl.Int64, strict=False)
    return bare.zip_with(bare != "", titles), years.set(bare == "", None)


def fold(titles: pl.Series) -> pl.Series:
    """Convert to lower case, without accents."""
    text = titles.str.slice(0, LONGEST)
    rows = (text.str.len_bytes() > text.str.len_chars()).arg_true()
    if len(rows):  # few titles need it, and it is slow
        text.scatter(rows, text[rows].str.normalize("NFKD").str.replace_all("[\u0300-\u036f]", ""))
    return text.str.to_lowercase().str.replace_many(_LETTERS).str.strip_chars()


def normalize(titles: pl.Series) -> pl.Series:
    """Drop case, accents, punctuation and spaces, write numbers as digits, and restore articles.

    >>> normalize(pl.Series(["Café Noël: Part II", "Twelve Monkeys, The"])).to_list()
    ['cafenoelpart2', 'the_12monkeys']
    """
    return _squeeze(_split_words(_restore_article(fold(titles))))


def title_keys(titles: pl.Series) -> pl.DataFrame:
    """List the normalised spellings of each title, as `row`, `key`, `role` and `words`.

    The role is "title" for the title with its brackets and without, "alias" for each other title
    in brackets, and "part" for what is left without a subtitle, a franchise's name or a
    possessive. A row's first key is its whole title, which has no `words` if it has brackets.

    >>> title_keys(pl.Series(["Orchard: Frost, The (Verger, Le)"]))["key", "role"].rows()[1:]
    [('the_orchardfrost', 'title'), ('leverger', 'alias'), ('orchard', 'part'), ('frost', 'part')]
    """
    key = pl.col("key")
    whole = fold(titles).str.replace_all(PLACE_IN_SERIES, "").to_frame("key")
    whole = whole.with_row_index("row").with_columns(role=pl.lit("title"))
    bracketed = whole.filter(key.str.contains(_BRACKETS))
    outside = bracketed.with_columns(key.str.replace_all(_BRACKETS, ""))
    inside = bracketed.with_columns(key.str.extract_all(_BRACKETS), role=pl.lit("alias"))
    inside = inside.explode("key").with_columns(key.str.replace_all(r"^\s\((a\.k\.a\. )?|\)$", ""))
    keys = pl.concat([whole, outside, inside])
    keys = keys.with_columns(_restore_article(keys["key"]))

    long = keys.filter(key.str.contains(f"{SUBTITLE}|['’]"), ~key.str.contains(_BRACKETS))  # noqa: RUF001
    parts = long.with_columns(key=pl.concat_list(map(key.str.extract, _PARTS)), role=pl.lit("part"))
    parts = parts.explode("key").drop_nulls().with_columns(key.str.strip_prefix("the "))
    keys = pl.concat([keys, parts.unique(maintain_order=True)])
    words = _split_words(keys["key"])
    outside_brackets = pl.when(~key.str.contains(_BRACKETS)).then(words)
    return keys.with_columns(key=_squeeze(words), words=outside_brackets)


def main_words(titles: pl.Series) -> pl.Series:
    """Normalise each title to words, without its brackets or article. A colon marks a subtitle.

    >>> main_words(pl.Series(["Lamp: Part II - Wings, The (Lampe, La)"]))[0]
    'lamp : part 2 : wings'
    """
    text = _restore_article(fold(titles).str.replace_all(_BRACKETS, ""))
    words = _split_words(text.str.replace_all(SUBTITLE, " ǂ "))  # a letter, so that it stays
    return (
        words.str.replace_all("  ", " ", literal=True)
        .str.replace_all("ǂ", ":")
        .str.strip_prefix("the ")
    )


def fixed_words(titles: pl.Series) -> list[list[str]]:
    """For each title, the runs of letters that all its spellings have, longest first."""
    varying = {*_SHORT_FORMS, *_SHORT_FORMS.values(), "st", "nd", "rd", "th"}
    bare = (re.sub(PLACE_IN_SERIES, "", title) for title in fold(titles))
    return [sorted({*re.findall(r"[^\W\d_]+", title)} - varying, key=len)[::-1] for title in bare]


def _restore_article(text: pl.Series) -> pl.Series:
    return text.str.replace(_MOVED_ARTICLE, "$2 $1$3")


def _split_words(text: pl.Series) -> pl.Series:
    """Replace punctuation by spaces, and numbers by digits. A title with no words stays whole."""
    # Two spaces between words, so that neighbouring numbers each have their own.
    words = text.str.replace_all(r"[^\pL\pN\pM]+", "  ").str.strip_chars()
    forms = {f" {word} ": f" {short} " for word, short in _SHORT_FORMS.items()}
    shortened = (" " + words + " ").str.replace_many(forms).str.strip_chars()
    words = shortened.zip_with(words.str.contains(" ", literal=True), words)  # Nine is not 9
    return words.zip_with(words != "", text).alias(text.name)


def _squeeze(words: pl.Series) -> pl.Series:
    return words.str.replace("^the ", "the_").str.replace_all(" ", "", literal=True)
