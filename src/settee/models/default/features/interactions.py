"""The binary matrices of who has seen what, which several features are fitted to."""

import numpy as np

from settee.data import Dataset, Profiles
from settee.models.default.features.base import FitContext
from settee.support.arrays import Sparse


def interactions(data: Dataset, context: FitContext) -> Sparse:
    """A row for each person and then, for the ranker, a row for each group."""
    if not (context.for_groups and len(data.groups)):
        return data.profiles.matrix()
    return Profiles.stack([data.profiles, context.cached(group_choices, data)]).matrix()


def group_choices(data: Dataset, context: FitContext) -> Profiles:
    """A row for each group, holding the items in its history."""
    return data.histories(np.arange(len(data.groups)))[0]
