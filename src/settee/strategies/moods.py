"""Rules that follow each member's satisfaction, and look after whoever has least."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from settee.strategies.base import STRATEGIES, Case, Slate, Traits, figure, threshold_on
from settee.strategies.loops import Evening, ItemByItem, OneShot, Step
from settee.strategies.memory import Moods
from settee.strategies.panel import ITEMS, VOICES, Panel
from settee.strategies.ranking import at_least, barring, contenders, slack, tops, weigh
from settee.support.arrays import Bools, Floats
from settee.support.errors import SetteeError, quoted

_GRUMPIEST = Traits(
    "satisfaction", "Masthoff & Gatt 2006; reconstructed", weighted=True, remembers=True
)


@dataclass(frozen=True)
class _MoodRule(ItemByItem):
    base: str = "multiplicative"

    def __post_init__(self) -> None:
        self._base()

    def reason(self, case: Case) -> str:
        if not case.focus.any():
            return f"All are equally satisfied, so {self.base} chooses"
        verb = "is" if case.focus.sum() == 1 else "are"
        return f"{case.who(case.focus)} {verb} least satisfied so far, {self._remedy(case)}"

    def objection(self, case: Case) -> str | None:
        return self._base().objection(case)

    @abstractmethod
    def _remedy(self, case: Case) -> str: ...

    def _base(self) -> OneShot:
        base = STRATEGIES.parse(self.base)
        if not isinstance(base, OneShot):
            raise SetteeError(
                f"The base rule must score each item by itself, as average does; "
                f"{quoted(self.base)} chooses item by item."
            )
        return base

    def _moods(self, panel: Panel, evening: Evening) -> Iterator[tuple[Floats, Bools]]:
        """Before each pick, groups x voices: how far behind the happiest, and who is grumpiest.

        Both are zero for a voice with no mood, and wherever all are equally satisfied.
        """
        moods = Moods(panel)
        lag = np.zeros(panel.weights.shape)
        unit = np.asarray(panel.scale.span**2, panel.scores.dtype)
        while True:
            error = slack(unit + np.abs(moods.now).max(axis=1, keepdims=True).astype(unit.dtype))
            if not panel.merged:
                lag[:, : panel.members] = moods.now.max(axis=1, keepdims=True) - moods.now
            widest = lag.max(axis=1, keepdims=True)
            uneven = widest > error
            yield lag * uneven, (lag >= widest - error) & uneven
            moods.follow(evening.items[:, evening.made - 1, None])


@dataclass(frozen=True)
class _Supporting(_MoodRule):
    """The base rule chooses among what the grumpiest members put forward."""

    traits = _GRUMPIEST

    def steps(self, panel: Panel, evening: Evening) -> Iterator[Step]:
        merit = panel.among_allowed(self._base().merit(panel))
        passes = barring(merit > -np.inf)[:, None]
        liked = self._liked(panel)
        hopefuls = contenders(panel.scores + passes, evening.k).any(axis=VOICES)
        if liked is not None:
            hopefuls |= contenders(merit[:, None] + liked, evening.k).any(axis=VOICES)
        evening.narrow((hopefuls | contenders(merit, evening.k)) & (merit > -np.inf))
        merit, scores = evening.view(merit), evening.view(panel.scores)
        liked = None if liked is None else evening.view(liked)
        for _, grumpiest in self._moods(panel, evening):
            offers = tops(evening.still_open(scores))
            if liked is not None:
                good = evening.still_open(liked) == 0
                offers = np.where(good.any(axis=ITEMS, keepdims=True), good, offers)
            offered = (offers & grumpiest[:, :, None]).any(axis=VOICES)
            offered |= ~grumpiest.any(axis=1, keepdims=True)
            yield Step(merit + barring(offered), grumpiest, evening.by_mean(not panel.on_scale))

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

    def _remedy(self, case: Case) -> str:
        return "and nothing left would please them more"


@STRATEGIES.register("weakly-support-grumpiest")
@dataclass(frozen=True)
class WeaklySupportGrumpiest(_Supporting):
    """Of the items that the least satisfied member rates at `threshold` (75% up the scale) or more,
    the one that the `base` rule prefers. If there is none, as the strong form."""

    threshold: float | None = None

    aim = "It is best for the group among what suits whoever was least satisfied so far"

    def _liked(self, panel: Panel) -> Floats:
        return barring(at_least(panel.ratings, self._bar(panel)))

    def _remedy(self, case: Case) -> str:
        bar = self._bar(case.panel)
        if at_least(case.ratings, bar)[case.focus].any():
            return f"and it is the group's best of what they rate {figure(bar)} or more"
        return "and nothing left would please them more"

    def _bar(self, panel: Panel) -> float:
        return threshold_on(panel.scale, self.threshold, 0.75)


@STRATEGIES.register("satisfaction-weighted")
@dataclass(frozen=True)
class SatisfactionWeighted(_MoodRule):
    """A mean in which the least satisfied member counts twice as much as the most satisfied.
    While all are level, the `base` rule picks."""

    traits = replace(_GRUMPIEST, source="ours", cost="kn")
    aim = "It appeals most when those least satisfied so far count for more"

    def steps(self, panel: Panel, evening: Evening) -> Iterator[Step]:
        base = self._base().merit(panel)
        evening.closed += barring(base > -np.inf)
        for lag, grumpiest in self._moods(panel, evening):
            widest = lag.max(axis=1, keepdims=True)
            say = panel.weights * (1 + lag / np.where(widest > 0, widest, 1))
            mean = weigh(say / say.sum(axis=1, keepdims=True), panel.scores)
            merit = mean if widest.all() else np.where(widest > 0, mean, base)
            yield Step(merit, grumpiest, evening.by_mean(not panel.on_scale), mean)

    def _remedy(self, case: Case) -> str:
        return "so their view counts double"
