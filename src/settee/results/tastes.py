"""How alike the members' tastes are: Pearson's correlation of their ratings."""

from itertools import combinations

import numpy as np

from settee.results.setting import Setting
from settee.support.arrays import Floats

_WORDS = ((0.6, "very alike"), (0.3, "alike"), (-0.1, "mixed"), (-np.inf, "opposed"))


def by_pair(setting: Setting) -> dict[tuple[str, str], float]:
    pairs = _correlations(setting)[np.triu_indices(len(setting.members), 1)]
    return dict(zip(combinations(setting.members, 2), pairs.tolist(), strict=True))


def in_words(setting: Setting) -> str:
    names = setting.members
    if len(names) == 1:
        return "A group of one always agrees."
    first, second = np.triu_indices(len(names), 1)
    pairs = _correlations(setting)[first, second]
    verdict = "Tastes are " + next(word for floor, word in _WORDS if pairs.mean() >= floor)
    if setting.private:
        return f"{verdict}."
    verdict += f" (correlation {pairs.mean():.2f})."
    if not np.ptp(pairs):
        return verdict
    most, least = (
        f"{names[first[pair]]} and {names[second[pair]]} ({pairs[pair]:.2f})"
        for pair in (pairs.argmax(), pairs.argmin())
    )
    return f"{verdict} Closest: {most}. Furthest apart: {least}."


def _correlations(setting: Setting) -> Floats:
    """Over the items considered; 0 for someone who rates them all alike."""
    panel = setting.panel
    ratings = panel.opinions.member_ratings[0, : panel.members][:, panel.considered[0]]
    ratings = panel.scale.clip(ratings).astype(float)
    ratings -= ratings.sum(axis=1, keepdims=True) / max(ratings.shape[1], 1)
    lengths = np.linalg.norm(ratings, axis=1, keepdims=True)
    ratings /= np.where(lengths > 1e-9 * panel.scale.span, lengths, np.inf)
    correlations: Floats = (ratings @ ratings.T).clip(-1, 1)
    return correlations
