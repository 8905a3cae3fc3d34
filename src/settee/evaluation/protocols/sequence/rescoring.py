"""Bring a panel's scores up to date after an evening, as a new call of `recommend` would."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from settee.data import Profiles
from settee.recommend import Block
from settee.recommend.adjustments import Adjustments, trust_levels
from settee.recommend.approaches import Predictions
from settee.strategies import Panel
from settee.strategies.history import past_picks
from settee.strategies.ranking import clear_columns
from settee.support.arrays import Floats
from settee.support.lazy import lazy

Rescore = Callable[[Panel], Panel]


def follow_picks(block: Block) -> Rescore:
    """The profiles stay as they are, but equal say and sequels take the picks into account."""
    first = _predictions(block)
    if first.adjustments is None:
        return lambda panel: panel
    raw = replace(first, items=first.adjustments.items, adjustments=None).scores
    same = first.scorers, first.groups, first.voices, first.items, first.one_voice

    def rescore(panel: Panel) -> Panel:
        return replace(panel, opinions=_Readjusted(*same, _readjust(block, panel), first, raw))

    return rescore


def tell_ratings(block: Block, truth: Floats, has_thin_records: bool) -> Rescore:
    """The members' true ratings of the picks also join their profiles, group by group."""
    known = block.groups.members.take(block.groups.member_rows.ravel())
    rows = np.arange(len(known)).reshape(block.groups.member_rows.shape)

    def rescore(panel: Panel) -> Panel:
        picks = past_picks(panel)
        group, slot = np.nonzero(picks >= 0)
        column = picks[group, slot]
        profiles = Profiles.of(
            np.append(known.rows, rows[group]),
            np.append(known.items, block.items[column].repeat(block.groups.size)),
            np.append(known.ratings, truth[group, :, column]),
            (len(known), known.width),
        )
        members = replace(profiles, people=known.people)
        groups = replace(block.groups, members=members, member_rows=rows)
        if (adjustments := _readjust(block, panel)) is not None:
            trust = trust_levels(members.lengths[rows], has_thin_records)
            adjustments = replace(adjustments, trust=trust)
        told = replace(_predictions(block), groups=groups, voices=groups, adjustments=adjustments)
        return replace(panel, opinions=told)

    return rescore


@dataclass(frozen=True, eq=False)
class _Readjusted(Predictions):
    """The first evening's predictions under other adjustments, with no new call to the model."""

    first: Predictions
    raw: Floats  # the scores before any adjustment

    @lazy
    def scores(self) -> Floats:
        assert self.adjustments is not None
        return self.adjustments.apply(self.raw.copy())[:, :, self.adjustments.find(self.items)]

    @lazy
    def ratings(self) -> Floats:
        return self.first.ratings


def _predictions(block: Block) -> Predictions:
    assert isinstance(block.panel.opinions, Predictions)
    return block.panel.opinions


def _readjust(block: Block, panel: Panel) -> Adjustments | None:
    """The first evening's adjustments, with the picks no longer on offer and their sequels free."""
    first, picks = _predictions(block).adjustments, past_picks(panel)
    if first is None:
        return None
    shown = np.where(picks >= 0, np.asarray(first.find(block.items))[picks], -1)
    if (sequels := first.sequels) is not None:
        unshown = clear_columns(np.ones_like(first.offered), shown)
        sequels = replace(sequels, waiting=sequels.waiting & unshown[:, sequels.earlier])
    return replace(first, offered=clear_columns(first.offered, shown), sequels=sequels)
