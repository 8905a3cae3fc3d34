"""The groups to evaluate on: the data's own, or generated from its people."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import cycle, islice
from typing import ClassVar

import numpy as np
import polars as pl

from settee.data import Dataset
from settee.evaluation.findings import Findings
from settee.evaluation.similarity import mean_similarity, pairwise_similarity
from settee.strategies.wording import join_names
from settee.support.arrays import Bools, Ints
from settee.support.errors import SetteeError, check_range, counted
from settee.support.specs import Registry

_ENOUGH_REAL_GROUPS = 30
_FEW_RATINGS = 10  # someone with fewer has little or nothing held out
_ENOUGH_PEOPLE = 100
_POOL = 1000  # people compared with each other at a time
_ROUNDS = 20  # of fresh pools, before settling for fewer groups
_MOST_GROUPS, _LARGEST = 100_000, 500
_Sampler = Callable[[int, int], Iterable[Ints]]  # from a size and a number of tries, to groups


class GroupSource(ABC):
    @abstractmethod
    def form(self, data: Dataset, among: Bools, rng: np.random.Generator) -> list[Ints]:
        """Each group's people. Generated groups draw on the people that `among` marks."""


GROUPS: Registry[GroupSource] = Registry("kind of group", "form")


@GROUPS.register("real")
@dataclass(frozen=True)
class RealGroups(GroupSource):
    """The groups that the data lists."""

    def form(self, data: Dataset, among: Bools, rng: np.random.Generator) -> list[Ints]:
        return [data.membership[group] for group in range(len(data.groups))]


@GROUPS.register("random")
@dataclass(frozen=True)
class RandomGroups(GroupSource):
    """`count` different groups of people with at least `ratings` ratings to train on."""

    size: int | None = None  # by default, each size up to six in turn
    count: int = 1000
    ratings: int = 1

    smallest: ClassVar[int] = 2

    def __post_init__(self) -> None:
        if self.size is not None:
            check_range("size", self.size, self.smallest - 1, _LARGEST, whole=True)
        check_range("count", self.count, 1, _MOST_GROUPS, whole=True)
        check_range("ratings", self.ratings, 0, whole=True)

    def form(self, data: Dataset, among: Bools, rng: np.random.Generator) -> list[Ints]:
        people = np.flatnonzero(among & (data.profiles.lengths >= self.ratings))
        sizes = [self.size] if self.size else range(self.smallest, 7)
        sizes = [size for size in sizes if size <= len(people)]
        wanted = Counter(islice(cycle(sizes), self.count))
        found: dict[int, dict[frozenset[int], Ints]] = {size: {} for size in wanted}
        for _ in range(_ROUNDS):
            if short := [size for size in wanted if len(found[size]) < wanted[size]]:
                draw = self._sampler(data, people, rng)
                for size in short:
                    for group in draw(size, wanted[size]):
                        found[size].setdefault(frozenset(group.tolist()), group)
        return [group for size in wanted for group in list(found[size].values())[: wanted[size]]]

    def _sampler(self, data: Dataset, people: Ints, rng: np.random.Generator) -> _Sampler:
        return lambda size, tries: (rng.choice(people, size, replace=False) for _ in range(tries))


@dataclass(frozen=True)
class _TasteGroups(RandomGroups):
    """Groups built by Pearson correlation, a member at a time. Pairs share `ratings` items."""

    ratings: int = 5
    alike: float = 0.3
    unlike: float = 0.1

    # Whether a new member must be like all the earlier ones, or unlike them all.
    agrees: ClassVar[bool] = True
    last_agrees: ClassVar[bool] = True

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("alike", self.alike, -1, 1)
        check_range("unlike", self.unlike, -1, 1)

    def _sampler(self, data: Dataset, people: Ints, rng: np.random.Generator) -> _Sampler:
        pool = rng.permutation(people)[:_POOL]
        similarity, shared = pairwise_similarity(data, pool)
        comparable = (shared >= self.ratings) & ~np.eye(len(pool), dtype=bool)
        suits = {True: similarity >= self.alike, False: similarity <= self.unlike}

        def draw(size: int, tries: int) -> Ints:
            groups = rng.integers(len(pool), size=(min(max(tries, _POOL), 10 * _POOL), 1))
            for place in range(1, size):
                fits = comparable & suits[self.agrees if place < size - 1 else self.last_agrees]
                free: Bools = np.logical_and.reduce([fits[seat] for seat in groups.T])
                groups, free = groups[free.any(axis=1)], free[free.any(axis=1)]
                keys = free * (1 + rng.random(free.shape, np.float32))
                groups = np.column_stack([groups, keys.argmax(axis=1)])
            return pool[groups]

        return draw


@GROUPS.register("similar")
@dataclass(frozen=True)
class SimilarTasteGroups(_TasteGroups):
    """Every two members have a Pearson correlation of `alike` or more."""


@GROUPS.register("divergent")
@dataclass(frozen=True)
class DivergentGroups(_TasteGroups):
    """Every two members have a Pearson correlation of `unlike` or less."""

    agrees = last_agrees = False


