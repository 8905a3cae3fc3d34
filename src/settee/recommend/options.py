"""The options of a request, as one value that every interface builds."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from datetime import datetime
from typing import Literal, Self

import polars as pl

from settee.strategies import Strategy
from settee.strategies.satisfaction import Satisfaction
from settee.support.errors import check_choice

Name = str | int  # an id; for an item, also a title
Names = Name | Iterable[Name]
HideSeen = Literal["any", "all", "past", "none"]
Evenings = Iterable[Names] | Literal["history"]


@dataclass(frozen=True, kw_only=True, eq=False)
class RecommendOptions:
    """What to offer a group, and how to choose. Each field is also a keyword of `recommend`."""

    strategy: str | Strategy | None = None
    """How to combine the members. By default the learned ranker where there is one, else
    average; with `past`, the long-term rule."""

    among: Names | None = None
    """The only candidates; or "any-watchlist" or "all-watchlists"."""

    beyond_library: bool = False
    """With a media server's library among the sources, also offer what it does not hold.
    A list in `among` does so too."""

    exclude: Names | None = None
    """Items never to offer."""

    where: str | Iterable[str] | Mapping[str, object] | pl.Expr | None = None
    """Conditions on catalogue columns, such as "year>=1990,genres=Comedy|Drama"."""

    like: Names | None = None
    """Items that the picks should be like."""

    at: str | datetime | None = None
    """A time, or "now": offer only what is on air then."""

    hide_seen: HideSeen | None = None
    """Hide what "any" member has seen, what "all" have, only the items of `past`, or "none".
    The default is "any"; "none" for series from viewing logs, and "past" for `decide`."""

    unrated: bool = False
    """With a member under 18, also offer titles with no certificate and no children's genre."""

    weights: Mapping[str, float] | Mapping[int, float] | str | None = None
    """`{person: number}`, where others keep their own weight, or 1; or "roles" or "activity"."""

    guests: Mapping[str, Mapping[str, float | None] | Names] | None = None
    """`{name: {item: rating}}` for new people, who join the group with no refit."""

    past: Evenings | Mapping[str, Evenings] | None = None
    """Earlier evenings, oldest first, each a list of items; or "history", the group's own.
    For many groups, also a mapping from each group's id to either."""

    satisfaction: Satisfaction | Mapping[str, object] | str | None = None
    """The options of the satisfaction model, such as `{"decay": 0.5}`."""

    private: bool = False
    """Keep every member's ratings out of the result."""

    @classmethod
    def of(cls, options: Self | None = None, /, **keywords: object) -> Self:
        """`options`, or the defaults, with `keywords` in place of their fields."""
        for name in keywords:
            check_choice("option", name, cls.names())
        return replace(options or cls(), **keywords)  # type: ignore[arg-type]

    @classmethod
    def names(cls) -> list[str]:
        return [field.name for field in fields(cls)]
