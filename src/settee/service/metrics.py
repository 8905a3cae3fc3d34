"""Prometheus metrics. Labels name routes, never paths, which hold ids and room tokens."""

import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from settee.service.live import Live
from settee.service.pooled_counts import PooledCounts

_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)
_METHODS = {"GET", "HEAD", "POST", "PUT", "DELETE"}


class _StateCollector(Collector):
    """Gauges of the snapshot that is held, which need no database."""

    def __init__(self, live: Live) -> None:
        self._live = live

    def collect(self) -> Iterator[GaugeMetricFamily]:
        now = self._live.cached()
        gauges = {
            "model_age_seconds": ("Time since the fit.", time.time() - now.model.fitted_at),
            "revision": ("The latest write that is applied.", now.revision),
            "rows_since_fit": ("Rows that are laid over the fitted data.", now.waiting),
            "rows_set_aside": ("Stored rows that cannot be applied.", now.set_aside),
        }
        if end := now.guide_end:
            gauges["guide_end_timestamp_seconds"] = ("When the guide runs out.", end.timestamp())
        for name, (text, value) in gauges.items():
            yield GaugeMetricFamily(f"settee_{name}", text, value)


class Metrics:
    def __init__(self, live: Live) -> None:
        self._state = _StateCollector(live)
        self._counts = registry = CollectorRegistry()
        self._shown: list[Collector] = [ProcessCollector(registry=None), registry]
        labels = ("method", "route", "status")
        seconds = Histogram(
            "settee_request_seconds", "Time to answer.", labels, registry=registry, buckets=_BUCKETS
        )
        self._seconds = cache(seconds.labels)
        self._refits = Counter("settee_refits", "Refits here.", ["outcome"], registry=registry)
        for outcome in ("done", "failed"):
            self._refits.labels(outcome)
        self._empty = Counter("settee_empty_answers", "Answers with no picks.", registry=registry)

    def pool(self, folder: Path) -> None:
        """Sum the counts of all the workers that name this folder."""
        self._shown = [PooledCounts(self._counts, folder)]

    def render(self) -> bytes:
        return b"".join(map(generate_latest, [self._state, *self._shown]))

    def count_request(self, method: str, route: str, status: int, seconds: float) -> None:
        self._seconds(method if method in _METHODS else "other", route, status).observe(seconds)

    def count_empty_answer(self) -> None:
        self._empty.inc()

    def count_refit(self, outcome: str) -> None:
        self._refits.labels(outcome).inc()
