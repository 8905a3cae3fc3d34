"""Why each pick was made, and why another item was not, from what the strategy computed."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from settee.results.setting import Setting
from settee.strategies import STRATEGIES, Case, Learned, OneShot, Rule, Slate, Strategy
from settee.strategies.base import figure
from settee.strategies.ranking import above, barring, tops
from settee.support.arrays import Floats, Ints
from settee.support.errors import UnknownNameError

_SEARCHED = 200  # places in which to look for an item that missed the list


@dataclass(frozen=True, eq=False)
class Reasons:
    setting: Setting
    strategy: Strategy
    slate: Slate
    columns: Ints
    _said: dict[int, str] = field(default_factory=dict)

    def why(self, place: int) -> str:
        if place not in self._said:
            self._said[place] = " ".join(f"{part}." for part in self._parts(place) if part)
        return self._said[place]

    def giving_way(self, place: int) -> list[str]:
        if self.setting.private or (giving := tops(self._losses(place)[0])).all():
            return []
        return [self.setting.members[member] for member in np.flatnonzero(giving)]

    def why_not(self, item: object) -> str:
        setting = self.setting
        try:
            column = setting.column(item)
        except UnknownNameError:
            if setting.why_barred is None:
                raise
            return self._barred(str(item), str(item))
        title = setting.titles[column]
        if column in self.columns:
            return f"{title} is on the list, at number {self.columns.tolist().index(column) + 1}."
        if not setting.panel.allowed[0, column]:
            return self._barred(setting.items[column], title)
        if setting.private:
            return f"{title} is a candidate, but {STRATEGIES.name(self.strategy)} passes it over."
        case = Case(setting.panel, column, np.nan, np.zeros(setting.panel.voices, bool))
        if isinstance(self.strategy, Rule) and (objection := self.strategy.objection(case)):
            return f"{title} is ruled out. {objection}."
        return f"{title} {self._standing(column)}.{self._against_last(case)}"

    def _parts(self, place: int) -> list[str | None]:
        rule, column = self.strategy, int(self.columns[place])
        aim = rule.aim if isinstance(rule, Rule) else Rule.aim
        if self.setting.private:
            return [aim]
        panel, focus = self.setting.panel, self.slate.focus
        served = np.zeros(panel.voices, bool) if focus is None else focus[0, place]
        case = Case(panel, column, float(self.slate.scores[0, place]), served)
        account = rule.reason(case) if isinstance(rule, Rule) and not panel.merged else None
        if panel.merged:
            aim = "Taken as one viewer, the group likes it best of what is left"
        return [account or aim, self._stakes(case, place), self._resemblance(column)]

    def _stakes(self, case: Case, place: int) -> str | None:
        """Who gains, and who gives way."""
        if case.panel.members == 1:
            return None
        loss, ahead = self._losses(place)
        gaining, giving = tops(-loss), tops(loss)
        if not self._heard_members:
            verdict = f"{case.who(gaining)} should like it most, and {case.who(giving)} least"
            return None if giving.all() else verdict
        if giving.all():
            return "All give way equally" if ahead.any() else "Nobody likes anything left more"
        gain = "It is the best left for {}" if place else "It is a first choice for {}"
        gain = "It suits {} best" if ahead.all() else gain
        way = (
            self._sacrifice(case, place, int(giving.argmax()), ahead) if giving.sum() == 1 else None
        )
        return f"{gain.format(case.who(gaining))}; {case.who(giving)} {way or 'give way'}"

    def _losses(self, place: int) -> tuple[Floats, Ints]:
        """What each member gives up for this pick, and how many items they would rather have."""
        column = int(self.columns[place])
        if not self._heard_members:
            ratings = self.setting.ratings([column])[:, 0]
            return -ratings, np.zeros(len(ratings), int)
        left, own = self._left(place), self._views[:, column]
        ahead = above(left, own[:, None]).sum(axis=1)
        if not self.setting.panel.on_scale:
            return ahead.astype(float), ahead
        return np.where(ahead > 0, left.max(axis=1) - own, 0), ahead

    def _sacrifice(self, case: Case, place: int, member: int, ahead: Ints) -> str:
        if not case.on_scale:
            return f"gives way (number {ahead[member] + 1:,} on their own list)"
        rather = int(self._left(place)[member].argmax())
        own, best = (case.shown(self._views[member, column]) for column in (case.column, rather))
        title = self.setting.titles[rather]
        return "gives way" if own == best else f"gives way ({own}, against {best} for {title})"

    def _left(self, place: int) -> Floats:
        """Members x items: their views of what could still be picked."""
        left = self._candidates.copy()
        left[:, self.columns[:place]] = -np.inf
        return left

    def _resemblance(self, column: int) -> str | None:
        found = self.setting.resembles(column) if self.setting.resembles else None
        return found and f"It resembles {found[1]}, a favourite of {found[0]}"

    def _barred(self, item: str, title: str) -> str:
        why = self.setting.why_barred(item) if self.setting.why_barred else ""
        return f"{title} is not a candidate{why and ': '}{why}."

    def _standing(self, column: int) -> str:
        rule, panel = self.strategy, self.setting.panel
        name = STRATEGIES.name(rule)
        if not (isinstance(rule, Rule) and rule.traits.prefix and len(self.columns)):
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
        own, cut = map(figure, longer.scores[0, [places[0], len(self.columns) - 1]])
        return f"{standing}: it scores {own}, and the last pick {'the same' if own == cut else cut}"

    def _against_last(self, case: Case) -> str:
        if not len(self.columns):
            return ""
        pair = [int(self.columns[-1]), case.column]
        last, own = (self._views[:, pair] if self._heard_members else self.setting.ratings(pair)).T
        against, keen = case.who(above(last, own)), case.who(above(own, last))
        title = self.setting.titles[pair[0]]
        if not against:
            return f" {keen} would rather have it than {title}." if keen else ""
        others = f"; {keen} would not" if keen else ""
        return f" {against} would rather have {title}{others}."

    @property
    def _heard_members(self) -> bool:
        """Whether the strategy saw each member's scores."""
        return not (self.setting.panel.merged or isinstance(self.strategy, Learned))

    @cached_property
    def _views(self) -> Floats:
        return self.setting.panel.opinions.scores[0, : self.setting.panel.members]

    @cached_property
    def _candidates(self) -> Floats:
        return self._views + barring(self.setting.panel.allowed)
