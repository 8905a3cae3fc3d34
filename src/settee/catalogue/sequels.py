"""Find the film that each sequel follows: by `collection`, or else by titles, years and raters."""

from dataclasses import replace

import numpy as np
import polars as pl

from settee.catalogue.genres import item_genres
from settee.catalogue.index import TitleIndex
from settee.catalogue.titles import FILLER, main_words
from settee.data import Dataset, Events
from settee.support.arrays import Bools, Ints, matches, offsets, spans

MOST_TITLES = 30_000  # that are compared: the best known
_MOST_RATINGS = 500_000  # that are sampled as evidence
_MOST_NAMESAKES = 60  # titles that share a word or a stem; any more, and it means little
_RARE = 6  # titles that may have a word, for two that only start with it to be alike
_FEWEST_RATERS = 5
_MANY_RATERS = 20
_IN_ORDER = 0.25  # of the sequels' raters, those who must have rated the earlier film too
_EXCESS = 0.4  # of a sequel's raters who are not expected to rate the earlier film, those who did
_SIGNIFICANT = 3.0  # standard deviations above the expected number
_OBSCURE = 0.3  # a film with under this share of a later one's raters is a spin-off
_SAME_GENRES = 0.5  # of two films' genres together, those that both must have
_LONGEST_GAP = 40  # years

_NUMBERED = r"^(.+?)(?: :)? (?:(?:part|vol|episode|chapter) )?(\d\d?)(?: :.*| 3 ?d.*)?$"
_SEQUEL_TO = r"sequel to (?:the [^.]{0,50}?(?:film|movie),? |\d{4}'s )?([\p{Lu}\d].{0,80})"
_PAIR = ["number", "number_earlier"]
_LINK = [*_PAIR, "order_earlier"]
_IS_EARLIER = pl.col("order") > pl.col("order_earlier")
_IS_RECENT = pl.col("year") - pl.col("year_earlier") <= _LONGEST_GAP


def find_earlier(data: Dataset) -> Ints:
    """For each item, the number of the film that it follows, or -1. The links have no cycles."""
    catalogue, earlier = data.catalogue, np.full(len(data.items), -1)
    raters = np.bincount(data.ratings.item, minlength=len(data.items))
    links = [_link_by_titles(_describe(catalogue, _best_known(catalogue, raters), raters), data)]
    if "collection" in catalogue.columns:
        names = catalogue["collection"].cast(pl.String).str.strip_chars()
        films = _describe(catalogue, (names != "").arg_true(), raters)
        previous = pl.col("number").cast(pl.Int64).shift().over(names[films["number"]])
        links.append(films.select("number", number_earlier=previous.fill_null(-1)))
    for found in links:
        earlier[found["number"].to_numpy()] = found["number_earlier"].to_numpy()
    return earlier


def find_prerequisites(data: Dataset) -> Ints:
    """`find_earlier`, unless the data shows that a missing rating does not mean an unseen film.

    It does if records are thin, and few of the sequels' many raters rated the earlier film.
    """
    earlier, ratings = find_earlier(data), data.ratings
    rows = ratings.take(earlier[ratings.item] >= 0)
    if len(rows) < _MANY_RATERS or not data.has_thin_records:
        return earlier
    rated_both, _ = matches(ratings.pairs, replace(rows, item=earlier[rows.item]).pairs)
    return earlier if len(rated_both) >= _IN_ORDER * len(rows) else np.full_like(earlier, -1)


def _best_known(catalogue: pl.DataFrame, raters: Ints) -> pl.Series:
    """Choose the films to compare: by raters, then by outside votes, then the latest added."""
    missing = pl.Series(dtype=pl.Float64).clear(len(catalogue))
    votes = catalogue.get_column("votes", default=missing).cast(pl.Float64, strict=False)
    items = pl.DataFrame({"raters": raters, "votes": votes.fill_null(0)}).with_row_index("number")
    if "kind" in catalogue.columns:
        items = items.remove(catalogue["kind"].cast(pl.String) == "series")
    return items.top_k(MOST_TITLES, by=["raters", "votes", "number"])["number"]


