"""Picks for any number of groups, as Parquet parts, in bounded memory. A stopped run resumes."""

from settee.batch.output import FINISHED, Summary
from settee.batch.runner import run, run_households

__all__ = ["FINISHED", "Summary", "run", "run_households"]
