"""Why each pick was made, and why another item was not, from what the strategy computed."""

import re
from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from settee.results.context import ExplanationContext
from settee.strategies import (
    STRATEGIES,
    BaseStrategy,
    Learned,
    OneShot,
    PickContext,
    Slate,
    Strategy,
)
from settee.strategies.ranking import above, additive_mask, is_max
from settee.strategies.wording import format_member, format_number
from settee.support.arrays import Bools, Floats, Ints
from settee.support.errors import UnknownNameError
from settee.support.lazy import lazy

_CLOSE = 10  # an item this near the top of a member's own list is no sacrifice
_SEARCHED = 200  # places in which to look for an item that missed the list


@dataclass(frozen=True, eq=False)
class Reasons:
    context: ExplanationContext
    strategy: Strategy
    slate: Slate
    columns: Ints
    _said: dict[int, str] = field(default_factory=dict)

    def why(self, place: int) -> str:
        if place not in self._said:
            self._said[place] = _sentences(self._parts(place))
        return self._said[place]

    def giving_way(self, place: int) -> list[str]:
        if self.context.private:
            return []
        return list(compress(self.context.members, self._sides(place)[1]))

    def why_not(self, item: object) -> str:
        context = self.context
        try:
            column = context.column(item)
        except UnknownNameError:
            return self._excluded(str(item))
        title = context.titles[column]
        if column in self.columns:
            return f"{title} is on the list, at number {self.columns.tolist().index(column) + 1}."
        if not context.panel.allowed[0, column]:
            return self._excluded(context.items[column])
        if context.private:
            return f"{title} is a candidate, but {STRATEGIES.name(self.strategy)} passes it over."
        case = PickContext(context.panel, column, np.nan, np.zeros(context.panel.voices, bool))
        if isinstance(self.strategy, BaseStrategy) and (objection := self.strategy.objection(case)):
            return f"{title} is ruled out. {objection}."
        return _sentences([f"{title} {self._standing(column)}", self._against_last(case)])

    def _parts(self, place: int) -> list[str | None]:
        rule, column = self.strategy, int(self.columns[place])
        aim = rule.aim if isinstance(rule, BaseStrategy) else BaseStrategy.aim
        if self.context.private:
            return [aim]
        panel, focus = self.context.panel, self.slate.focus
        if focus is not None and place >= focus.shape[1]:
            return ["This far down a list, the average decides"]
        served = np.zeros(panel.voices, bool) if focus is None else focus[0, place]
        case = PickContext(panel, column, float(self.slate.scores[0, place]), served)
        account = rule.reason(case) if isinstance(rule, BaseStrategy) and not panel.merged else None
        if (
            account and panel.influence is not None and not served.any()
        ):  # the table shows their own ratings
            account += ", once members have swayed each other"
        if panel.merged:
            aim = "Taken as one viewer, the group likes it best of what is left"
        stakes = self._stakes(case, place) if panel.members > 1 else None
        said_before = place > 0 and stakes is not None
        return [account or (None if said_before else aim), stakes, self._resemblance(column)]

    def _stakes(self, case: PickContext, place: int) -> str | None:
        """Who gains, and who gives way."""
        gaining, giving, ahead = self._sides(place)
        if not self._heard_members:
            ratings = self.context.ratings([case.column])[:, 0]
            ratings = ratings.round(1 if case.panel.scale.span > 1 else 2)  # as the table has them
            most, least = format_number(ratings.max()), format_number(ratings.min())
            if most == least:
                is_news = ratings.max() > case.panel.scale.low  # most shares of a series round to 0
                return f"Everyone should rate it about {most}" if is_news else None
            keenest = f"{case.who(gaining)} should like it most ({most})"
            return f"{keenest}, and {case.who(giving)} least ({least})"
        if gaining.all():
            return "All give way equally" if ahead.any() else "Nothing left suits anyone better"
        gain = "It is the best left for {}" if place else "It is a first choice for {}"
        gain = ("It suits {} best" if ahead.all() else gain).format(case.who(gaining))
        if giving.sum() == 1:
            return f"{gain}; {case.who(giving)} {self._sacrifice(case, place, giving, ahead)}"
        return f"{gain}; {case.who(giving)} give way" if giving.any() else gain

    def _sides(self, place: int) -> tuple[Bools, Bools, Ints]:
        """Who gives up least for this pick, who most, and how many items each would rather have.

        Whoever rates it highest is not said to give way, however much they like something else.
        Where scores are not ratings, nor is anyone who is shown the group's mean rating or more.
        """
        column = int(self.columns[place])
        ratings = self.context.ratings([column])[:, 0]
        if not self._heard_members:
            return is_max(ratings), is_max(-ratings) & ~is_max(ratings), np.zeros(len(ratings), int)
        left, own = self._left(place), self._views[:, column]
        ahead = above(left, own[:, None]).sum(axis=1)
        if self.context.panel.on_scale:
            loss = np.where(ahead > 0, left.max(axis=1) - own, 0)
            losing = ~is_max(ratings)
        else:
            loss = ahead.astype(float)
            far = ahead >= min(_CLOSE, np.isfinite(left[0]).sum() / 2)
            losing = far & above(-ratings, -ratings.mean())
        gaining = is_max(-loss)
        losing &= ~gaining
        return gaining, is_max(loss + additive_mask(losing)) & losing, ahead

    def _sacrifice(self, case: PickContext, place: int, giving: Bools, ahead: Ints) -> str:
        member = int(giving.argmax())
        if not case.on_scale:
            return f"gives way, and would sooner choose {ahead[member]:,} of the rest"
        rather = int(self._left(place)[member].argmax())
        own, best = (case.shown(self._views[member, column]) for column in (case.column, rather))
        title = self.context.titles[rather]
        return "gives way" if own == best else f"gives way ({own}, against {best} for {title})"

    def _left(self, place: int) -> Floats:
        """Members x items: their views of what could still be picked."""
        left = self._candidates.copy()
        left[:, self.columns[:place]] = -np.inf
        return left

    def _resemblance(self, column: int) -> str | None:
        found = self.context.resembles(column) if self.context.resembles else None
        return found and f"It resembles {found[1]}, a favourite of {format_member(found[0])}"

    def _excluded(self, item: str) -> str:
        title, why = self.context.why_excluded(item)
        return f"{title} is not a candidate{why and ': '}{why}."

    def _standing(self, column: int) -> str:
        rule, panel = self.strategy, self.context.panel
        name = STRATEGIES.name(rule)
        if not (isinstance(rule, BaseStrategy) and rule.traits.prefix and len(self.columns)):
            return f"is a candidate, but {name} makes a better list without it"
        candidates = int(panel.allowed.sum())
        depth = min(candidates, len(self.columns) + _SEARCHED)
        longer = rule.select(panel, depth)
        places = np.flatnonzero(longer.items[0] == column)
        if not len(places):
            return f"is not among the first {depth:,} of {candidates:,} by {name}"
        standing = f"would be number {places[0] + 1:,} of {candidates:,} by {name}"
        if not isinstance(rule, OneShot):
            return standing
        own, cut = map(format_number, longer.scores[0, [places[0], len(self.columns) - 1]])
        return f"{standing}: it scores {own}, and the last pick {'the same' if own == cut else cut}"

    def _against_last(self, case: PickContext) -> str:
        if not len(self.columns):
            return ""
        pair = [int(self.columns[-1]), case.column]
        last, own = (self._views[:, pair] if self._heard_members else self.context.ratings(pair)).T
        against, keen = case.who(above(last, own)), case.who(above(own, last))
        title = self.context.titles[pair[0]]
        if not against:
            return f"{keen} would rather have it than {title}" if keen else ""
        others = f"; {keen} would not" if keen else ""
        return f"{against} would rather have {title}{others}"

    @property
    def _heard_members(self) -> bool:
        """Whether the strategy saw each member's scores."""
        return not (self.context.panel.merged or isinstance(self.strategy, Learned))

    @lazy
    def _views(self) -> Floats:
        return self.context.panel.opinions.scores[0, : self.context.panel.members]

    @lazy
    def _candidates(self) -> Floats:
        return self._views + additive_mask(self.context.panel.allowed)


def _sentences(parts: list[str | None]) -> str:
    """A name keeps its own case at the start of a sentence; our words for people do not."""
    ours = r"^(member \d|the group's)"
    return " ".join(re.sub(ours, lambda m: m[0].capitalize(), part) + "." for part in parts if part)
