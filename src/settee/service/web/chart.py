"""Where to draw each guest's fortunes over a room's evenings."""

from dataclasses import dataclass

from settee.service.rooms.fortunes import Fortunes
from settee.service.rooms.room import Guest

_LATEST = 12  # evenings
_LEFT, _RIGHT, _TOP, _BOTTOM = 32, 316, 16, 156  # in the SVG's own units
_MARK = 19  # the width of a guest's initial
_NARROWEST = 20  # per cent, so that a trifle does not fill the chart


@dataclass(frozen=True)
class Chart:
    columns: list[tuple[float, int]]  # x, and the evening's number
    levels: list[tuple[float, int]]  # y, and the figure there
    lines: list[tuple[Guest, list[tuple[float, float]]]]

    @classmethod
    def of(cls, fortunes: Fortunes) -> "Chart":
        shown, guests = list(fortunes.so_far)[-_LATEST:], fortunes.guests
        step = (_RIGHT - _LEFT) / max(len(shown), 1)
        columns = [(round(_LEFT + (place + 0.5) * step, 1), n) for place, n in enumerate(shown)]
        low = min([100 - _NARROWEST, *(min(fortunes.so_far[n]) for n in shown)]) // 10 * 10

        def y(figure: int) -> float:
            return round(_BOTTOM - (figure - low) / (100 - low) * (_BOTTOM - _TOP), 1)

        # Side by side within each evening, so that guests who fare alike do not hide each other.
        apart, lines = min(_MARK, 0.6 * step / max(len(guests), 1)), []
        for place, guest in enumerate(guests):
            aside = apart * (place - (len(guests) - 1) / 2)
            points = [(round(x + aside, 1), y(fortunes.so_far[n][place])) for x, n in columns]
            lines.append((guest, points))
        return cls(columns, [(y(figure), figure) for figure in (low, (low + 100) // 2, 100)], lines)
