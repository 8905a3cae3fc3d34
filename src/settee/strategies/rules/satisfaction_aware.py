"""Rules that follow each member's satisfaction, and look after whoever has least."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from settee.strategies.base import STRATEGIES, PickContext, Slate, Traits, threshold_on
from settee.strategies.history import MoodTracker
from settee.strategies.panel import ITEMS, Panel
from settee.strategies.ranking import (
    additive_mask,
    any_voice,
    at_least,
    is_max,
    near_top_k,
    weighted_sum,
)
from settee.strategies.rules.share_weighting import Standing, repaying, say
from settee.strategies.selection import ItemByItem, OneShot, PartialSlate, Step
from settee.strategies.wording import format_number
from settee.support.arrays import Bools, Floats
from settee.support.errors import SetteeError, check_choice, quoted

_GRUMPIEST = Traits(
    "satisfaction", "Masthoff & Gatt 2006; reconstructed", weighted=True, remembers=True
)


@dataclass(frozen=True)
class _MoodRule(ItemByItem):
    base: str = "multiplicative"

    def __post_init__(self) -> None:
        self._base()

    def reason(self, case: PickContext) -> str:
        if not case.focus.any():
            return f"Nobody is behind so far. {self._base().aim}"
        return f"{case.who(case.focus)} {self._plight(case)} so far, {self._remedy(case)}"

    def objection(self, case: PickContext) -> str | None:
        return self._base().objection(case)

    def eligible(self, panel: Panel) -> Bools:
        return panel.among_allowed(self._base().merit(panel)) > -np.inf

    def _plight(self, case: PickContext) -> str:
        return f"{'is' if case.focus.sum() == 1 else 'are'} least satisfied"

    @abstractmethod
    def _remedy(self, case: PickContext) -> str: ...

    def _base(self) -> OneShot:
        base = STRATEGIES.parse(self.base)
        if not isinstance(base, OneShot):
            raise SetteeError(
                f"The base rule must score each item by itself, as average does; "
                f"{quoted(self.base)} chooses item by item."
            )
        return base


@dataclass(frozen=True)
class _Supporting(_MoodRule):
    """The base rule chooses among what the grumpiest members put forward."""

    traits = _GRUMPIEST

    def steps(self, panel: Panel, evening: PartialSlate) -> Iterator[Step]:
        merit = panel.among_allowed(self._base().merit(panel))
        passes = additive_mask(merit > -np.inf)[:, None]
        liked = self._liked(panel)
        hopefuls = any_voice(near_top_k(panel.scores + passes, evening.k))
        if liked is not None:
            hopefuls |= any_voice(near_top_k(merit[:, None] + liked, evening.k))
        evening.narrow((hopefuls | near_top_k(merit, evening.k)) & (merit > -np.inf))
        merit, scores = evening.view(merit), evening.view(panel.scores)
        liked = None if liked is None else evening.view(liked)
        for _, grumpiest in _by_mood(panel, evening):
            offers = is_max(evening.still_open(scores))
            if liked is not None:
                good = evening.still_open(liked) == 0
                offers = np.where(good.any(axis=ITEMS, keepdims=True), good, offers)
            offered = any_voice(offers & grumpiest[:, :, None])
            offered |= ~grumpiest.any(axis=1, keepdims=True)
            yield Step(
                merit + additive_mask(offered), grumpiest, evening.by_mean(not panel.on_scale)
            )

    def select(self, panel: Panel, k: int) -> Slate:
        slate = super().select(panel, k)
        if not (slate.items >= 0).any():
            return slate
        scores = self._base().scores(panel, slate.items, slate.scores)
        return replace(slate, scores=np.where(slate.items >= 0, scores, np.nan))

    def notes(self, panel: Panel) -> Sequence[str]:
        return self._base().notes(panel)

    def _liked(self, panel: Panel) -> Floats | None:
        """Groups x voices x items: 0 for whatever a voice would accept, short of their best."""
        return None


@STRATEGIES.register("strongly-support-grumpiest")
@dataclass(frozen=True)
class StronglySupportGrumpiest(_Supporting):
    """Of the least satisfied member's best items, the one that the `base` rule prefers."""

    aim = "It is a favourite of whoever was least satisfied so far"

    def _remedy(self, case: PickContext) -> str:
        return "and nothing left appeals to them more"


@STRATEGIES.register("weakly-support-grumpiest")
@dataclass(frozen=True)
class WeaklySupportGrumpiest(_Supporting):
    """Of the items that the least satisfied member rates at `threshold` (75% up the scale) or more,
    the one that the `base` rule prefers. If there is none, as the strong form."""

    threshold: float | None = None

    aim = "It is best for the group among what suits whoever was least satisfied so far"

    def _liked(self, panel: Panel) -> Floats:
        return additive_mask(at_least(panel.ratings, self._bar(panel)))

    def _remedy(self, case: PickContext) -> str:
        bar = self._bar(case.panel)
        if at_least(case.ratings, bar)[case.focus].any():
            return f"and it is the group's best of what they rate {format_number(bar)} or more"
        return "and nothing left appeals to them more"

    def _bar(self, panel: Panel) -> float:
        return threshold_on(panel.scale, self.threshold, 0.75)


@STRATEGIES.register("satisfaction-weighted")
@dataclass(frozen=True)
class SatisfactionWeighted(_MoodRule):
    """A mean in which the least satisfied member counts twice as much as the most satisfied. With
    `by=share`, say grows with how far a member's share of the best that they could have had trails
    the others'. While all are level, the `base` rule picks."""

    by: Literal["mood", "share"] = "mood"

    traits = replace(_GRUMPIEST, source="ours", cost="kn")
    aim = "It appeals most when those least satisfied so far count for more"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("measure of satisfaction", self.by, ("mood", "share"))

    def steps(self, panel: Panel, evening: PartialSlate) -> Iterator[Step]:
        base = self._base().merit(panel)
        evening.closed += additive_mask(base > -np.inf)
        for step in (_cheering if self.by == "mood" else repaying)(panel, evening):
            assert step.focus is not None
            uneven = step.focus.any(axis=1, keepdims=True)
            yield step._replace(
                merit=step.merit if uneven.all() else np.where(uneven, step.merit, base)
            )

    def _plight(self, case: PickContext) -> str:
        if self.by == "mood":
            return super()._plight(case)
        return f"{'has' if case.focus.sum() == 1 else 'have'} had least of what they wanted"

    def _remedy(self, case: PickContext) -> str:
        return "so their view counts for more"


def _cheering(panel: Panel, evening: PartialSlate) -> Iterator[Step]:
    for standing in _by_mood(panel, evening):
        mean = weighted_sum(say(panel, standing.favour(2)), panel.scores)
        yield Step(mean, standing.last, evening.by_mean(not panel.on_scale), mean)


def _by_mood(panel: Panel, evening: PartialSlate) -> Iterator[Standing]:
    """Before each pick, in a unit that does not depend on the scale."""
    moods = MoodTracker(panel)
    while True:
        yield Standing.of(panel, moods.now / panel.scale.span**2)
        moods.follow(evening.latest)
