"""Prometheus metrics. With PROMETHEUS_MULTIPROC_DIR set they add up over a host's processes."""

import os

from prometheus_client import REGISTRY, CollectorRegistry, Counter, Gauge, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5)

SUBMISSIONS = Counter("live_submissions", "Submissions taken in")
FLUSHED = Counter("live_flushed", "Submissions sent to Redis; over live_submissions, the debounce ratio")
FLUSH_TIME = Histogram("live_flush_seconds", "A flush's round trip to Redis", buckets=_SECONDS)
PUSH_LAG = Histogram("live_push_lag_seconds", "From hearing of a change to pushing it", buckets=_SECONDS)
PUSHES = Counter("live_pushes", "Snapshots, diffs and events sent to watchers")
SOCKETS = Gauge("live_sockets", "Open sockets and event feeds", multiprocess_mode="livesum")
VIEWS = Gauge("live_views", "Distinct views being watched", multiprocess_mode="livesum")
DROPS = Counter("live_drops", "Sockets dropped", ["reason"])
RESYNCS = Counter("live_resyncs", "Times that a board's views were all read again")
REFUSALS = Counter("live_refusals", "Requests refused", ["code"])
RECORDER_LAG = Histogram("live_recorder_lag_seconds", "From a flush until it is durable", buckets=_SECONDS)
RECORDED = Counter("live_recorded_changes", "Changes committed to the record")
REBUILDS = Counter("live_rebuilt_partitions", "Partitions rebuilt from the record")
ARCHIVE_FAILURES = Counter(
    "live_archive_failures", "Times that an archive file could not be written or deleted"
)
SET_ASIDE = Counter("live_set_aside_entries", "Journal entries that could not be applied to the tables")
TABLES_LAG = Histogram("live_tables_lag_seconds", "From durable until in the tables", buckets=_SECONDS)


def render() -> bytes:
    if "PROMETHEUS_MULTIPROC_DIR" not in os.environ:
        return generate_latest(REGISTRY)
    registry = CollectorRegistry()
    MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    return generate_latest(registry)
