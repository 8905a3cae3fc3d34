"""How past satisfaction becomes tonight's say (ours), in rooms and in the default with a past."""

import numpy as np

from settee.support.arrays import Floats

# Chosen on other groups than docs/satisfaction.md reports.
_URGENCY = 2.5
_LEAST_SAY = 0.01  # kept by even the best-off, so that near ties go their way


def find_leads(satisfaction: Floats) -> Floats:
    """How much more each member has had than the worst-off, from members x evenings of 0 to 1.

    NaN, for someone absent, counts as the others' mean: it earns no debt and pays none.

    >>> find_leads(np.array([[1, 0.5], [0.5, 0], [np.nan, 0.5]])).tolist()
    [1.0, 0.0, 0.75]
    """
    totals = fill_absences(satisfaction).sum(axis=-1)
    leads: Floats = totals - totals.min(axis=-1, keepdims=True)
    return leads


def say_for_leads(leads: Floats, urgency: float = _URGENCY) -> Floats:
    """Each member's relative weight: about 1 for the worst-off, and less the larger the lead."""
    say: Floats = _LEAST_SAY + np.exp(-urgency * leads)
    return say


def say_after(satisfaction: Floats) -> Floats:
    """Each member's share of tonight's say, from members x evenings of satisfaction.

    >>> say_after(np.array([[0.9], [0.4]])).round(2).tolist()
    [0.23, 0.77]
    """
    say = say_for_leads(find_leads(satisfaction))
    shares: Floats = say / say.sum(axis=-1, keepdims=True)
    return shares


def fill_absences(satisfaction: Floats) -> Floats:
    """Replace each NaN with that evening's mean, or with 0 if it has none."""
    absent = np.isnan(satisfaction)
    present = (~absent).sum(axis=-2, keepdims=True).clip(min=1)
    return np.where(absent, np.nansum(satisfaction, -2, keepdims=True) / present, satisfaction)
