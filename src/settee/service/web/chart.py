"""Where to draw each guest's fortunes over a room's evenings."""

from dataclasses import dataclass

from settee.service.rooms.fortunes import figures
from settee.service.rooms.room import Guest, Room

_LATEST = 12  # evenings
_LEFT, _RIGHT, _TOP, _BOTTOM = 32, 316, 16, 156  # in the SVG's own units
_MARK = 19  # the width of a guest's initial
_NARROWEST = 20  # per cent, so that a trifle does not fill the chart


@dataclass(frozen=True)
class Chart:
    columns: list[tuple[float, int]]  # x, and the evening's number
    levels: list[tuple[float, int]]  # y, and the figure there
    lines: list[tuple[Guest, list[tuple[float, float]]]]
    figures: dict[int, dict[int, int]]  # by the evening's number, and then by guest

    @classmethod
    def of(cls, room: Room) -> "Chart":
        every = {n: figures(room, evening) for n, evening in enumerate(room.evenings, 1)}
        shown = list(every)[-_LATEST:]
        step = (_RIGHT - _LEFT) / max(len(shown), 1)
        columns = [(round(_LEFT + (place + 0.5) * step, 1), n) for place, n in enumerate(shown)]
        low = min([100 - _NARROWEST, *(f for n in shown for f in every[n].values())]) // 10 * 10

        def y(figure: int) -> float:
            return round(_BOTTOM - (figure - low) / (100 - low) * (_BOTTOM - _TOP), 1)

        # Side by side within each evening, so that guests who fare alike do not hide each other.
        drawn = [guest for guest in room.guests if any(guest.id in every[n] for n in shown)]
        apart, lines = min(_MARK, 0.6 * step / max(len(drawn), 1)), []
        for place, guest in enumerate(drawn):
            aside = apart * (place - (len(drawn) - 1) / 2)
            own = [(x, every[n][guest.id]) for x, n in columns if guest.id in every[n]]
            lines.append((guest, [(round(x + aside, 1), y(figure)) for x, figure in own]))
        levels = [(y(figure), figure) for figure in (low, (low + 100) // 2, 100)]
        return cls(columns, levels, lines, every)
