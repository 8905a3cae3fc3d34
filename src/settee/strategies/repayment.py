"""How past satisfaction becomes tonight's say (ours), in rooms and in the default with a past."""

import numpy as np

from settee.support.arrays import Floats, Ints

# Chosen on other groups than docs/satisfaction.md reports.
_URGENCY = 10
_LEAST_SAY = 0.01  # kept by even the best-off, so that near ties go their way


def find_leads(satisfaction: Floats) -> Floats:
    """How much more each member has had than the worst-off, from members x evenings of 0 to 1.

    NaN, for someone absent, counts as the others' mean: it earns no debt and pays none.

    >>> find_leads(np.array([[1, 0.5], [0.5, 0], [np.nan, 0.5]])).tolist()
    [1.0, 0.0, 0.75]
    """
    absent = np.isnan(satisfaction)
    usual = np.nansum(satisfaction, -2, keepdims=True) / (~absent).sum(-2, keepdims=True).clip(1)
    totals = np.where(absent, usual, satisfaction).sum(axis=-1)
    leads: Floats = totals - totals.min(axis=-1, keepdims=True)
    return leads


def find_urgency(picks: Ints | int) -> Floats:
    """How strongly a lead counts after this many picks.

    Leads that are only luck grow as the square root of the picks, so urgency falls in step.
    """
    urgency: Floats = _URGENCY / np.sqrt(np.maximum(picks, 1))
    return urgency


def say_for_leads(leads: Floats, urgency: Floats | float) -> Floats:
    """Each member's relative weight: about 1 for the worst-off, and less the larger the lead."""
    say: Floats = _LEAST_SAY + np.exp(-urgency * leads)
    return say
