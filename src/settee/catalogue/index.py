"""The title index: a table of items, searchable by normalised title and by outside id."""

from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from settee.catalogue.titles import (
    PLACE_IN_SERIES,
    fixed_words,
    fold,
    normalize,
    split_year,
    title_keys,
)
from settee.support.lazy import lazy

# The columns that identify an item. `kind` is film, series, book or game, `own` is the source's
# own id, and `also` is a second title.
IDENTITY = ("title", "year", "kind", "imdb", "tmdb", "isbn", "own", "also", "author")
ARTICLE = "the_"  # as it starts a normalised title
_SHORTLISTED_BY = 4  # words
_IDS = ("imdb", "isbn", "tmdb", "own")


@dataclass(eq=False, slots=True)
class Record:
    """What one source, or several together, say about an item."""

    id: str
    title: str  # without its year
    year: int | None
    facts: dict[str, str]  # the outside ids, the kind and the author, where known
    keys: list[str]  # its normalised title, with brackets and without, and any second title
    aliases: list[str]  # what its brackets hold, which may or may not be other titles
    parts: list[str]  # its title without a subtitle or a prefix
    spellings: dict[str, str]  # the words of each title and alias, with that role

    @property
    def label(self) -> str:
        return self.title if self.year is None else f"{self.title} ({self.year})"

    @property
    def ids(self) -> list[tuple[str, str]]:
        return [fact for fact in self.facts.items() if fact[0] in _IDS]

    def is_compatible(self, other: "Record") -> bool:
        """Whether no fact conflicts. ISBNs may differ, since each edition of a book has its own."""
        theirs = other.facts
        return all(theirs.get(k, fact) == fact for k, fact in self.facts.items() if k != "isbn")


