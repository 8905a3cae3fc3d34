"""Hides whole items in the training folds, so that the weights for unrated items are learned."""

from dataclasses import replace

import numpy as np

from settee.data import Events
from settee.models.content.fields import find_detailed
from settee.models.default.folds import TrainingFold

_HIDDEN_SHARE = 0.15


def hide_items(fold: TrainingFold, rng: np.random.Generator) -> TrainingFold:
    """Drop from the past every row of some items that have details. They can still be chosen."""
    past, detailed = fold.past, find_detailed(fold.past.catalogue)
    if not detailed.any():
        return fold
    is_hidden = detailed & (rng.random(len(detailed)) < _HIDDEN_SHARE)

    def others(events: Events) -> Events:
        return events.take(~is_hidden[events.item])

    past = replace(past, ratings=others(past.ratings), occasions=others(past.occasions))
    # An item with neither rows nor details is in the catalogue only because it was chosen.
    # Learning from that choice would teach that the less is known of an item, the better.
    is_known = detailed | (np.bincount(past.ratings.item, minlength=len(detailed)) > 0)
    return replace(fold, past=past, chosen=fold.chosen.take(is_known[fold.chosen.item]))
