"""A strategy that returns the caller's own sequence, for `Picks.instead`."""

from dataclasses import dataclass

import numpy as np

from settee.strategies.base import BaseStrategy, Slate
from settee.strategies.panel import Panel


@dataclass(frozen=True)
class FixedOrder(BaseStrategy):
    """These columns in this order, each scored by its mean."""

    columns: tuple[int, ...]

    name = "given"
    aim = "You chose it"

    def select(self, panel: Panel, k: int) -> Slate:
        columns = np.array(self.columns[:k], int)
        return Slate(np.tile(columns, (len(panel.allowed), 1)), panel.mean()[:, columns])