def _describe(catalogue: pl.DataFrame, numbers: pl.Series, raters: Ints) -> pl.DataFrame:
    """List films in their `order` of release, each with its title's `stem` and `part` number."""
    rows = TitleIndex(catalogue).select(numbers).rows
    if "also" in catalogue.columns:  # a catalogue's title, which says more than a library's
        rows = rows.with_columns(
            title=catalogue["also"].cast(str)[numbers].fill_null(rows["title"])
        )
    words, part = main_words(rows["title"]), pl.col("part")
    numbered = words.str.extract_groups(_NUMBERED).struct.unnest()
    films = rows.select(
        "year",
        number=numbers,
        raters=raters[numbers.to_numpy()],
        words=words,
        stem=numbered["1"].fill_null(words).str.replace(" :.*", ""),
        part=numbered["2"].cast(pl.Int32, strict=False).fill_null(1),
    )
    films = films.sort("year", part, -pl.col("raters"), "number", nulls_last=True)
    return films.with_row_index("order")


def _link_by_titles(films: pl.DataFrame, data: Dataset) -> pl.DataFrame:
    """Link each film to the latest earlier one that its title, and perhaps its raters, point to."""
    films = films.filter(pl.col("year").is_not_null(), pl.col("stem").str.contains(r"\pL"))
    # A film with few raters is no measure of an earlier one, but the best known of the series is.
    most = pl.col("raters").cum_max().over("stem")
    films = films.with_columns(
        is_minor=(most >= _FEWEST_RATERS) & (pl.col("raters") < _OBSCURE * most)
    )
    is_rated = pl.col("raters") >= _FEWEST_RATERS
    is_known = pl.col("raters_earlier") >= _OBSCURE * pl.col("raters")
    is_main = is_known & (is_rated | ~pl.col("is_minor_earlier"))
    is_phrase = pl.col("stem").str.contains(" ", literal=True)

    # One stem: Toy Story 2 and Toy Story, or Top Gun: Maverick and Top Gun.
    pairs = _pair(films, "stem")
    is_next = (pl.col("part") - pl.col("part_earlier")).is_between(1, 2)
    numbered = pairs.filter(is_next, _IS_RECENT)
    # One word, such as Dracula, names many unrelated films. Raters can tell, if there are any.
    is_plain = is_phrase | ~is_rated
    # Minor films keep a series going, so an unrated one may follow Jaws after fifty years.
    is_going = _IS_RECENT | (~is_rated & _IS_RECENT.any().over("number"))
    subtitled = pairs.filter(pl.col("words").str.contains(":"), is_main, is_plain, is_going, part=1)

    # Words in common, if genres agree and the same people rated both: The Bourne Supremacy, Aliens.
    words = pl.col("words").str.replace_all(r"s\b", "").str.extract_all(r"\pL{2,}")
    rated = films.filter(is_rated).select("number", "order", "year", "raters", "words", word=words)
    rated = rated.explode("word").remove(pl.col("word").is_in([*FILLER, "with", "from", "at"]))
    rated = rated.unique(["number", "word"], keep="first", maintain_order=True).with_columns(
        is_first=pl.col("number").is_first_distinct() & (pl.len().over("word") <= _RARE),
        count=pl.len().over("number"),
    )
    shared = _pair(rated, "word").filter(is_known, _IS_RECENT).group_by(_LINK)
    is_alike = (
        (pl.len() > 1)
        | (pl.col("is_first") & pl.col("is_first_earlier")).any()
        | (pl.col("count_earlier").first() == 1)
    )
    alike = shared.agg(is_alike=is_alike).filter("is_alike").select(_LINK)
    alike = alike.filter(_share_genres(data.catalogue, alike))
    alike = alike.filter(_share_raters(data.ratings, *alike.select(_PAIR).to_numpy().T))

    # A whole title, continued, where there are no raters to ask: Mary Poppins Returns.
    phrases = films.filter(is_phrase, is_minor=False)
    continued = _starting_with(films.remove(is_rated), "words", phrases)

    stated = _link_by_overviews(films, data.catalogue)
    likely = pl.concat([subtitled.select(_LINK), alike, continued, stated]).sort("order_earlier")
    # The same title but for the number is no spin-off: Dune: Part Two follows the newer Dune.
    is_same = pl.col("words").str.starts_with(pl.col("words_earlier").str.replace(r" \d+$", ""))
    numbered = numbered.sort("part_earlier", is_main | (is_known & is_same), "order_earlier")
    links = pl.concat([likely, numbered.select(_LINK)])
    return links.unique("number", keep="last")


