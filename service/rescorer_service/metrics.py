"""Prometheus metrics. With several workers, each writes to a mapped file and any one sums them."""

import os
from functools import cache
from typing import Any

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Histogram,
    disable_created_metrics,
    generate_latest,
)
from prometheus_client.multiprocess import MultiProcessCollector

from rescorer.results import Result

disable_created_metrics()
_REGISTRY = CollectorRegistry()


def _counter(name: str, meaning: str, *labels: str) -> Counter:
    return Counter(f"rescorer_{name}", meaning, labels, registry=_REGISTRY)


_LATENCY = Histogram(
    "rescorer_request_seconds",
    "Time from a request's headers to its response",
    ["route", "status"],
    buckets=[0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60],
    registry=_REGISTRY,
)
_RECORDS = _counter("records", "Records rescored")
_CHANGED = _counter("top_changed", "Records whose best hypothesis is not the first pass's")
_WORDS = _counter("words", "Words in the best hypotheses")
_UNKNOWN = _counter("unknown_words", "Words in the best hypotheses that the model lacks")
_CONTEXTS = _counter("context_used", "Records that a context bore on", "context")
FAILED_RECORDS = _counter("failed_records", "Records that failed alone in a batch")
FORGOTTEN = _counter("store_failures", "Times that the conversation store was away")
RELOADS = _counter("model_reloads", "Changes to the model, loaded or refused", "outcome")


def count_request(route: str, status: int, seconds: float) -> None:
    _series(_LATENCY, route, status).observe(seconds)


def count_result(result: Result) -> None:
    best = result.hypotheses[0]
    _RECORDS.inc()
    _WORDS.inc(best.scores["words"])
    if best.scores["oov"]:
        _UNKNOWN.inc(best.scores["oov"])
    if best.first_pass_rank != 1:
        _CHANGED.inc()
    for context in result.context_used:
        _series(_CONTEXTS, context).inc()


def render() -> bytes:
    if "PROMETHEUS_MULTIPROC_DIR" not in os.environ:
        return generate_latest(_REGISTRY)
    all_workers = CollectorRegistry()
    MultiProcessCollector(all_workers)
    return generate_latest(all_workers)


@cache
def _series(metric: Counter | Histogram, *labels: object) -> Any:
    return metric.labels(*labels)
