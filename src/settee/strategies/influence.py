"""Members' weights, social influence and ages, from the `people` and `relations` tables."""

from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from settee.catalogue.ages import member_ages
from settee.data import NOBODY, Dataset, Ids, as_id, merge_rows
from settee.support.arrays import Floats, Ints
from settee.support.errors import SetteeError, check_choice, check_range, quoted, unknown

# Both tables are Settee's own; a `weight` or a `strength` in the files overrides them.
ROLES = {
    "celebrant": 2.0,
    "guest": 1.5,
    "adult": 1.0,
    "host": 1.0,
    "member": 1.0,
    "parent": 1.0,
    "partner": 1.0,
    "teen": 0.75,
    "child": 0.5,
}
KINDS = {
    "partner": 0.9,
    "parent": 0.7,
    "child": 0.7,
    "sibling": 0.6,
    "friend": 0.5,
    "colleague": 0.3,
    "rival": 0.0,
}
_MAX_WEIGHT = 10**12
_RANGES = {
    "age": (0, 150),
    "weight": (0, _MAX_WEIGHT),
    "assertiveness": (0, 1),
    "susceptibility": (0, 1),
    "strength": (0, 1),
}


@dataclass(frozen=True, eq=False)
class GroupInfluence:
    """The social effects within a batch of groups. A field is None if there is no data for it."""

    weights: Floats | None = None  # groups x members, not yet scaled
    influence: Floats | None = None  # groups x members x members: scores become influence @ scores
    contagion: Floats | None = None  # the same, for moods
    youngest: Floats | None = None  # for each group; infinite where no age is known

    def with_weights(
        self, given: Mapping[str, float], names: NDArray[np.object_]
    ) -> "GroupInfluence":
        """Override the weights of the members in `given`. `names` is groups x members."""
        weights = np.array([[given.get(name, np.nan) for name in row] for row in names])
        usual = 1 if self.weights is None else self.weights
        return replace(self, weights=np.where(np.isnan(weights), usual, weights))


Activity = Callable[[Ints], Ints]  # gives each of these people's number of ratings


def _activity_of(data: Dataset) -> Activity:
    return lambda people: data.profiles_of(people.ravel()).lengths.reshape(people.shape)


