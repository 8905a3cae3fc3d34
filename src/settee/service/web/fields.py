"""The fields that forms send, and the form that opens or changes a room."""

import unicodedata
from dataclasses import fields
from typing import Annotated

from fastapi import Form
from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, StringConstraints

from settee.recommend import Recommender
from settee.service import limits
from settee.service.rooms import menu
from settee.service.rooms.room import Room, Setup
from settee.service.web.browser import KeyCheck
from settee.support.errors import SetteeError, quoted

_JOINER = "\N{ZERO WIDTH JOINER}"  # part of some emoji


def one_line(text: str) -> str:
    """Collapse spaces, and drop the invisible characters that let one name pass for another."""
    text = unicodedata.normalize("NFC", " ".join(text.split()))
    shown = (c for c in text if unicodedata.category(c) not in ("Cc", "Cf") or c == _JOINER)
    return "".join(shown).strip(f" {_JOINER}")


_BLANK_IS_NONE = BeforeValidator(lambda value: None if value == "" else value)

Name = Annotated[str, StringConstraints(max_length=limits.NAME_LENGTH), AfterValidator(one_line)]
Text = Annotated[str, StringConstraints(max_length=limits.TEXT_LENGTH, pattern=r"^[^\x00]*$")]
Whole = Annotated[Annotated[int, Field(ge=0, le=9999)] | None, _BLANK_IS_NONE]
Age = Annotated[Annotated[int, Field(ge=0, le=120)] | None, _BLANK_IS_NONE]
Id = Annotated[int, Form(ge=0, lt=2**63)]


class RoomForm(BaseModel):
    name: Name = ""
    source: str = "catalogue"
    was: list[Text] = []  # a list's entries as the settings page showed them
    now: list[Text] = []  # and as the host left them; blank to remove one
    entries: str = ""  # new ones, one on each line
    genres: list[Text] = []
    from_year: Whole = None
    to_year: Whole = None
    longest: Whole = None
    youngest: Whole = None
    unrated: bool = False
    on_air: bool = False
    repeats: bool = False
    profiles: str = ""
    key: str = Field(default="", repr=False)
    nonce: Text = ""  # tells a second room from a second tap

    @classmethod
    def of(cls, name: str, setup: Setup) -> "RoomForm":
        entries = {"was": setup.entries or [], "now": setup.entries or [], "entries": ""}
        texts = {"name": name, "profiles": "\n".join(setup.profiles)}
        return cls.model_validate(vars(setup) | entries | texts)

    def setup(self, rec: Recommender, room: Room | None, key: KeyCheck) -> Setup:
        """Check the choices, for a new room or for `room`."""
        if self.source == "list":
            return Setup(
                self._entries(), repeats=self.repeats, profiles=self._profiles(rec, room, key)
            )
        chosen = {each.name for each in fields(Setup)} - {"entries", "profiles"}
        setup = Setup(**self.model_dump(include=chosen), profiles=self._profiles(rec, room, key))
        has_profiles = setup.profiles or (room and any(guest.person for guest in room.guests))
        if has_profiles and setup.repeats and not (room and room.setup.repeats):
            # The finalists would then show what those people have seen and liked.
            key.require("With saved profiles, allowing what you know needs the service's key.")
        if not menu.suitable(rec, setup, []).any():
            raise SetteeError("Nothing in the catalogue passes these filters. Loosen one.")
        return setup

    def renamed(self, earlier: Setup) -> dict[str, str]:
        """Map each corrected entry to its new name."""
        names = dict(zip(self.was, map(one_line, self.now), strict=False))
        return {
            old: names[old] for old in earlier.entries or () if names.get(old, "") not in ("", old)
        }

    def _entries(self) -> list[str]:
        kept = list(filter(None, map(one_line, self.now)))
        by_key = {entry.casefold(): entry for entry in kept}
        if len(by_key) < len(kept):
            raise SetteeError("Two entries have the same name. Empty one of them.")
        for line in filter(None, map(one_line, self.entries.splitlines())):
            by_key.setdefault(line.casefold(), line)
        entries = list(by_key.values())
        if not 2 <= len(entries) <= limits.ROOM_ENTRIES:
            raise SetteeError(f"List from 2 to {limits.ROOM_ENTRIES} things, one on each line.")
        if len(longest := max(entries, key=len)) > limits.ID_LENGTH:
            raise SetteeError(f"{quoted(longest)} is over {limits.ID_LENGTH} characters long.")
        return entries

    def _profiles(self, rec: Recommender, room: Room | None, key: KeyCheck) -> list[str]:
        names = list(dict.fromkeys(filter(None, map(str.strip, self.profiles.splitlines()))))
        if len(names) > limits.ROOM_GUESTS:
            raise SetteeError(f"Offer {limits.ROOM_GUESTS} profiles at most.")
        for name in names:
            if not (room and name in room.setup.profiles):
                # Asked first, so that nobody learns who is stored without the key.
                key.require("Offering saved profiles needs the service's key.")
                rec.data.people.number(name)
        return names