@dataclass(frozen=True, eq=False)
class TitleIndex:
    """Keys are computed in bulk, on first use. Only the rows asked for become Python objects."""

    items: pl.DataFrame  # `item`, and any of IDENTITY

    @lazy
    def rows(self) -> pl.DataFrame:
        """Each item's id, its title without the year, and its year."""
        ids = self.items["item"].cast(pl.String)
        title, dated = split_year(self._text("title").fill_null(ids))
        year = self._text("year").str.extract(r"^(-?[0-9]{1,4})\b").cast(pl.Int64).fill_null(dated)
        return pl.DataFrame({"item": ids, "title": title, "year": year})

    @lazy
    def keys(self) -> pl.DataFrame:
        """The `title_keys` of every item, with any second title."""
        keys = title_keys(self.rows["title"])
        if "also" not in self.items.columns:
            return keys
        return pl.concat([keys, title_keys(self._text("also")).drop_nulls("key")])

    @lazy
    def letters(self) -> pl.Series:
        """The letters of each title. They are far cheaper than `keys`, and can shortlist rows."""
        return fold(self._text("title")).str.replace_all(r"\PL+", "")

    def shortlist(self, names: pl.Series) -> pl.Series:
        """The rows that have the longest word of any name, and every word that the names share."""
        words = fixed_words(names)
        is_kept = self.letters.str.contains_any([own[0] if own else "" for own in words])
        for word in sorted(set.intersection(*map(set, words)), key=len)[-_SHORTLISTED_BY:]:
            is_kept &= self.letters.str.contains(word, literal=True)
        return is_kept.arg_true()

    def select(self, rows: pl.Series) -> "TitleIndex":
        """Index only the titles and years of these rows."""
        names = [name for name in ("item", "title", "year") if name in self.items.columns]
        return TitleIndex(self.items[names][rows])

    def find(self, names: list[str], near: bool = False, role: str = "title") -> list[list[int]]:
        """For each name, find the rows with that title, however spelled. A year must agree.

        With `near`, it may be one out, and either side may lack a first "The". `role` is that of
        the `title_keys` to compare with.
        """
        asked = pl.Series([name.strip() for name in names], dtype=pl.String)
        rows = self.shortlist(asked.str.replace("(?i)^the ", "") if near else asked)
        if rows.is_empty():
            return [[] for _ in names]
        bare, years = split_year(asked)
        shortlist = self.select(rows)
        keys = shortlist.keys.filter(role=role)
        keys = shortlist.rows.with_columns(number=rows)[keys["row"]].with_columns(keys["key"])
        queries = pl.DataFrame(
            {
                "name": bare,
                "wanted": years,
                "key": normalize(bare.str.replace_all(PLACE_IN_SERIES, "")),
            }
        )
        met = (
            queries.with_row_index("row")
            .join(keys, pl.col("key").str.strip_prefix(ARTICLE) if near else "key")
            .filter(
                pl.col("wanted").is_null()
                | ((pl.col("wanted") - pl.col("year")).abs() <= int(near)),
                # In a number every mark counts: a mistyped id such as 30.0 is not the film "300".
                pl.col("name").str.contains(r"\pL") | (pl.col("name") == pl.col("title")),
            )
        )
        found = dict(met.group_by("row").agg(pl.col("number").unique().sort()).rows())
        return [found.get(row, []) for row in range(len(names))]

    def records(self, rows: pl.Series | None = None) -> list[Record]:
        """Build the records of these rows, or of all."""
        table = self.rows.with_row_index("row").hstack(self.facts)
        keys = self.keys
        if rows is not None:
            table, keys = (f.filter(pl.col("row").is_in(rows.implode())) for f in (table, keys))
        names, records = self.facts.columns, {}
        for row, item, title, year, *facts in table.iter_rows():
            known = {name: fact for name, fact in zip(names, facts, strict=True) if fact}
            records[row] = Record(item, title, year, known, [], [], [], {})
        for row, key, role, words in keys.iter_rows():
            record = records[row]
            if role == "part":
                record.parts.append(key)
            else:
                (record.keys if role == "title" else record.aliases).append(key)
                if words:
                    record.spellings.setdefault(words, role)
        return list(records.values())

    def related(self, records: Iterable[Record]) -> list[Record]:
        """Shortlist the items that share a title or an id with any of `records` (blocking)."""
        keys, ids = set[str](), set[str]()
        for record in records:
            keys.update(record.keys, record.aliases, record.parts)
            ids.update(value for _, value in record.ids)
        wanted = pl.Series(list(keys), dtype=pl.String).str.strip_prefix(ARTICLE).implode()
        by_key = self.keys.filter(pl.col("key").str.strip_prefix(ARTICLE).is_in(wanted))["row"]
        by_id = (self.facts[name].is_in(list(ids)).arg_true() for name in _IDS)
        return self.records(pl.concat([by_key, *by_id]))

    @lazy
    def facts(self) -> pl.DataFrame:
        """The ids, the kind and the author, each in one canonical form."""
        kind, isbn = (
            pl.col("kind"),
            pl.col("isbn").str.to_uppercase().str.replace_all("[^0-9X]", ""),
        )
        is_long = isbn.str.len_bytes() == 13
        return pl.DataFrame([self._text(name) for name in (*_IDS, "kind")]).with_columns(
            pl.col("imdb").str.strip_prefix("tt").str.strip_chars_start("0"),
            pl.when(kind.is_in(["film", "series", "book", "game"])).then(kind),
            # The digits that the ten-digit and thirteen-digit forms share.
            isbn=pl.when(is_long).then(isbn).otherwise("978" + isbn.str.zfill(10)).str.head(-1),
            tmdb=kind.fill_null("film") + " " + pl.col("tmdb").str.strip_suffix(".0"),
            author=normalize(self._text("author")),
        )

    def _text(self, column: str) -> pl.Series:
        missing = pl.Series(column, dtype=pl.String).clear(len(self.items))
        return self.items.get_column(column, default=missing).cast(pl.String).replace("", None)


def toggle_article(key: str) -> str:
    """Add "the" to a normalised title, or remove it."""
    return key.removeprefix(ARTICLE) if key.startswith(ARTICLE) else ARTICLE + key
