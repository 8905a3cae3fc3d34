"""Who has had less of what they wanted, and so how much each vote counts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from settee.service.rooms.room import Guest, Room
from settee.strategies.repayment import find_leads, say_for_leads

_URGENCY = 1  # gentler than the library's, since a vote is a cruder measure than a rating


@dataclass(frozen=True)
class Debts:
    """By guest. It follows from stored figures alone, whoever is here tonight."""

    say: dict[int, float]
    means: dict[int, float]  # satisfaction, for those who have any figure

    @classmethod
    def of(cls, room: Room) -> "Debts":
        if not room.guests:
            return cls({}, {})
        figures = [[evening.of(g).satisfaction for evening in room.past] for g in room.guests]
        satisfaction = np.array(figures, float)  # None becomes NaN
        say = say_for_leads(find_leads(satisfaction).round(9), _URGENCY)
        ids = [guest.id for guest in room.guests]
        rows = zip(ids, satisfaction, strict=True)
        means = {id_: float(np.nanmean(own)) for id_, own in rows if not np.isnan(own).all()}
        return cls(dict(zip(ids, say.tolist(), strict=True)), means)

    def behind(self, guests: Sequence[Guest]) -> list[Guest]:
        """Find those of `guests` who are owed most: nobody, if all are level."""
        levels = {self.say[guest.id] for guest in guests}
        owed = (guest for guest in guests if self.say[guest.id] == max(levels) > min(levels))
        return [guest for guest in owed if guest.id in self.means]
