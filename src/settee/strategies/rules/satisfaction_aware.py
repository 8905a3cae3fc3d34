"""Strategies that track each member's satisfaction and favour the least satisfied."""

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
from settee.strategies.rules.share_weighting import Deficits, share_weighted_steps, voice_weights
from settee.strategies.selection import ItemByItem, OneShot, PartialSlate, Step
from settee.strategies.wording import format_number
from settee.support.arrays import Bools, Floats
from settee.support.errors import SetteeError, check_choice, quoted

_GRUMPIEST = Traits(
    "satisfaction", "Masthoff & Gatt 2006; reconstructed", weighted=True, remembers=True
)


@dataclass(frozen=True)
class _SatisfactionAware(ItemByItem):
    base: str = "multiplicative"

    def __post_init__(self) -> None:
        self._base()

    def reason(self, case: PickContext) -> str:
        if not case.focus.any():
            return f"Nobody is behind so far. {self._base().aim}"
        return f"{case.who(case.focus)} {self._why(case)} so far, {self._how(case)}"

    @property
    def reads_ratings(self) -> bool:  # type: ignore[override]
        return self._base().reads_ratings

    def objection(self, case: PickContext) -> str | None:
        return self._base().objection(case)

    def eligible(self, panel: Panel) -> Bools:
        return panel.among_allowed(self._base().merit(panel)) > -np.inf

    def _why(self, case: PickContext) -> str:
        return f"{'is' if case.focus.sum() == 1 else 'are'} least satisfied"

    @abstractmethod
    def _how(self, case: PickContext) -> str: ...

    def _base(self) -> OneShot:
        base = STRATEGIES.parse(self.base)
        if not isinstance(base, OneShot):
            raise SetteeError(
                f"The base rule must score each item by itself, as average does; "
                f"{quoted(self.base)} chooses item by item."
            )
        return base


@dataclass(frozen=True)
class _SupportGrumpiest(_SatisfactionAware):
    """The base strategy chooses among the items that the least satisfied members accept."""

    traits = _GRUMPIEST

    def steps(self, panel: Panel, partial: PartialSlate) -> Iterator[Step]:
        merit = panel.among_allowed(self._base().merit(panel))
        passes = additive_mask(merit > -np.inf)[:, None]
        liked = self._liked(panel)
        shortlist = any_voice(near_top_k(panel.scores + passes, partial.k))
        if liked is not None:
            shortlist |= any_voice(near_top_k(merit[:, None] + liked, partial.k))
        partial.narrow((shortlist | near_top_k(merit, partial.k)) & (merit > -np.inf))
        merit, scores = partial.view(merit), partial.view(panel.scores)
        liked = None if liked is None else partial.view(liked)
        for _, grumpiest in _mood_deficits(panel, partial):
            offers = is_max(partial.mask_closed(scores))
            if liked is not None:
                good = partial.mask_closed(liked) == 0
                offers = np.where(good.any(axis=ITEMS, keepdims=True), good, offers)
            offered = any_voice(offers & grumpiest[:, :, None])
            offered |= ~grumpiest.any(axis=1, keepdims=True)
            tiebreak = partial.mean_tiebreak(not panel.on_scale)
            yield Step(merit + additive_mask(offered), grumpiest, tiebreak)

    def select(self, panel: Panel, k: int) -> Slate:
        slate = super().select(panel, k)
        if not (slate.items >= 0).any():
            return slate
        scores = self._base().scores(panel, slate.items, slate.scores)
        return replace(slate, scores=np.where(slate.items >= 0, scores, np.nan))

    def notes(self, panel: Panel) -> Sequence[str]:
        return self._base().notes(panel)

    def _liked(self, panel: Panel) -> Floats | None:
        """Groups x voices x items: a mask of what each voice accepts, or None for only its best."""
        return None