@GROUPS.register("minority")
@dataclass(frozen=True)
class MinorityGroups(_TasteGroups):
    """Similar members, and a last one who diverges from each of them."""

    smallest = 3
    last_agrees = False


@dataclass(frozen=True)
class EvaluationGroups:
    """The groups of one evaluation, from all its sources."""

    members: dict[str, list[str]]
    frame: pl.DataFrame  # group, kind, size, history (the members' mean ratings), similarity
    notes: list[str]

    def __add__(self, other: "EvaluationGroups") -> "EvaluationGroups":
        frame = pl.concat([self.frame, other.frame]).unique(
            "group", keep="first", maintain_order=True
        )
        notes = list(dict.fromkeys([*self.notes, *other.notes]))
        return EvaluationGroups(self.members | other.members, frame, notes)

    def describe_lists(self, cutoffs: Sequence[int]) -> str:
        count, lengths = len(self.members), join_names([f"{k:,}" for k in cutoffs])
        people = len(set().union(*self.members.values()))
        of = f"of {people:,} {'people' if people > 1 else 'person'} in all"
        who = f"{count:,} groups, {of}, each get" if count > 1 else "One group gets"
        return f"{who} {'lists' if len(cutoffs) > 1 else 'a list'} of {lengths}"

    def attach(self, findings: Findings) -> Findings:
        """Add these groups' sizes, members and notes to a protocol's findings."""
        is_generated = (self.frame["kind"] != "real").any()
        return replace(
            findings,
            per_group=self.frame.join(findings.per_group, "group", maintain_order="right"),
            history_label="Training ratings for each member",
            members=self.members if is_generated else None,
            notes=[*self.notes, *findings.notes],
        )

    @property
    def asked(self) -> dict[str, str | list[str]]:
        """The groups as a Recommender takes them: a real one by its id."""
        kinds = self.frame.select("group", "kind").iter_rows()
        return {group: group if kind == "real" else self.members[group] for group, kind in kinds}


def default_groups(data: Dataset) -> list[str]:
    """The real groups, and random ones too where those are too few to tell contenders apart.

    Where most people have rated little, random members would have nothing held out to judge by.
    """
    if data.from_logs and not len(data.groups):
        return ["random:size=1"]  # each login may be a whole household
    lengths = data.profiles.lengths
    sparse = (lengths >= 2 * _FEW_RATINGS).sum() >= _ENOUGH_PEOPLE and np.median(
        lengths
    ) < _FEW_RATINGS
    random = f"random:ratings={_FEW_RATINGS}" if sparse else "random"
    real = int(np.count_nonzero(data.membership.sizes))
    return ["real"] * (real > 0) + [random] * (real < _ENOUGH_REAL_GROUPS)


def form_groups(
    data: Dataset,
    sources: Sequence[GroupSource],
    seed: int,
    among: Bools | None = None,
    suffix: str = "",
) -> EvaluationGroups:
    """Form the groups of every source, with notes on their members' similarity.

    Generated groups are drawn from `among` if they can be, and their names end in `suffix`.
    """
    everyone = np.ones(len(data.people), bool)
    members: dict[str, list[str]] = {}
    frames, notes = [], []
    names = np.array(data.people.names.to_list(), object)
    for place, source in enumerate(sources):
        kind = GROUPS.spec(source)
        rng = np.random.default_rng([seed, place])
        groups = source.form(data, everyone if among is None else among, rng)
        if not groups and among is not None:
            groups = source.form(data, everyone, rng)
        numbered = (f"{kind} #{n + 1}{suffix}" for n in range(len(groups)))
        ids = data.groups if isinstance(source, RealGroups) else numbered
        named = {name: people for name, people in zip(ids, groups, strict=True) if len(people)}
        if not named:
            raise SetteeError(
                "This data lists no groups. Add a groups file, or use random groups."
                if isinstance(source, RealGroups)
                else f"No groups of the kind {kind} can be formed from this data's people. "
                "Ask for a smaller size, fewer ratings, or looser limits."
            )
        members |= {name: names[people].tolist() for name, people in named.items()}
        columns = {
            "group": list(named),
            "kind": kind,
            "size": [len(people) for people in named.values()],
            "history": [round(data.profiles.lengths[people].mean()) for people in named.values()],
            "similarity": pl.Series(mean_similarity(data, list(named.values()))).fill_nan(None),
        }
        frames.append(pl.DataFrame(columns))
        notes.append(_describe(source, frames[-1]))
    return EvaluationGroups(members, pl.concat(frames), notes)


def _describe(source: GroupSource, frame: pl.DataFrame) -> str:
    note = f"{GROUPS.spec(source)} gave {counted(len(frame), 'group')}"
    if isinstance(source, RandomGroups) and len(frame) < source.count:
        note += f" (no more of the {source.count:,} asked for were found)"
    if (similarity := frame["similarity"].mean()) is not None:
        note += f", with a mean Pearson correlation between members of {similarity:.2f}"  # type: ignore[str-bytes-safe]
    return f"{note}."