class SocialGraph:
    """People's traits and ties, indexed by person number. Index NOBODY stands for any guest."""

    def __init__(
        self, ids: Ids, people: pl.DataFrame, relations: pl.DataFrame, activity: Activity
    ) -> None:
        _check_ranges(people)
        _check_ranges(relations)
        self._ids = ids
        self._people = merge_rows(people, "person")
        self._numbers = ids.encode(self._people["person"])
        self._activity = activity
        self._weights = self._trait(self._people["weight"], 1)
        self._ages = self._trait(member_ages(self._people), np.inf)
        self._openness = self._trait(1 - self._people["assertiveness"], 0)
        self._susceptibility = self._trait(self._people["susceptibility"], 0)
        self._pairs, self._strengths = self._ties(relations)

    @classmethod
    def of(cls, data: Dataset) -> "SocialGraph":
        return cls(data.people, data.table("people"), data.table("relations"), _activity_of(data))

    def with_ratings(self, data: Dataset) -> "SocialGraph":
        """The same graph for `data`, which has the same people and relations but other ratings."""
        graph = copy(self)
        graph._activity = _activity_of(data)
        return graph

    def for_groups(self, people: Ints, weights: str | None = None) -> GroupInfluence:
        """The effects within groups x members. `weights` is "roles", "activity" or None."""
        return GroupInfluence(
            self._member_weights(people, weights),
            self._influence_matrix(people, self._openness),
            self._influence_matrix(people, self._susceptibility),
            None if self._ages is None else self._ages[people].min(axis=1),
        )

    def _member_weights(self, people: Ints, rule: str | None) -> Floats | None:
        if rule is None:
            return None if self._weights is None else self._weights[people]
        check_choice("kind of weights", rule, ("roles", "activity"))
        if rule == "roles":
            return self._role_weights()[people]
        # A share of the group's ratings (Berkovsky & Freyne 2010). A guest has an average share.
        counts = np.where(people == NOBODY, np.nan, self._activity(people))
        known = (people != NOBODY).sum(axis=1, keepdims=True)
        mean = np.nansum(counts, axis=1, keepdims=True) / np.maximum(known, 1)
        return np.where(mean > 0, np.where(people == NOBODY, mean, counts), 1.0)

    def _role_weights(self) -> Floats:
        people = self._people
        weights = self._trait(_by_label(people["role"], ROLES, people["weight"]), 1)
        if weights is None:
            raise SetteeError("Weights from roles need a people table with a role column.")
        return weights

    def _influence_matrix(self, people: Ints, openness: Floats | None) -> Floats | None:
        """Each member moves towards the others, by their openness times each tie's strength."""
        size = people.shape[1]
        if openness is None or size == 1 or not len(self._pairs) or not openness[people].any():
            return None
        pairs = self._pair(people[:, :, None], people[:, None, :])
        found = np.searchsorted(self._pairs, pairs).clip(max=len(self._pairs) - 1)
        strengths = np.where(self._pairs[found] == pairs, self._strengths[found], 0)
        pull = openness[people][:, :, None] * strengths / (size - 1)
        matrix: Floats = pull + np.eye(size) * (1 - pull.sum(axis=2, keepdims=True))
        return matrix

    def _trait(self, column: pl.Series, default: float) -> Floats | None:
        values = column.cast(pl.Float64).to_numpy()
        given = ~np.isnan(values) & (self._numbers >= 0)
        if not given.any():
            return None
        trait = np.full(len(self._ids) + 1, default, float)
        trait[self._numbers[given]] = values[given]
        return trait

    def _ties(self, relations: pl.DataFrame) -> tuple[Ints, Floats]:
        """Sorted pairs and their strengths. A tie holds both ways unless each way has its row."""
        if relations.is_empty():
            return np.empty(0, np.int64), np.empty(0)
        strengths = _by_label(relations["kind"], KINDS, relations["strength"])
        person, other = (self._ids.encode(relations[side]) for side in ("person", "other"))
        rows = np.flatnonzero((person >= 0) & (other >= 0) & (person != other))[::-1]
        stated, mirrored = self._pair(person, other)[rows], self._pair(other, person)[rows]
        pairs, first = np.unique(np.concatenate([stated, mirrored]), return_index=True)
        return pairs, np.tile(strengths.fill_null(KINDS["friend"]).to_numpy()[rows], 2)[first]

    def _pair(self, person: Ints, other: Ints) -> Ints:
        places = len(self._ids) + 1
        return person.astype(np.int64) % places * places + other % places


def parse_weights(weights: Any) -> dict[str, float] | str | None:
    """Validate the `weights` option: {person: number}, "roles" or "activity"."""
    if weights is None or isinstance(weights, str):
        return weights
    if not isinstance(weights, Mapping):
        raise SetteeError('weights is {person: number}, "roles" or "activity".')
    for name, weight in weights.items():
        check_range(f"The weight of {quoted(name)}", weight, *_RANGES["weight"])
    return {as_id(name): float(weight) for name, weight in weights.items()}


def _by_label(labels: pl.Series, values: dict[str, float], given: pl.Series) -> pl.Series:
    """The `given` numbers, with the label's value where there is none."""
    plain = labels.str.strip_chars().str.to_lowercase().replace("", None)
    for label in plain.filter(given.is_null()).drop_nulls().unique(maintain_order=True):
        if label not in values:
            error = unknown(labels.name, label, values)
            raise SetteeError(f"{error} For one of your own, fill in the {given.name} column.")
    return given.fill_null(plain.replace_strict(values, default=None, return_dtype=pl.Float64))


def _check_ranges(table: pl.DataFrame) -> None:
    for column, (low, high) in _RANGES.items():
        if column in table.columns and not table.is_empty():
            outside = table.filter(~pl.col(column).fill_nan(None).is_between(low, high))
            for person, value in outside.select("person", column).iter_rows():
                check_range(f"The {column} for {quoted(person)}", value, low, high)
