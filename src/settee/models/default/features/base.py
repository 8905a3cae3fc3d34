"""The protocol that a feature implements, and the registry of features."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import ClassVar, Protocol, Self, TypeAlias, TypeVar, cast, runtime_checkable
from weakref import WeakKeyDictionary

from settee.data import Dataset
from settee.models.base import Scorer
from settee.models.default.group_batch import GroupBatch
from settee.models.default.shortlist import LARGE
from settee.support.arrays import Bools, Columns, Floats, Ints
from settee.support.specs import Registry

T = TypeVar("T")

# Arrays by name. Each broadcasts to groups x the items asked for.
Values: TypeAlias = Mapping[str, Floats]
Priors: TypeAlias = Mapping[str, float]

_NEIGHBOURS = 150
_SPARSE, _FEW_ROWS = 50, 150_000  # rows for an average item, and in all


class FittedFeature(Protocol):
    """What a feature has learned from one Dataset. Mark it `@stored`, so that it can be saved."""

    def values(self, groups: GroupBatch, items: Columns) -> Values:
        """The feature's values. An item's value must not depend on the other `items`."""

    def extended(self, data: Dataset) -> Self:
        """This feature for a Dataset that has gained rows and items, with no refit.

        The service calls it after writes, so it should return at once if no item is new.
        """


@runtime_checkable
class Nominator(Protocol):
    """A fitted feature that can also find items for the shortlist of a large catalogue."""

    def nominate(self, groups: GroupBatch, listed: Bools, count: int) -> tuple[Ints, Ints]:
        """An index into groups x items: for each, `count` promising items among those `listed`."""


class Feature(Protocol):
    """One input to the default model. It may give several named values."""

    priors: ClassVar[Priors]  # each value's weight before training

    def fit(self, data: Dataset, context: "FitContext") -> FittedFeature | None:
        """Fit to the whole data or to a training fold. None if the data lacks what it needs."""


FEATURES: Registry[Feature] = Registry("feature", "fit")


@dataclass(frozen=True, eq=False)
class FitContext:
    """What stays the same while features are fitted to the whole data and to each fold of it."""

    whole: Dataset  # for choosing settings and reading the catalogue; its rows would leak
    seed: int = 0
    for_groups: bool = False  # whether this is the ranker, which also reads groups' histories
    member_model: Scorer | None = None  # gives the ranker's opinions, if it is not the default
    by_time: bool = False  # whether the folds are cuts in time, the only ones that teach trends
    _cache: WeakKeyDictionary[Dataset, dict[object, object]] = field(
        default_factory=WeakKeyDictionary
    )

    def cached(self, compute: Callable[[Dataset, "FitContext"], T], data: Dataset) -> T:
        """`compute(data, self)`, run once for each Dataset and shared between features."""
        results = self._cache.setdefault(data, {})
        if compute not in results:
            results[compute] = compute(data, self)
        return cast(T, results[compute])

    def remember(self, compute: Callable[[Dataset, "FitContext"], T], result: T) -> None:
        """Supply the result of `compute` for the whole data, if it is already known."""
        self._cache.setdefault(self.whole, {})[compute] = result

    @property
    def neighbours(self) -> int | None:
        """How many like-minded people to read. Only a large catalogue needs such a bound."""
        return _NEIGHBOURS if len(self.whole.items) > LARGE else None

    @property
    def is_sparse(self) -> bool:
        """Whether walks over the rows are cheap, which is also when they add most."""
        rows = len(self.whole.ratings) + self.for_groups * len(self.whole.history)
        return rows < max(_SPARSE * len(self.whole.items), _FEW_ROWS)
