"""Fits a model and answers requests: options, groups and candidates in, picks out."""

from settee.recommend.decision import decide, from_table
from settee.recommend.fitting import fit, load
from settee.recommend.options import RecommendOptions
from settee.recommend.recommender import Recommender
from settee.recommend.request import Block

__all__ = ["Block", "RecommendOptions", "Recommender", "decide", "fit", "from_table", "load"]
