"""Fit a model, and ask it for picks."""

from settee.recommender.blocks import Block, Options
from settee.recommender.fitting import fit, load
from settee.recommender.recommender import Recommender

__all__ = ["Block", "Options", "Recommender", "fit", "load"]
