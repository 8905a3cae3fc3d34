"""List and describe the registered strategies, for the command line and the docs."""

import dataclasses
from typing import Any

from settee.strategies.base import STRATEGIES, Traits
from settee.strategies.merging import can_merge

_FAMILIES = "majority", "consensus", "borderline", "satisfaction", "proportional", "package"
_FLAGS = "weighted", "remembers", "anonymous", "pareto", "prefix"


def list_strategies() -> list[str]:
    """The registered names, sorted by family with the classic families first."""

    def place(name: str) -> tuple[int, str]:
        family = traits_of(STRATEGIES[name]).family
        return (*_FAMILIES, family).index(family), name

    return sorted(STRATEGIES, key=place)


def traits_of(strategy: object) -> Traits:
    return getattr(strategy, "traits", Traits())


def describe_strategy(name: str) -> dict[str, Any]:
    rule = STRATEGIES[name]
    traits = traits_of(rule)
    flags = {flag: getattr(traits, flag) for flag in _FLAGS} | {"merges": can_merge(rule)}
    return {
        "name": name,
        "family": traits.family,
        "definition": " ".join((rule.__doc__ or "").split("\n\n")[0].split()),
        "options": {field.name: field.default for field in dataclasses.fields(rule)},  # type: ignore[arg-type]
        "source": traits.source,
        "cost": traits.cost,
        "properties": [flag for flag, holds in flags.items() if holds],
    }
