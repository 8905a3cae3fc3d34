"""What one group's picks were chosen from, for explaining them."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from settee.strategies import Panel
from settee.support.arrays import Bools, Floats, Ints


class ExplanationContext(Protocol):
    """A panel of one group, and look-ups into the data. Items go by the panel's columns."""

    @property
    def panel(self) -> Panel: ...

    @property
    def members(self) -> list[str]: ...

    @property
    def private(self) -> bool:
        """Whether to hide every member's ratings, and anything that reveals them."""

    @property
    def is_table(self) -> bool:
        """Whether the scores are known ratings, and not a model's."""

    @property
    def is_group_model(self) -> bool:
        """Whether a group's scores are an outside model's, and not the ranker's log-odds."""

    @property
    def known(self) -> Mapping[str, int] | None:
        """How many usable ratings each member has given a model."""

    def ids(self, columns: Ints) -> list[str]: ...

    def title(self, column: int) -> str: ...

    def column(self, item: object) -> int | None:
        """Find an item by its id or title. None if a filter keeps it out of the panel."""

    def ratings(self, columns: Sequence[int] | Ints) -> Floats:
        """Members x `columns`: their known or predicted ratings, clipped to the scale."""

    def own_ratings(self) -> Floats:
        """Members x all of the catalogue's items: their known ratings, with NaN for unrated."""

    def guessed(self, columns: Ints) -> Bools:
        """Members x `columns`: the figures that rest on little or nothing from that member."""

    def details(self, column: int) -> Mapping[str, object]:
        """The channel and times of an item that is on air; otherwise empty."""

    def remarks(self, columns: Ints) -> list[list[str]]:
        """For each item, sentences that link it to the members, such as a watchlist."""

    def why_excluded(self, item: object) -> str:
        """A sentence with every reason that an item is not a candidate."""
