"""What the forms send."""

import unicodedata
from dataclasses import replace
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, StringConstraints

from settee.recommend import Recommender
from settee.service import limits
from settee.service.rooms import menu
from settee.service.rooms.room import Setup
from settee.support.errors import SetteeError, quoted

_JOINER = "\N{ZERO WIDTH JOINER}"  # part of some emoji


def one_line(text: str) -> str:
    """Without the unseen characters that would let one name pass for another."""
    text = unicodedata.normalize("NFC", " ".join(text.split()))
    shown = (c for c in text if unicodedata.category(c) not in ("Cc", "Cf") or c == _JOINER)
    return "".join(shown).strip(f" {_JOINER}")


Name = Annotated[str, StringConstraints(max_length=limits.NAME_LENGTH), AfterValidator(one_line)]
Item = Annotated[str, StringConstraints(max_length=limits.TEXT_LENGTH, pattern=r"^[^\x00]*$")]
Whole = Annotated[Annotated[int, Field(ge=0, le=9999)] | None, BeforeValidator(lambda v: v or None)]


class RoomForm(BaseModel):
    name: Name = ""
    source: str = "catalogue"
    entries: str = ""
    genres: list[Item] = []
    from_year: Whole = None
    to_year: Whole = None
    longest: Whole = None
    youngest: Whole = None
    on_air: bool = False
    repeats: bool = False
    profiles: str = ""
    key: str = Field(default="", repr=False)

    @classmethod
    def of(cls, name: str, setup: Setup) -> "RoomForm":
        texts = {"entries": "\n".join(setup.entries or ()), "profiles": "\n".join(setup.profiles)}
        source = "list" if setup.is_list else "catalogue"
        return cls.model_validate(vars(setup) | texts | {"name": name, "source": source})

    def setup(self, rec: Recommender, earlier: Setup, has_key: bool) -> Setup:
        """`earlier` with this form's choices."""
        profiles = self._profiles(rec, earlier, has_key)
        setup = replace(earlier, repeats=self.repeats, profiles=profiles)
        if self.source == "list":
            return replace(setup, entries=self._entries())
        filters = {"genres", "from_year", "to_year", "longest", "youngest", "on_air"}
        setup = replace(setup, **self.model_dump(include=filters))
        if not menu.suitable(rec, setup).any():
            raise SetteeError("Nothing in the catalogue passes these filters. Loosen one.")
        return setup

    def _entries(self) -> list[str]:
        lines = filter(None, map(one_line, self.entries.splitlines()))
        entries = list({line.casefold(): line for line in lines}.values())
        if not 2 <= len(entries) <= limits.ROOM_ENTRIES:
            raise SetteeError(f"List from 2 to {limits.ROOM_ENTRIES} things, one on each line.")
        if len(longest := max(entries, key=len)) > limits.ID_LENGTH:
            raise SetteeError(f"{quoted(longest)} is over {limits.ID_LENGTH} characters long.")
        return entries

    def _profiles(self, rec: Recommender, earlier: Setup, has_key: bool) -> list[str]:
        names = list(dict.fromkeys(filter(None, map(str.strip, self.profiles.splitlines()))))
        if len(names) > limits.ROOM_GUESTS:
            raise SetteeError(f"Offer {limits.ROOM_GUESTS} profiles at most.")
        for name in names:
            if name not in earlier.profiles:
                if not has_key:  # asked first, so that nobody learns who is stored without it
                    raise SetteeError("Offering saved profiles needs the service's key.")
                rec.data.people.number(name)
        return names
