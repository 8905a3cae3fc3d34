"""Satisfaction history: each guest's share of what they wanted, over the evenings."""

from dataclasses import replace
from statistics import fmean

from settee.recommend import Recommender
from settee.service.rooms.choice import Choice
from settee.service.rooms.room import Evening, Guest, Room


def settled(rec: Recommender, room: Room, evening: Evening) -> Evening:
    """This evening with its shares. They are kept, so that no later vote shows before a reveal."""
    choice = Choice.of(rec, replace(room, evenings=[*room.evenings, evening]))
    picks, _ = choice.tonight(1, None)
    shares = {choice.voters[name].id: fmean(own) for name, own in picks.shares.items()}
    return replace(evening, shares=shares)


def figures(room: Room, evening: Evening) -> dict[int, int]:
    """By guest, in per cent and in the order of their seats."""
    return {g.id: round(100 * evening.shares[g.id]) for g in room.guests if g.id in evening.shares}


def losing(room: Room) -> list[Guest]:
    """Whoever of those present is lowest after the last evening; nobody if all are level."""
    latest = figures(room, room.evenings[-1]) if room.evenings else {}
    here = [(guest, latest[guest.id]) for guest in room.present if guest.id in latest]
    levels = {figure for _, figure in here}
    return [guest for guest, figure in here if figure == min(levels) < max(levels)]
