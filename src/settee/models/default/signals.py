"""Which signals a data set gives, and the weight that each has before anything is learned."""

from dataclasses import dataclass

import numpy as np

from settee.data import Dataset, Events, Profiles
from settee.models.base import Scorer
from settee.models.default.audience import Audience
from settee.models.default.counts import Counts, GroupCounts
from settee.models.default.habits import Habits
from settee.models.default.rater import fit_rater
from settee.models.default.similar_groups import SimilarGroups
from settee.models.default.source import Source
from settee.models.default.tags import Tags, tag_shares
from settee.models.default.tastes import Factored, MemberOpinions, Regressed
from settee.models.default.walks import Agreement, Successions, Walks
from settee.support.arrays import Floats, Ints
from settee.support.lazy import lazy
from settee.support.stored import stored
from settee.viewing import Schedule

# Any other signal starts at 0.
PRIOR = {
    "popularity": 0.4,
    "approval": 0.7,
    "als": 0.3,
    "ease": 0.1,
    "liked ease": 0.3,
    "opinion": 0.3,
    "walk": 0.1,
    "walk excess": 0.2,
    "succession": 0.2,
    "agreement": 0.9,
    "genre": 0.7,
    "era": 0.5,
    "channel": 0.5,
    "lowest opinion": 0.2,
    "group popularity": 0.3,
    "similar groups": 0.2,
    "chosen with others": 0.2,
    "history als": 0.2,
    "history ease": 0.1,
    "history walk": 0.1,
    "history genre": 0.4,
    "history era": 0.2,
    "history channel": 0.3,
    "habit": 0.5,
    "share": 0.5,
    "usual share": 0.5,
    "group habit": 0.5,
    "group share": 0.5,
}
_SPARSE, _FEW_ROWS = 50, 150_000  # rows for an average item, and in all
_MOST_IN_ORDER = 2_000_000  # rows; each adds up to ten cells to the successions


@stored("choice-signals")
@dataclass(frozen=True, eq=False)
class Signals:
    sources: tuple[Source, ...]

    def of(self, audience: Audience) -> tuple[list[str], Floats]:
        """The signals' names, and their values as signals x choosers x items."""
        with np.errstate(invalid="ignore"):  # OpenBLAS raises this flag on tiny, finite products
            named = dict(pair for source in self.sources for pair in source.signals(audience))
        values = np.empty((len(named), len(audience), audience.members.width), np.float32)
        for place, signal in enumerate(named.values()):
            values[place] = signal
        return list(named), values


def prior(names: list[str]) -> Floats:
    return np.array([PRIOR.get(name, 0) for name in names], np.float32)


@dataclass(frozen=True, eq=False)
class Recipe:
    """Fits the same signals to `data` and to any part of it."""

    data: Dataset
    seed: int
    together: bool = False  # for groups, not for people
    scorer: Scorer | None = None  # a member model that cannot be refitted
    known_rater: Scorer | None = None  # `rater`, if it has been fitted already

    def fit(self, part: Dataset) -> Signals:
        together, liked = self.together, self.liked if self.stated else None
        chosen = part.histories(np.arange(len(part.groups)))[0] if together else None
        rows = Profiles.stack([part.profiles, chosen]) if chosen else part.profiles
        matrix = rows.matrix()
        sources: list[Source] = [
            Counts.fit(part, liked),
            Factored.fit(matrix, part.profiles, together, self.seed),
            Regressed.fit(matrix, liked, together),
            *(Tags.fit(kind, shares, matrix, together) for kind, shares in self._tags.items()),
            *self._habits(part),
        ]
        if self._is_sparse:
            sources.append(Walks.fit(matrix, len(part.people), together))
            if self.stated:
                sources.append(Agreement.fit(part.profiles))
            if self.data.ratings.dated and len(self.data.ratings) < _MOST_IN_ORDER:
                sources.append(Successions.fit(part.ratings, rows.width, self.seed))
        if chosen is not None:
            sources += [GroupCounts.fit(part), SimilarGroups.fit(part, chosen.matrix())]
        if scorer := self.scorer or (self._rate(part) if self.stated else None):
            sources.append(MemberOpinions(scorer, self.liked, self._spread, together))
        return Signals(tuple(sources))

    @lazy
    def rater(self) -> Scorer:
        """Predicted ratings from all of the data."""
        return self.known_rater or fit_rater(
            self.data, self._tags.values(), self.seed, everyone=True
        )

    def _rate(self, part: Dataset) -> Scorer:
        if part.ratings is self.data.ratings:
            return self.rater
        return fit_rater(part, self._tags.values(), self.seed, everyone=False)

    def on_air(self, occasions: Events) -> Ints | None:
        """Occasions x slots: what else was on, or -1. Nothing was, beside something on demand."""
        if "guide" not in self.data.frames or not len(self.data.occasions):
            return None
        on_air = self._schedule.on_air(occasions.time)
        live = (on_air == occasions.item[:, None]).any(axis=1, keepdims=True)
        return np.where(live, on_air, -1)

    @property
    def stated(self) -> bool:
        """Whether the ratings are opinions."""
        return self.data.feedback == "ratings"

    @property
    def repeats(self) -> bool:
        """Whether what a chooser has seen may be chosen again."""
        return self.together or len(self.data.occasions) > 0

    @lazy
    def liked(self) -> float:
        """The top quarter of the scale, or of the ratings if that starts lower."""
        top = self.data.scale.at(0.75)
        return min(top, float(np.quantile(self._rated, 0.75))) if len(self._rated) else top

    @property
    def _is_sparse(self) -> bool:
        """Whether walks are cheap, which is also when they have most to add."""
        rows = len(self.data.ratings) + self.together * len(self.data.history)
        return rows < max(_SPARSE * len(self.data.items), _FEW_ROWS)

    @lazy
    def _spread(self) -> float:
        spread = float(self._rated.std()) if len(self._rated) else 0
        return max(spread, 0.1 * self.data.scale.span)

    @lazy
    def _rated(self) -> Floats:
        return self.data.profiles.rated().ratings

    @lazy
    def _tags(self) -> dict[str, Floats]:
        return tag_shares(self.data)

    @lazy
    def _schedule(self) -> Schedule:
        return Schedule.of(self.data)

    def _habits(self, part: Dataset) -> list[Habits]:
        logs = [(part.occasions, len(part.people), False)] if len(self.data.occasions) else []
        if logs and self.together:
            logs.append((part.group_occasions, len(part.groups), True))
        return [
            Habits.fit(events, self.on_air(events), (count, len(part.items)), of_groups)
            for events, count, of_groups in logs
        ]
