"""What the caller asked for, and the protocols that can answer it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from settee.data import Dataset
from settee.evaluation.findings import Findings
from settee.support.specs import Registry

if TYPE_CHECKING:
    from settee.evaluation.groups import GroupSource
    from settee.evaluation.splits import Split
    from settee.models import Model
    from settee.strategies import Strategy


@dataclass(frozen=True, kw_only=True)
class Study:
    """The settings that protocols share. One that is empty or None is the protocol's to choose."""

    models: tuple["Model", ...] = ()
    approaches: tuple[str, ...] = ()
    strategies: tuple["Strategy", ...] = ()
    groups: tuple["GroupSource", ...] = ()
    split: "Split | None" = None
    k: int | None = None
    seed: int = 0
    scheduler: str | None = None


class Procedure(Protocol):
    """An evaluation protocol: a frozen dataclass of its own options."""

    def run(self, data: Dataset, study: Study) -> Findings: ...


PROTOCOLS: Registry[Procedure] = Registry("protocol", "run")
