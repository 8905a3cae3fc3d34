"""How alike the members' tastes are: Pearson's correlation of their ratings."""

from itertools import combinations

import numpy as np

from settee.results.context import ExplanationContext
from settee.strategies.wording import format_member
from settee.support.arrays import Floats
from settee.support.correlation import correlate

_FEWEST = 3  # shared items; any two lie on a line
_WORDS = ((0.6, "very alike"), (0.3, "alike"), (-0.1, "mixed"), (-np.inf, "opposed"))


def by_pair(context: ExplanationContext) -> dict[tuple[str, str], float]:
    pairs = _correlations(context)[0][np.triu_indices(len(context.members), 1)]
    return dict(zip(combinations(context.members, 2), pairs.tolist(), strict=True))


def in_words(context: ExplanationContext) -> str:
    names = [format_member(member) for member in context.members]
    if len(names) == 1:
        return "A group of one always agrees."
    correlations, shared = _correlations(context)
    first, second = np.nonzero(np.triu(shared >= _FEWEST, 1))
    if not len(first):
        return "The members have rated too few items in common to compare their tastes."
    pairs = correlations[first, second]
    verdict = "Tastes are " + next(word for floor, word in _WORDS if pairs.mean() >= floor)
    if context.private:
        return f"{verdict}."
    verdict += f" (correlation {pairs.mean():z.2f})."
    if not np.ptp(pairs):
        return verdict
    most, least = (
        f"{names[first[pair]]} and {names[second[pair]]} ({pairs[pair]:z.2f})"
        for pair in (pairs.argmax(), pairs.argmin())
    )
    return f"{verdict} Closest: {most}. Furthest apart: {least}."


def _correlations(context: ExplanationContext) -> tuple[Floats, Floats]:
    """Members x members: the correlations of known ratings, and the numbers of co-rated items.

    Predictions are not used: they share each item's mean, and so make everyone look alike.
    """
    ratings = context.own_ratings()
    has = (~np.isnan(ratings)).astype(float)
    means = np.nansum(ratings, axis=1, dtype=float) / np.maximum(has.sum(axis=1), 1)
    deviations = np.nan_to_num(ratings - means[:, None]) / context.panel.scale.span
    return correlate((has, deviations), (has, deviations), lambda a, b: a @ b.T)
