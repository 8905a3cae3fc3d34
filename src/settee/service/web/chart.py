"""Where to draw each guest's satisfaction over a room's evenings."""

from dataclasses import dataclass
from statistics import fmean

from settee.service.rooms.room import Evening, Guest, Room

_LATEST = 12  # evenings
_LEFT, _RIGHT, _TOP, _BOTTOM = 24, 316, 16, 156  # in the SVG's own units
_MARK = 19  # the width of a guest's initial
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

        # Side by side within each evening, so that guests who feel alike do not hide each other.
        drawn = [guest for guest in room.guests if any(guest.id in e.moods for _, e in shown)]
        apart, lines = min(_MARK, 0.6 * step / max(len(drawn), 1)), []
        for place, guest in enumerate(drawn):
            aside = apart * (place - (len(drawn) - 1) / 2)
            felt = [(x, e.moods[guest.id]) for x, _, e in columns if guest.id in e.moods]
            lines.append((guest, [(round(x + aside, 1), y(mood)) for x, mood in felt]))
        return cls(columns, lines, y(0), _losing(room))


def _losing(room: Room) -> Guest | None:
    felt = [
        (fmean(moods), guest)
        for guest in room.present
        if (moods := [e.moods[guest.id] for e in room.evenings if guest.id in e.moods])
    ]
    felt.sort(key=lambda pair: pair[0])
    return felt[0][1] if len(felt) > 1 and felt[1][0] - felt[0][0] > _CLEARLY else None
