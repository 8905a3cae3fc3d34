"""Find the nearest titles to one that matched nothing, and judge how likely each is to be it."""

import re
import sys
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import product

import numpy as np
import polars as pl

from settee.catalogue.index import Record, TitleIndex
from settee.catalogue.titles import FILLER

MOST_COMPARISONS = 500_000_000  # of two titles, for one source: a few seconds
_NEAREST = 3
_LISTED, _DOUBTFUL, _SAME = 60, 85, 92  # per cent of characters in common
_FEWEST_LETTERS = 6  # in shorter titles, one letter makes another word: Sin and Skin
_CELLS = 2**24


class Likelihood(IntEnum):
    OTHER = 0
    DOUBTFUL = 1
    SAME = 2


Nearest = list[tuple[Record, Likelihood]]


def find_nearest(catalogue: TitleIndex, rows: Sequence[Record]) -> dict[Record, Nearest]:
    """For each row, the most similar titles within a year of it, best first."""
    found: dict[Record, list[int]] = defaultdict(list)
    for row, item in _similar_pairs(catalogue, rows):
        found[row].append(item)
    numbers = sorted({item for items in found.values() for item in items})
    records = catalogue.records(pl.Series(numbers, dtype=pl.UInt32))
    items = dict(zip(numbers, records, strict=True))
    return {
        row: [(items[n], judge(row, items[n])) for n in own if items[n].is_compatible(row)]
        for row, own in found.items()
    }


def judge(row: Record, item: Record) -> Likelihood:
    """Compare every spelling of two records. Only a year that agrees can make them the same."""
    pairs = product(row.spellings.items(), item.spellings.items())
    is_same_year = row.year == item.year is not None
    # Many titles have two words in common, so with years that differ it takes three.
    fewest_words = 2 if is_same_year or None in (row.year, item.year) else 3
    best = max(
        (
            _compare(ours, theirs, fewest_words)
            for (ours, role), (theirs, other) in pairs
            if "title" in (role, other)
        ),
        default=Likelihood.OTHER,
    )
    return best if is_same_year else Likelihood(max(best - 1, 0))


def _compare(first: str, second: str, fewest_words: int) -> Likelihood:
    """Compare two titles by the words that one adds to the other, and then by their characters."""
    from rapidfuzz import fuzz

    shorter, longer = sorted((_words(first), _words(second)), key=len)
    if longer[:-1] == shorter and longer[-1].isdecimal():
        return Likelihood.DOUBTFUL if longer[-1] == "1" else Likelihood.OTHER  # a sequel
    remaining = iter(longer)
    is_most = len(shorter) >= fewest_words and 2 * len(shorter) > len(longer)
    if is_most and all(word in remaining for word in shorter):
        return Likelihood.SAME
    shared = len({*shorter} & {*longer})
    numbers = [re.findall(r"\d+", title) for title in (first, second)]
    letters = "".join(shorter), "".join(longer)
    cutoff = 100 if max(map(len, letters)) < _FEWEST_LETTERS else 0
    similarity = fuzz.ratio(*letters, score_cutoff=cutoff) * (numbers[0] == numbers[1])
    if similarity >= _SAME:
        return Likelihood.SAME
    is_renumbered = all(numbers) and numbers[0] != numbers[1]
    is_reworded = shared > 1 and 3 * shared >= 2 * len(shorter) and not is_renumbered
    return Likelihood(similarity >= _DOUBTFUL or is_reworded or _is_cut_short(first, second))


def _is_cut_short(title: str, whole: str) -> bool:
    """Whether `whole` adds a subtitle with no punctuation, as in E.T. the Extra-Terrestrial."""
    words, start = whole.split(), title.split()
    return any(words[: len(start) + 1] == [*start, link] for link in ("the", "with", "and", "or"))


def _words(spelling: str) -> list[str]:
    """Drop the filler words. Beside one other word they matter: Rocks is not On the Rocks."""
    words = spelling.split()
    if len(telling := [word for word in words if word not in FILLER]) > 1:
        return telling
    return [word for word in words if word not in ("the", "a", "an")] or words


def _similar_pairs(catalogue: TitleIndex, rows: Sequence[Record]) -> Iterator[tuple[Record, int]]:
    from rapidfuzz import fuzz, process

    keys = catalogue.keys.remove(role="part")
    spellings, items = keys["key"].to_numpy(), keys["row"].to_numpy()
    years = catalogue.rows["year"].cast(pl.Float64).to_numpy()[items]
    has_id = catalogue.facts["imdb"].is_not_null().to_numpy()[items]
    blocks: dict[tuple[int | None, bool], list[Record]] = defaultdict(list)
    for row in rows:
        blocks[row.year, "imdb" in row.facts].append(row)
    budget, by_spelling = MOST_COMPARISONS, keys["key"].arg_sort().to_numpy()
    for (year, is_identified), asked in blocks.items():
        is_far = abs(years - (np.nan if year is None else year)) > 1
        block = by_spelling[~(is_far | (has_id & is_identified))[by_spelling]]  # ids would differ
        if not len(block):
            continue
        choices, numbers = spellings[block].tolist(), items[block]
        asked = asked[: budget // len(choices)]
        budget -= len(asked) * len(choices)
        step = max(_CELLS // len(choices), 1)
        for start in range(0, len(asked), step):
            some = asked[start : start + step]
            queries = [row.keys[0] for row in some]
            scores = process.cdist(
                queries, choices, scorer=fuzz.ratio, score_cutoff=_LISTED, dtype=np.uint8
            )
            for row, own in zip(some, scores, strict=True):
                longer = own[_starting_with(row.keys[0], choices)]
                longer[longer == 0] = _LISTED
                hits = np.flatnonzero(own)
                best = numbers[hits[np.argsort(~own[hits], kind="stable")[: 3 * _NEAREST]]]
                yield from ((row, item) for item in list(dict.fromkeys(best.tolist()))[:_NEAREST])


def _starting_with(key: str, ordered: list[str]) -> slice:
    return slice(bisect_left(ordered, key), bisect_left(ordered, key + chr(sys.maxunicode)))
