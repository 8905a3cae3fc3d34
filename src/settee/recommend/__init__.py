"""Fit a model, and ask it for picks."""

from settee.recommend.fitting import fit, load
from settee.recommend.recommender import Recommender
from settee.recommend.request import Block, Options

__all__ = ["Block", "Options", "Recommender", "fit", "load"]
