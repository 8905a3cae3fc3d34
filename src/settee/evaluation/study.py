"""The settings of an evaluation, and the interface of a protocol."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, replace
from itertools import product
from math import prod
from typing import Any, Protocol, TypeVar

from settee.catalogue.names import listed
from settee.data import Dataset
from settee.evaluation.findings import Findings
from settee.evaluation.groups import GROUPS, GroupSource
from settee.evaluation.splits import SPLITS, Split
from settee.models import MODELS, Model
from settee.recommend import Recommender, RecommendOptions, fit
from settee.recommend.approaches import APPROACHES, check_approach
from settee.strategies import STRATEGIES, Strategy
from settee.support.errors import SetteeError, check_range, quoted
from settee.support.specs import Registry, split_options

T = TypeVar("T")

LONGEST_LIST = 1000
_MOST_SPECS = 1000
# What every protocol asks with. Held-out rows show what was watched, with or without a certificate.
OPTIONS = RecommendOptions(unrated=True)
_NEXT_SPEC = re.compile(r",(?=[^,=:]*(?:[,:]|$))")  # a comma that is not before option=value


@dataclass(frozen=True, kw_only=True)
class Study:
    """The settings that all protocols share. Each protocol fills in those that are unset."""

    models: tuple[Model, ...] = ()
    approaches: tuple[str, ...] = ()
    strategies: tuple[Strategy, ...] = ()
    groups: tuple[GroupSource, ...] = ()
    split: Split | None = None
    k: int = 0
    other_k: tuple[int, ...] = ()  # more cut-offs, which share the fits and the scores
    seed: int = 0
    scheduler: str | None = None
    baseline: Model | None = None  # the protocol's own extra contender, with the default strategy

    def __post_init__(self) -> None:
        for approach in self.approaches:
            check_approach(approach)
        if not isinstance(self.scheduler, str | None):
            raise SetteeError(f"scheduler is an address, not {quoted(self.scheduler)}.")

    def with_defaults(self, **defaults: Any) -> "Study":
        """Fill in the unset settings. The defaults may be specs."""
        unset = {name: value for name, value in defaults.items() if not getattr(self, name)}
        return replace(self, **parse_settings(unset))

    def with_baseline(self, name: str) -> "Study":
        """Add this model as a baseline, unless one of its kind is already compared."""
        is_there = name in map(MODELS.name, self.models)
        return self if is_there else replace(self, baseline=MODELS.parse(name))

    @property
    def cutoffs(self) -> tuple[int, ...]:
        return self.k, *self.other_k

    @property
    def every_model(self) -> tuple[Model, ...]:
        return self.models if self.baseline is None else (*self.models, self.baseline)

    def is_baseline(self, model: int) -> bool:
        return model == len(self.models)

    def fit(self, data: Dataset, model: Model | str, approach: str = "members") -> Recommender:
        """Fit a copy: an object that trains its own weights would carry rows between splits."""
        with suppress(TypeError, RuntimeError):  # it holds something like a lock or a connection
            model = deepcopy(model)
        return fit(data, model=model, approach=approach, seed=self.seed)

    def refuse(self, protocol: str, *settings: str) -> None:
        for name in settings:
            if getattr(self, name):
                raise SetteeError(f"The {protocol} protocol has no use for {name}. Leave it out.")

    def specs(self) -> dict[str, Any]:
        """The settings that are set, as specs."""
        specs = {
            "models": list(map(MODELS.spec, self.models)),
            "approaches": list(self.approaches),
            "strategies": list(map(STRATEGIES.spec, self.strategies)),
            "groups": list(map(GROUPS.spec, self.groups)),
            "split": self.split and SPLITS.spec(self.split),
            "k": list(self.cutoffs) if self.other_k else self.k,
            "baseline": self.baseline and MODELS.spec(self.baseline),
        }
        return {name: spec for name, spec in specs.items() if spec} | {"seed": int(self.seed)}


class EvaluationProtocol(Protocol):
    """A way to evaluate, written as a frozen dataclass of its options."""

    def run(self, data: Dataset, study: Study) -> Findings: ...


PROTOCOLS: Registry[EvaluationProtocol] = Registry("protocol", "run")


def parse_settings(settings: dict[str, Any]) -> dict[str, Any]:
    """Parse the fields of a Study from objects, specs, lists of either, or comma-joined specs.

    >>> Study(**parse_settings({"strategies": "borda,fairness:turns=cyclic,ties=first"})).specs()
    {'strategies': ['borda', 'fairness:turns=cyclic,ties=first'], 'seed': 0}
    """
    readers: dict[str, Any] = {
        "models": lambda given: _distinct(map(MODELS.parse, _each(given))),
        "approaches": lambda given: _distinct(_each(given, APPROACHES)),
        "strategies": lambda given: _distinct(map(STRATEGIES.parse, _each(given, STRATEGIES))),
        "groups": lambda given: _distinct(map(GROUPS.parse, _each(given))),
        "split": SPLITS.parse,
    }
    given = {name: value for name, value in settings.items() if value is not None}
    if "k" in given:
        first, *others = parse_numbers("k", given["k"], 1, LONGEST_LIST)
        given |= {"k": first, "other_k": tuple(others)}
    return {name: readers[name](v) if name in readers else v for name, v in given.items()}


def parse_numbers(name: str, given: Any, low: int, high: int) -> list[int]:
    """One whole number or several, without repeats."""
    several = isinstance(given, Iterable) and not isinstance(given, str)
    numbers = list(given) if several else [given]
    for number in numbers or [given]:
        check_range(name, number, low, high, whole=True)
    return list(dict.fromkeys(map(int, numbers)))


def _each(given: Any, everything: Iterable[str] = ("all",)) -> Iterable[Any]:
    several = isinstance(given, Iterable) and not isinstance(given, str | Mapping)
    for entry in listed(given, "specs") if several else [given]:
        if not isinstance(entry, str):
            yield entry
            continue
        for spec in filter(None, map(str.strip, _NEXT_SPEC.split(entry))):
            yield from everything if spec == "all" else _expand(spec)


def _expand(spec: str) -> list[str]:
    """A spec for each combination of the values that `|` separates.

    >>> _expand("als:factors=8|16,alpha=2")
    ['als:factors=8,alpha=2', 'als:factors=16,alpha=2']
    """
    if "|" not in spec:
        return [spec]
    name, _, text = spec.partition(":")
    options = [[f"{o}={v}" for v in values.split("|")] for o, values in split_options(text).items()]
    check_range(f"The number of combinations of {name}", prod(map(len, options)), 1, _MOST_SPECS)
    return [f"{name}:{','.join(chosen)}" for chosen in product(*options)]


def _distinct(things: Iterable[T]) -> tuple[T, ...]:
    """Drop duplicates. Objects that cannot be hashed are compared by identity."""
    kept: dict[object, T] = {}
    for thing in things:
        try:
            kept.setdefault(thing, thing)
        except TypeError:
            kept.setdefault(id(thing), thing)
    return tuple(kept.values())
