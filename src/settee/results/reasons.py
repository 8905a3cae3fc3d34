"""Why each pick was made, and why another item was not, in terms of the figures that are shown."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from settee.results.selection import Selection
from settee.results.stakes import Stakes
from settee.strategies import STRATEGIES, BaseStrategy, OneShot, PickContext
from settee.strategies.ranking import above, at_least
from settee.strategies.wording import format_number
from settee.support.arrays import Bools, Floats
from settee.support.lazy import lazy

_PAGE = 20
_SEARCHED = 200  # places in which to look for an item that missed the list


@dataclass(frozen=True, eq=False)
class Reasons:
    selection: Selection
    _said: dict[int, str] = field(default_factory=dict)
    _pages: dict[int, list[list[str]]] = field(default_factory=dict)

    def why(self, place: int) -> str:
        if place not in self._said:
            self._said[place] = _paragraph(self._sentences(place))
        return self._said[place]

    def why_not(self, item: object) -> str:
        context, rule, picked = self.selection.context, self.selection.strategy, self._picked
        column = context.column(item)
        if column in picked:
            return f"{context.title(column)} is on the list, at number {picked.index(column) + 1}."
        if column is None or not context.panel.allowed[0, column]:
            return context.why_excluded(item)
        title = context.title(column)
        if context.private:
            return f"{title} is a candidate, but {STRATEGIES.name(rule)} passes it over."
        case = self._case(column, np.nan)
        if isinstance(rule, BaseStrategy) and (objection := rule.objection(case)):
            return f"{title} is ruled out. {objection}."
        standing = f"{title} {self._standing(column)}"
        remarks = context.remarks(np.array([column]))[0]
        return _paragraph([standing, *self._against_last(case), *remarks])

    def _sentences(self, place: int) -> Iterator[str]:
        selection = self.selection
        context, rule, slate = selection.context, selection.strategy, selection.slate
        aim = rule.aim if isinstance(rule, BaseStrategy) else BaseStrategy.aim
        if context.private:
            yield aim
            return
        if slate.focus is not None and place >= slate.focus.shape[1]:
            yield "This far down a list, the average decides"
            return
        case = self._case(self._picked[place], float(slate.scores[0, place]), place)
        if context.panel.merged:
            yield f"Taken as one viewer, the group's match is {case.figures.text(case.scores[0])}"
        else:
            yield (rule.reason(case) if isinstance(rule, BaseStrategy) else None) or aim
        yield from self._tie(place)
        if selection.compares_members:
            stakes = Stakes(selection, place)
            first, *rest = stakes.sentences()
            # The strategy may favour a member, and still find nothing that they would put first.
            favoured = case.focus[: len(context.members)]
            is_surprise = 0 < favoured.sum() < len(favoured) and not stakes.gaining[favoured].any()
            yield f"Even so, i{first[1:]}" if is_surprise else first
            yield from rest
        yield from self._remarks(place)

    def _remarks(self, place: int) -> list[str]:
        """Looked up for a page of picks at a time, which costs little more than for one."""
        page, row = divmod(place, _PAGE)
        if page not in self._pages:
            columns = self.selection.columns[page * _PAGE : (page + 1) * _PAGE]
            self._pages[page] = self.selection.context.remarks(columns)
        return self._pages[page][row]

    def _tie(self, place: int) -> Iterator[str]:
        """Name the candidates that the strategy could not tell from this pick."""
        selection, column = self.selection, self._picked[place]
        context, rule = selection.context, selection.strategy
        values = selection.figures.scores if self._merits is None else self._merits[None]
        own = values[:, column, None]
        rivals = np.flatnonzero(at_least(values[0], own[0]) & at_least(own[0], values[0]))
        rivals = rivals[(rivals != column) & context.panel.allowed[0, rivals]]
        same = at_least(values[:, rivals], own) & at_least(own, values[:, rivals])
        if len(rivals := rivals[same.all(axis=0)]):
            other = context.title(int(rivals[0])) if len(rivals) == 1 else f"{len(rivals):,} others"
            by_mean = isinstance(rule, OneShot) and rule.breaks_ties_by_mean(context.panel)
            yield f"It ties with {other}" + ", so the average decides" * by_mean

    @lazy
    def _merits(self) -> Floats | None:
        """Each item's merit, for a strategy that scores every item once."""
        rule, panel = self.selection.strategy, self.selection.context.panel
        if not isinstance(rule, OneShot):
            return None
        merits: Floats = rule.top_k_merit(panel, len(self._picked))[0][0]
        return merits

    def _case(self, column: int, score: float, place: int | None = None) -> PickContext:
        panel, slate = self.selection.context.panel, self.selection.slate
        focus: Bools = np.zeros(panel.voices, bool)
        if place is not None and slate.focus is not None:
            focus = slate.focus[0, place]
        say = None if place is None or slate.say is None else slate.say[0, place]
        return PickContext(panel, self.selection.figures, column, score, focus, say)

    def _standing(self, column: int) -> str:
        rule, context = self.selection.strategy, self.selection.context
        name, panel = STRATEGIES.name(rule), context.panel
        if not (isinstance(rule, BaseStrategy) and rule.traits.prefix and self._picked):
            return f"is a candidate, but {name} makes a better list without it"
        candidates = int(panel.allowed.sum())
        depth = min(candidates, len(self._picked) + _SEARCHED)
        longer = rule.select(panel, depth)
        places = np.flatnonzero(longer.items[0] == column)
        if not len(places):
            return f"is not among the first {depth:,} of {candidates:,} by {name}"
        standing = f"would be number {places[0] + 1:,} of {candidates:,} by {name}"
        if not (isinstance(rule, OneShot) and context.is_table):
            return standing
        own, cut = map(format_number, longer.scores[0, [places[0], len(self._picked) - 1]])
        return f"{standing}: it scores {own}, and the last pick {'the same' if own == cut else cut}"

    def _against_last(self, case: PickContext) -> Iterator[str]:
        if not self._picked or self.selection.has_one_voice:
            return
        last, own = self.selection.member_scores[:, [self._picked[-1], case.column]].T
        against, keen = case.who(above(last, own)), case.who(above(own, last))
        title = self.selection.context.title(self._picked[-1])
        if against:
            yield f"{against} would rather have {title}" + (f"; {keen} would not" if keen else "")
        elif keen:
            yield f"{keen} would rather have it than {title}"

    @lazy
    def _picked(self) -> list[int]:
        return list(self.selection.columns.tolist())


def _paragraph(sentences: Iterable[str]) -> str:
    """A name keeps its own case at the start of a sentence; our words for people do not."""
    ours = r"^(member \d|the group's)"
    return " ".join(re.sub(ours, lambda m: m[0].capitalize(), one) + "." for one in sentences)
