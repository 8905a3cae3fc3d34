"""Sum the counters of several workers, through a file for each.

prometheus_client's own way maps its files into memory, so that a full disk kills every worker.
"""

import json
import os
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from prometheus_client import Metric
from prometheus_client.registry import Collector

_PERIOD = 1  # seconds
_Rows = list[Any]  # of a metric's name, a sample's name, its labels and its value


class PooledCounts(Collector):
    """This worker's counts as they are, plus the others' as they last shared them."""

    def __init__(self, own: Collector, folder: Path) -> None:
        self._own, self._file = own, folder / f"{os.getpid()}.json"
        self._sharing = threading.Lock()
        threading.Thread(target=self._keep_sharing, name="settee-counts", daemon=True).start()

    def collect(self) -> Iterator[Metric]:
        totals: dict[str, dict[Any, float]] = {}
        # Sharing first means that no later scrape, by any worker, sees a lower sum.
        for metric, name, labels, value in (*self._share(), *self._read_others()):
            sums, key = totals.setdefault(metric, {}), (name, tuple(labels.items()))
            sums[key] = sums.get(key, 0) + value
        for own in self._own.collect():
            pooled = Metric(own.name, own.documentation, own.type)
            for (name, labels), value in totals.get(own.name, {}).items():
                pooled.add_sample(name, dict(labels), value)
            yield pooled

    def _share(self) -> _Rows:
        with self._sharing:
            rows = _to_rows(self._own.collect())
            with suppress(OSError):  # answers matter more than their counts
                self._file.parent.mkdir(0o700, exist_ok=True)
                (draft := self._file.with_suffix(".new")).write_text(json.dumps(rows))
                draft.replace(self._file)
        return rows

    def _read_others(self) -> Iterator[Any]:
        for file in set(self._file.parent.glob("*.json")) - {self._file}:
            with suppress(OSError, ValueError):
                yield from json.loads(file.read_text())

    def _keep_sharing(self) -> None:
        while True:
            time.sleep(_PERIOD)
            self._share()


def _to_rows(metrics: Iterable[Metric]) -> _Rows:
    return [
        (metric.name, sample.name, sample.labels, sample.value)
        for metric in metrics
        for sample in metric.samples
        if not sample.name.endswith("_created")  # a time, which has no sum
    ]
