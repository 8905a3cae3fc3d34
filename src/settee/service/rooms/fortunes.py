"""How much of what they wanted each guest has had: the measure by which Settee favours them."""

from dataclasses import dataclass, field, replace

import numpy as np

from settee.recommender import Recommender
from settee.service.rooms.choice import Choice
from settee.service.rooms.room import Guest, Room
from settee.strategies.memory import own_ratings, shares


@dataclass(frozen=True)
class Fortunes:
    """Worked out afresh from the votes, as the next pick is, so that the two cannot disagree."""

    guests: list[Guest] = field(default_factory=list)
    # By an evening's number, each guest's mean share up to then, in per cent.
    so_far: dict[int, list[int]] = field(default_factory=dict)
    is_heeded: bool = True  # not where the model takes the group for one person

    @classmethod
    def of(cls, rec: Recommender, room: Room) -> "Fortunes":
        choice = Choice(rec, room)
        if not (choice.voters and choice.past):
            return cls()
        picks, _ = choice.tonight(1, None)
        panel = picks._setting.panel  # the very table that the rule weighs
        apart = replace(panel, merged=False)
        each = shares(apart, own_ratings(apart))[0]
        means = each.cumsum(axis=1) / np.arange(1, len(choice.past) + 1)
        percents = np.rint(100 * means).astype(int).T.tolist()
        guests = [choice.voters[name] for name in picks.members]
        return cls(guests, dict(zip(choice.past, percents, strict=True)), not panel.merged)

    def after(self, evening: int) -> list[tuple[Guest, int]]:
        return list(zip(self.guests, self.so_far.get(evening, ()), strict=False))

    @property
    def latest(self) -> list[tuple[Guest, int]]:
        return self.after(max(self.so_far, default=0))

    @property
    def losing(self) -> list[Guest]:
        """Whoever is lowest; nobody if all are level."""
        figures = {figure for _, figure in self.latest}
        return [guest for guest, figure in self.latest if figure == min(figures) < max(figures)]
