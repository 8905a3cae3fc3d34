"""Prometheus metrics. Labels name routes, never paths, which hold ids and room tokens."""

import os
from functools import cache

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from prometheus_client.multiprocess import MultiProcessCollector

SHARED_FOLDER = "PROMETHEUS_MULTIPROC_DIR"  # where the workers of one port pool their counts
_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)
_METHODS = {"GET", "HEAD", "POST", "PUT", "DELETE"}


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        labels = ("method", "route", "status")
        seconds = Histogram(
            "settee_request_seconds", "Time to answer.", labels, registry=registry, buckets=_BUCKETS
        )
        self._seconds = cache(seconds.labels)
        self._refits = Counter("settee_refits", "Refits here.", ["outcome"], registry=registry)
        for outcome in ("done", "failed"):
            self._refits.labels(outcome)

    def render(self) -> bytes:
        if SHARED_FOLDER not in os.environ:
            return generate_latest(self.registry)
        pooled = CollectorRegistry()
        MultiProcessCollector(pooled)  # type: ignore[no-untyped-call]
        return generate_latest(pooled)

    def count_request(self, method: str, route: str, status: int, seconds: float) -> None:
        self._seconds(method if method in _METHODS else "other", route, status).observe(seconds)

    def count_refit(self, outcome: str) -> None:
        self._refits.labels(outcome).inc()
