"""Where to draw each guest's satisfaction over a room's evenings."""

from dataclasses import dataclass
from statistics import fmean

from settee.service.rooms.room import Evening, Guest, Room

_LATEST = 12  # evenings
_LEFT, _RIGHT, _TOP, _BOTTOM = 24, 316, 16, 156  # in the SVG's own units
_NARROWEST = 0.25  # so that a trifle does not fill the chart
_CLEARLY = 0.03


@dataclass(frozen=True)
class Chart:
    columns: list[tuple[float, int, Evening]]  # x, the evening's number, and the evening
    lines: list[tuple[Guest, list[tuple[float, float]]]]
    neutral: float  # the y of a mood of zero
    losing: Guest | None

    @classmethod
    def of(cls, room: Room) -> "Chart":
        shown = list(enumerate(room.evenings, 1))[-_LATEST:]
        step = (_RIGHT - _LEFT) / max(len(shown), 1)
        columns = [(round(_LEFT + (n + 0.5) * step, 1), *each) for n, each in enumerate(shown)]
        moods = [mood for _, evening in shown for mood in evening.moods.values()]
        low, high = min([-_NARROWEST / 2, *moods]), max([_NARROWEST, *moods])

        def y(mood: float) -> float:
            return round(_BOTTOM - (mood - low) / (high - low) * (_BOTTOM - _TOP), 1)

        lines = [
            (guest, [(x, y(e.moods[guest.id])) for x, _, e in columns if guest.id in e.moods])
            for guest in room.guests
        ]
        return cls(columns, [line for line in lines if line[1]], y(0), _losing(room))


def _losing(room: Room) -> Guest | None:
    felt = [
        (fmean(moods), guest)
        for guest in room.present
        if (moods := [e.moods[guest.id] for e in room.evenings if guest.id in e.moods])
    ]
    felt.sort(key=lambda pair: pair[0])
    return felt[0][1] if len(felt) > 1 and felt[1][0] - felt[0][0] > _CLEARLY else None