@STRATEGIES.register("strongly-support-grumpiest")
@dataclass(frozen=True)
class StronglySupportGrumpiest(_SupportGrumpiest):
    """Of the least satisfied member's best items, the one that the `base` rule prefers."""

    aim = "It is a favourite of whoever was least satisfied so far"

    def _how(self, case: PickContext) -> str:
        return f"and nothing left is better for {_one_of_them(case)}"


@STRATEGIES.register("weakly-support-grumpiest")
@dataclass(frozen=True)
class WeaklySupportGrumpiest(_SupportGrumpiest):
    """Of the items that the least satisfied member rates at `threshold` (75% up the scale) or more,
    the one that the `base` rule prefers. If there is none, as the strong form."""

    threshold: float | None = None

    aim = "It is best for the group among what suits whoever was least satisfied so far"
    reads_ratings = True

    def _liked(self, panel: Panel) -> Floats:
        return additive_mask(at_least(panel.ratings, self._threshold(panel)))

    def _how(self, case: PickContext) -> str:
        floor = self._threshold(case.panel)
        if at_least(case.ratings, floor)[case.focus].any():
            rate = "they rate" if case.focus.sum() == 1 else "one of them rates"
            return f"and it is the group's best of what {rate} {format_number(floor)} or more"
        return f"and nothing left is better for {_one_of_them(case)}"

    def _threshold(self, panel: Panel) -> float:
        return threshold_on(panel.scale, self.threshold, 0.75)


@STRATEGIES.register("satisfaction-weighted")
@dataclass(frozen=True)
class SatisfactionWeighted(_SatisfactionAware):
    """A mean in which the least satisfied member counts twice as much as the most satisfied. With
    `by=share`, say grows with how far a member trails the others, by their own ratings of earlier
    picks where they gave any. While all are level, the `base` rule picks."""

    by: Literal["mood", "share"] = "mood"

    traits = replace(_GRUMPIEST, source="ours", cost="kn")
    aim = "It appeals most when those least satisfied so far count for more"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("measure of satisfaction", self.by, ("mood", "share"))

    def steps(self, panel: Panel, partial: PartialSlate) -> Iterator[Step]:
        base = self._base().merit(panel)
        partial.closed += additive_mask(base > -np.inf)
        weighted_steps = _mood_weighted_steps if self.by == "mood" else share_weighted_steps
        for step in weighted_steps(panel, partial):
            assert step.focus is not None
            uneven = step.focus.any(axis=1, keepdims=True)
            yield step._replace(
                merit=step.merit if uneven.all() else np.where(uneven, step.merit, base),
                say=None if step.say is None else np.where(uneven, step.say, np.nan),
            )

    def _why(self, case: PickContext) -> str:
        if self.by == "mood":
            return super()._why(case)
        return f"{'has' if case.focus.sum() == 1 else 'have'} had least of what they wanted"

    def _how(self, case: PickContext) -> str:
        assert case.say is not None
        weights = case.panel.weights[0]
        share, usual = (f"{say[case.focus].sum() / say.sum():.0%}" for say in (case.say, weights))
        if share == usual:
            return "but only just, so the say is much as usual"
        return f"so {share} of the say is theirs"


def _one_of_them(case: PickContext) -> str:
    return "them" if case.focus.sum() == 1 else "one of them"


def _mood_weighted_steps(panel: Panel, partial: PartialSlate) -> Iterator[Step]:
    for deficits in _mood_deficits(panel, partial):
        say = voice_weights(panel, deficits.favour(2))
        mean = weighted_sum(say, panel.scores)
        yield Step(mean, deficits.last, partial.mean_tiebreak(not panel.on_scale), mean, say)


def _mood_deficits(panel: Panel, partial: PartialSlate) -> Iterator[Deficits]:
    """Yield the deficits in mood before each pick, normalised by the scale."""
    moods = MoodTracker(panel)
    while True:
        yield Deficits.of(panel, moods.now / panel.scale.span**2)
        moods.follow(partial.latest)
