"""What the templates ask about a room's items and guests."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import segno
from markupsafe import Markup
from starlette.requests import Request

from settee.catalogue.certificates import ADULT
from settee.catalogue.titles import display_title
from settee.recommend import Recommender
from settee.service import access
from settee.service.context import Service
from settee.service.rooms import menu, seats
from settee.service.rooms.menu import Card
from settee.service.rooms.room import Evening, Finalist, Guest, Room
from settee.support.lazy import lazy


@dataclass(frozen=True, eq=False)
class Display:
    request: Request
    rec: Recommender
    room: Room

    def card(self, item: str) -> Card:
        return menu.describe(self.rec, self.room.setup, item)

    def title(self, item: str) -> str:
        return self.card(item).title

    def watched(self, evening: Evening) -> Card:
        return self.card(evening.item or "")._replace(title=evening.title or "")

    def titles(self, items: Iterable[str]) -> list[str]:
        data = self.rec.data
        titles = data.catalogue["title"].gather(menu.item_numbers(data, items))
        return list(map(display_title, titles))

    @property
    def can_play(self) -> bool:
        return Service.of(self.request).media is not None and not self.room.setup.is_list

    def poster(self, item: str | None) -> str | None:
        media = Service.of(self.request).media
        return media.poster_url(item) if media and item and self.can_play else None

    def chosen_for(self, finalist: Finalist) -> Guest | None:
        """Whom a finalist was picked for, unless that could tell what their history holds."""
        guest = self.room.guest(finalist.guest)
        may_be_known = self.room.setup.repeats or self.rec.data.allows_repeats
        is_told = guest in self.room.present and self.room.present[1:]
        return guest if guest and is_told and not (guest.person and may_be_known) else None

    def age(self, guest: Guest) -> str:
        """A child's age in words, whether they gave it or their stored profile holds it."""
        age = menu.youngest(self.rec, [guest])
        return "" if age is None or age >= ADULT else f"Age {age:g}"

    def needs_taste(self, guest: Guest) -> bool:
        return menu.needs_taste(self.rec, self.room.setup, guest)

    def takes_uploads(self, guest: Guest) -> bool:
        return menu.takes_uploads(self.rec, self.room.setup, guest)

    def has_history(self, guest: Guest) -> bool:
        return not (self.room.setup.is_list or self.takes_uploads(guest))

    @property
    def filters(self) -> menu.Filters:
        return menu.tonights_filters(self.rec, self.room)

    @property
    def in_words(self) -> str:
        """Say what tonight's finalists must be, by the mood, the settings and the ages."""
        setup, mood = self.room.setup, self.room.tonight.mood
        longest = min(filter(None, (setup.longest, mood.longest)), default=None)
        ages = (setup.youngest, menu.youngest(self.rec, self.room.present))
        age = min((each for each in ages if each is not None), default=ADULT)
        parts = [
            " or ".join(mood.genres or setup.genres),
            mood.like and f"like {self.card(mood.like).title}",
            setup.from_year and f"from {setup.from_year}",
            setup.to_year and f"up to {setup.to_year}",
            longest and f"{longest} minutes at most",
            setup.on_air and "on air now",
            age < ADULT
            and self.rec.age_limits is not None
            and f"suitable for age {age:g}" + " or with no certificate" * setup.unrated,
        ]
        return f"Tonight: {', '.join(str(part) for part in parts if part) or 'anything goes'}."

    @lazy
    def initials(self) -> dict[int, str]:
        return seats.initials(self.room.guests)

    @property
    def link(self) -> str:
        return access.base_url(self.request) + self.room.path

    @property
    def is_shareable(self) -> bool:
        return access.is_shareable(self.request)

    @property
    def qr_code(self) -> Markup:
        return _draw_qr_code(self.link)


@lru_cache(maxsize=64)
def _draw_qr_code(link: str) -> Markup:
    code = segno.make(link, micro=False)
    return Markup(code.svg_inline(omitsize=True, border=2, dark="#241b2f", light="#fff"))
