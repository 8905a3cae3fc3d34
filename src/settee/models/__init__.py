"""Single-user recommendation models, which score the items for each member of a group."""

from settee.models.als import ALS
from settee.models.base import MODELS, Model, Scorer
from settee.models.biased_mf import BiasedMF
from settee.models.default.auto import Auto
from settee.models.default.features import FEATURES
from settee.models.ease import EASE
from settee.models.external import fit_scorer
from settee.models.fallback import fallback_ratings
from settee.models.group_gf import GroupGF
from settee.models.group_models import AskedGroups
from settee.models.habit import Habit
from settee.models.item_knn import ItemKNN
from settee.models.popular import Popular
from settee.models.similarity import ALIKE, ItemSimilarity
from settee.models.table import ScoreTable
from settee.models.trending import Trending
from settee.models.user_knn import UserKNN
from settee.support.stored import stored

__all__ = [
    "ALIKE",
    "ALS",
    "EASE",
    "FEATURES",
    "MODELS",
    "AskedGroups",
    "Auto",
    "BiasedMF",
    "GroupGF",
    "Habit",
    "ItemKNN",
    "ItemSimilarity",
    "Model",
    "Popular",
    "ScoreTable",
    "Scorer",
    "Trending",
    "UserKNN",
    "fallback_ratings",
    "fit_scorer",
    "stored",
]