def _link_by_overviews(films: pl.DataFrame, catalogue: pl.DataFrame) -> pl.DataFrame:
    """Link the films whose overview says what they are a sequel to."""
    if "overview" not in catalogue.columns:
        return pl.DataFrame(schema=dict.fromkeys(_LINK, pl.UInt32))
    named = catalogue["overview"][films["number"]].cast(pl.String).str.extract(_SEQUEL_TO)
    sequels = films.with_columns(named=named).drop_nulls("named")
    return _starting_with(sequels.with_columns(named=main_words(sequels["named"])), "named", films)


def _starting_with(later: pl.DataFrame, text: str, films: pl.DataFrame) -> pl.DataFrame:
    """Link each film to the earlier one with the longest title that its `text` starts with."""
    words = pl.col(text).str.split(" ")
    starts = later.select("number", "order", "year", words.alias("start"), own="words")
    starts = starts.with_columns(
        length=pl.int_ranges(1, pl.col("start").list.len().clip(0, 10) + 1)
    )
    starts = starts.explode("length").with_columns(
        words=pl.col("start").list.head(pl.col("length")).list.join(" ")
    )
    latest = films.filter(pl.len().over("words") <= _MOST_NAMESAKES)
    pairs = starts.join(latest, "words", suffix="_earlier").filter(
        _IS_EARLIER, _IS_RECENT, pl.col("own") != pl.col("words")
    )
    return pairs.sort("length", "order_earlier").unique("number", keep="last").select(_LINK)


def _pair(films: pl.DataFrame, key: str) -> pl.DataFrame:
    """Pair each film with the earlier ones that have its `key`, but not with what it remakes."""
    films = films.filter(pl.len().over(key).is_between(2, _MOST_NAMESAKES))
    return films.join(films, key, suffix="_earlier").filter(
        _IS_EARLIER,
        pl.col("words") != pl.col("words_earlier"),
    )


def _share_genres(catalogue: pl.DataFrame, pairs: pl.DataFrame) -> pl.Series:
    """Test whether each pair's genres agree. They do if either film's are unknown."""
    later, earlier = (item_genres(catalogue[pairs[side]]) for side in _PAIR)
    both = later.list.set_intersection(earlier).list.len()
    either = later.list.set_union(earlier).list.len()
    return (both >= _SAME_GENRES * either) | (later.list.len() == 0) | (earlier.list.len() == 0)


def _share_raters(ratings: Events, later: Ints, earlier: Ints) -> Bools:
    """Test whether far more of each later film's raters rated the earlier one than by chance.

    By chance, someone with n ratings has rated a film with probability 1 - exp(-rate * n), where
    the rate is fitted to that film's number of raters.
    """
    if not len(later):
        return np.zeros(0, bool)
    ratings = ratings.take(slice(_MOST_RATINGS))
    activity = np.bincount(ratings.who)
    raters = np.bincount(ratings.item, minlength=int(max(later.max(), earlier.max())) + 1)
    levels, people = np.unique(activity, return_counts=True)
    counts, level = np.unique(raters[earlier].clip(1), return_inverse=True)
    rate = counts / len(ratings)
    for _ in range(8):
        rate *= counts / (-np.expm1(-rate[:, None] * levels) @ people)

    by_item = np.sort(ratings.item.astype(np.int64) << 32 | ratings.who)
    pair = np.repeat(np.arange(len(later)), raters[later])
    who = by_item[spans(offsets(raters)[later], raters[later])] & 0xFFFFFFFF
    sought = earlier[pair].astype(np.int64) << 32 | who
    found = by_item.take(np.searchsorted(by_item, sought), mode="clip") == sought
    chance = -np.expm1(-rate[level[pair]] * activity[who])
    both, expected, variance = (
        np.bincount(pair, values, len(later)) for values in (found, chance, chance * (1 - chance))
    )
    needed = np.maximum(
        _SIGNIFICANT * np.sqrt(variance + 0.25), _EXCESS * (raters[later] - expected)
    )
    return np.asarray(both - expected >= needed)
