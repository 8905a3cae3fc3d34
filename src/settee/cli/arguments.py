"""The arguments for fitting and for recommending, which several commands share."""

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from settee.cli.inputs import Reading, read_data
from settee.cli.lists import numbers, split
from settee.cli.output import say
from settee.support.errors import SetteeError

if TYPE_CHECKING:
    from settee.recommend import Recommender, RecommendOptions


@Parameter(name="*", group="Fitting")
@dataclass(frozen=True, kw_only=True)
class FitArguments:
    model: str | None = None
    """auto (the default), user-knn, item-knn, als, biased-mf, ease, popular; or user-knn:k=30."""

    approach: str | None = None
    """auto (the default), members, members+history, merged, merged+history, history or learned."""

    validation: str | None = None
    """A file of held-out choices (group,item) for the learned ranker."""

    seed: int | None = None
    """The seed of the fit; 0 by default."""


@Parameter(name="*", group="Choosing", negative_iterable="")
@dataclass(frozen=True, kw_only=True)
class RecommendArguments:
    """The fields of `RecommendOptions`, as they are typed."""

    strategy: str | None = None
    """How to combine the members; `settee strategies` lists them."""

    among: list[str] | None = None
    """The only candidates: ids or titles with commas, a file of titles, any-watchlist or
    all-watchlists."""

    beyond_library: bool = False
    """Also offer what your media server's library does not hold."""

    exclude: list[str] | None = None
    """Items never to offer."""

    where: list[str] | None = None
    """Conditions on the catalogue: 'year>=1990,genres=Comedy|Drama'."""

    like: list[str] | None = None
    """Items that the picks should be like: 'Knives Out'."""

    at: str | None = None
    """Offer only what is on air at this time: a date and time, a time today, or now."""

    hide_seen: str | None = None
    """Hide what any member has seen, what all have, only the past evenings, or none."""

    unrated: Annotated[bool, Parameter(name="--allow-unrated")] = False
    """With a member under 18, also offer titles with no certificate and no children's genre."""

    weights: str | None = None
    """ada=2,bo=1; or roles; or activity."""

    guests: Annotated[list[str] | None, Parameter(name="--guest")] = None
    """A new member with a few ratings: 'Dee:Heat (1995)=5,318=4'. Repeat it for each guest."""

    past: list[str] | None = None
    """The items of one earlier evening; repeat it for each, oldest first. Or: history."""

    satisfaction: str | None = None
    """Options of the satisfaction model: decay=0.8,assimilation=0.2."""

    private: bool = False
    """Keep every member's ratings out of the result."""

    def parse(self, rec: "Recommender") -> "RecommendOptions":
        """Split the lists. A title may hold commas, so this needs the catalogue."""
        from settee.recommend import RecommendOptions
        from settee.recommend.item_filters import WATCHLISTS

        def items(texts: list[str] | None) -> list[str] | None:
            return texts and [name for text in texts for name in split(text, rec.item_names)]

        def candidates(text: str) -> list[str]:
            is_file = text not in rec.item_names and _looks_like_a_file(text)
            return _read_candidates(text, rec) if is_file else split(text, rec.item_names)

        among = self.among or [""]
        listed = self.among and [name for text in self.among for name in candidates(text)]
        by_rule = self.weights is None or "=" not in self.weights
        guests: dict[str, dict[str, float]] = {}
        for guest in self.guests or ():
            name, _, ratings = guest.partition(":")
            guests.setdefault(name.strip(), {}).update(numbers(ratings))
        past = [split(evening, rec.item_names) for evening in self.past or ()] or None
        parsed = {
            "among": among[0] if among[0] in WATCHLISTS else listed,
            "exclude": items(self.exclude),
            "like": items(self.like),
            "weights": self.weights if by_rule else numbers(self.weights or ""),
            "guests": guests or None,
            "past": "history" if self.past == ["history"] else past,
        }
        return RecommendOptions.of(**vars(self) | parsed)


def _looks_like_a_file(text: str) -> bool:
    return os.path.isfile(text) or text.lower().endswith((".txt", ".csv", ".xlsx"))  # noqa: PTH113


def _read_candidates(path: str, rec: "Recommender") -> list[str]:
    """The ids of a file's titles. Those that match nothing are named, and left out."""
    from settee.ingest import read_title_list

    found = read_title_list(path, rec.data)
    if found.unmatched:
        count = len(found.items) + len(found.unmatched)
        say(f"{path}: {len(found.unmatched):,} of {count:,} titles could not be matched:")
        say(*(f"  {title}" for title in found.unmatched))
    if not found.items:
        raise SetteeError(f"No title in {path} is in the catalogue.")
    return found.items


def load_with_group(
    members: str | None,
    group: str | None,
    arguments: RecommendArguments,
    sources: list[str],
    reading: Reading | None,
    fitting: FitArguments | None,
) -> tuple["Recommender", str | list[str]]:
    """A Recommender, and who is watching."""
    if (members is None) == (group is None) and not (arguments.guests and members is None):
        raise SetteeError("Say who is watching, with either --members a,b,c or --group ID.")
    rec = load_or_fit(sources, reading, fitting, split(members or ""))
    return rec, split(members or "", rec.data.people) if group is None else group


def load_or_fit(
    sources: list[str],
    reading: Reading | None,
    fitting: FitArguments | None,
    names: list[str] | None = None,
) -> "Recommender":
    """DATA as a saved model, or else read and fitted."""
    from settee.bundle import is_bundle
    from settee.recommend import fit, load

    given = {
        name: value for name, value in vars(fitting or FitArguments()).items() if value is not None
    }
    if not any(map(is_bundle, sources)):
        rec = fit(read_data(sources, reading, names), **given)
        say(*rec.notes)
        return rec
    if len(sources) > 1 or (reading and reading.given()):
        raise SetteeError("A saved model comes alone. To add files, fit again from all the data.")
    rec = load(sources[0])
    if given.keys() - {"approach"}:
        saved: dict[str, Any] = {
            "model": rec.model,
            "approach": rec.asked_approach,
            "seed": rec.seed,
        }
        return fit(rec.data, **saved | given)
    return rec.using(given["approach"]) if given else rec
