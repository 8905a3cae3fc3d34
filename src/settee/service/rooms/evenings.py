"""The steps of an evening: gathering, voting, result, done. Each step has a way back."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime

import sqlalchemy as sa

from settee.recommend import Recommender
from settee.service.rooms import records, uploads
from settee.service.rooms.finalists import FinalistChooser
from settee.service.rooms.room import VOTE_VALUES, Evening, Guest, Room, Vote
from settee.support.errors import SetteeError


def start_round(connection: sa.Connection, rec: Recommender, room: Room) -> None:
    """Begin the final round. If one has begun, swap its finalists for others."""
    if not room.present:
        raise SetteeError("Nobody is here yet. Tap the names of those who are.")
    tonight = room.tonight
    passed = [*tonight.passed, *(finalist.item for finalist in tonight.finalists)]
    room = replace(room, tonight=replace(tonight, passed=passed))
    found = _make_chooser(connection, rec, room).fill([])
    if not found:
        raise SetteeError(
            "There is nothing else to offer. Go back to the start to see the first ones again."
            if passed
            else "Nothing is left that fits tonight's mood, everyone's age and the room's settings."
        )
    records.change_evening(
        connection, tonight, stage="voting", finalists=found, passed=passed, time=datetime.now(UTC)
    )


def restart(connection: sa.Connection, evening: Evening) -> None:
    """Go back to gathering. Votes are kept, and count again if their finalists return."""
    records.change_evening(connection, evening, stage="gathering", finalists=[], passed=[])


def review_round(connection: sa.Connection, rec: Recommender, room: Room) -> None:
    """Bring a round up to date after a change of people, ages or settings.

    Finalists that no longer suit are dropped, and a latecomer gets one of their own.
    """
    if room.tonight.stage == "gathering":
        return
    room = records.reload(connection, room)
    tonight, stage, found = room.tonight, room.tonight.stage, []
    if room.present:
        chooser = _make_chooser(connection, rec, room)
        found = chooser.still_allowed()
        if stage == "voting" or not found:
            stage, found = "voting", chooser.fill(found)
    if found:
        records.change_evening(connection, tonight, stage=stage, finalists=found)
    else:
        restart(connection, tonight)


def cast_vote(connection: sa.Connection, room: Room, guest: Guest, item: str, vote: Vote) -> None:
    """Store a vote. The last one that is missing ends the round."""
    tonight = room.tonight
    if item not in (finalist.item for finalist in tonight.finalists):
        raise SetteeError("That is no longer a finalist, so your vote was not counted.")
    if guest not in room.present:
        raise SetteeError(f"{guest.name} is not down as here tonight, so that was not counted.")
    votes = tonight.of(guest).votes
    records.attend(connection, tonight, guest, votes=votes | {item: vote})
    if item not in votes and sum(map(tonight.votes_left, room.present)) == 1:
        records.change_evening(connection, tonight, stage="result")


def record_watched(
    connection: sa.Connection, room: Room, evening: Evening, item: str | None, title: str | None
) -> None:
    """Record what was watched, or correct it, and fix that evening's figures from its votes."""
    is_same = (item, title) == (evening.item, evening.title)
    if is_same and evening.stage == "done":
        return
    records.change_evening(connection, evening, stage="done", item=item, title=title)
    for guest in room.guests:
        own = evening.of(guest)
        if not own.is_here:
            records.attend(connection, evening, guest, expected=None, answer=None)
        elif not is_same or own.votes:
            vote = own.votes.get(item or "")
            expected = VOTE_VALUES[vote] if vote else None
            answer = own.answer if is_same else None
            records.attend(connection, evening, guest, expected=expected, answer=answer)
    if evening is room.tonight:
        records.add_evening(connection, room.id)


def reopen(connection: sa.Connection, room: Room, evening: Evening) -> None:
    """Undo the recording of the last evening."""
    if evening is not room.past[-1] or room.tonight.stage != "gathering" or not evening.finalists:
        raise SetteeError("It is too late to undo that. The host can correct it under Weeks.")
    records.remove_evening(connection, room.tonight)
    records.change_evening(connection, evening, stage="result")


def rename_entries(connection: sa.Connection, room: Room, names: Mapping[str, str]) -> None:
    """Carry opinions, votes and evenings over to the corrected names of a list's entries."""
    for guest in room.guests:
        moved = {names[item]: each for item, each in guest.opinions.items() if item in names}
        records.set_opinions(connection, guest, dict.fromkeys(names) | moved)
    for evening in (*room.past, room.tonight):
        watched = names.get(evening.item or "")
        records.change_evening(
            connection,
            evening,
            finalists=[replace(f, item=names.get(f.item, f.item)) for f in evening.finalists],
            passed=[names.get(item, item) for item in evening.passed],
            item=watched or evening.item,
            title=watched or evening.title,
        )
        for guest in room.guests:
            if names.keys() & (votes := evening.of(guest).votes):
                renamed = {names.get(item, item): vote for item, vote in votes.items()}
                records.attend(connection, evening, guest, votes=renamed)


def _make_chooser(connection: sa.Connection, rec: Recommender, room: Room) -> FinalistChooser:
    return FinalistChooser.of(rec, room, uploads.load(connection, room.present))
