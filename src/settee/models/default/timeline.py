"""How old each rating is, on a clock that gaps, bulk entry and a few late people do not distort."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from settee.data import Events
from settee.support.arrays import Floats

DAY = 86_400 * 10**6
_CROWD = 10  # people; or a tenth of them, if that is fewer


@dataclass(frozen=True, eq=False)
class Timeline:
    """The clock counts ratings, not days, and stops when the crowd does.

    So a couple's exports from years after a public data set ended count as one sitting each, on
    that set's last day. Rows without a time are the oldest.
    """

    weights: Floats  # 1 / sqrt(the person's rows that day), since people enter old ratings in bulk
    ages: Floats  # the share of all the weight that came later: 0 is now

    @classmethod
    def of(cls, rows: Events) -> Self:
        if not len(rows):
            return cls(np.empty(0), np.empty(0))
        latest = np.maximum.reduceat(rows.time, np.flatnonzero(np.diff(rows.who, prepend=-1)))
        now = np.sort(latest)[-min(_CROWD, len(latest) // 10 + 1)]
        times, moment = np.unique(rows.time.clip(max=now), return_inverse=True)
        day = np.unique(times // DAY, return_inverse=True)[1][moment]
        sittings = rows.who.astype(np.int64) << 32 | day
        _, sitting, sizes = np.unique(sittings, return_inverse=True, return_counts=True)
        weights = (sizes**-0.5)[sitting]
        elapsed = np.bincount(moment, weights).cumsum()
        return cls(weights, 1 - (elapsed / elapsed[-1])[moment])
