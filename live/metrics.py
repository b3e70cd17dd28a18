"""Prometheus metrics. With PROMETHEUS_MULTIPROC_DIR set they add up over a host's processes."""

import asyncio
import logging
import os
from bisect import bisect_left
from pathlib import Path

from prometheus_client import REGISTRY, CollectorRegistry, Counter, Gauge, Histogram, generate_latest, values
from prometheus_client.multiprocess import MultiProcessCollector

_FILE_SIZES = {"counter": 2**16, "gauge_livesum": 2**16, "histogram": 2**19}


def _share_through_files(folder: Path) -> bool:
    """Gives each file its room on the disk before prometheus_client maps it into memory.

    It would leave them sparse, and with the disk full, a write to a page that has no room kills the
    process with SIGBUS. A process that replaces another takes over its name, and so its files.
    """
    name = os.environ.get("LIVE_PROCESS_NAME") or str(os.getpid())
    try:
        for kind, size in _FILE_SIZES.items():
            with open(folder / f"{kind}_{name}.db", "ab") as file:
                file.write(bytes(max(0, size - file.tell())))
    except OSError as error:
        logging.getLogger(__name__).warning(
            "this process cannot share its metrics, and reports only its own", extra={"reason": error}
        )
        values.ValueClass = values.MutexValue
        return False
    values.ValueClass = values.MultiProcessValue(lambda: name)  # type: ignore[no-untyped-call]
    return True


_FOLDER = os.environ.get("PROMETHEUS_MULTIPROC_DIR")
_SHARED = bool(_FOLDER and _share_through_files(Path(_FOLDER)))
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
REPAIRS = Counter("live_repaired_partitions", "Partitions that had gone back in time, and were repaired")
ARCHIVE_FAILURES = Counter(
    "live_archive_failures", "Times that an archive file could not be written or deleted"
)
SET_ASIDE = Counter("live_set_aside_entries", "Journal entries that could not be applied to the tables")
TABLES_LAG = Histogram("live_tables_lag_seconds", "From durable until in the tables", buckets=_SECONDS)
DELIVERIES = Counter("live_webhook_deliveries", "Tries to send an event to a webhook", ["result"])
_REQUEST_TIME = Histogram("live_request_seconds", "Until the answer begins", ["route"], buckets=_SECONDS)
_LONG_REQUEST_TIME = Histogram(
    "live_long_request_seconds",
    "Until the answer begins, on routes that wait or work for long by design",
    ["route"],
    buckets=(0.1, 0.25, 0.5, 1, 2.5, 5, 10, 20, 30, 60, 120),
)


class _Tally:
    """The requests of one route that the histogram has not yet been told of."""

    __slots__ = ("counts", "seconds")

    def __init__(self) -> None:
        self.counts = [0] * (len(_SECONDS) + 1)
        self.seconds = 0.0


_tallies: dict[str, _Tally] = {}


def time_request(route: str, seconds: float) -> None:
    """`Histogram.observe` takes two locks and writes to a file, so requests are added once a second."""
    tally = _tallies.get(route)
    if tally is None:
        if not _tallies:
            asyncio.get_running_loop().call_later(1, _add_tallies)
        tally = _tallies[route] = _Tally()
    tally.counts[bisect_left(_SECONDS, seconds)] += 1
    tally.seconds += seconds


def time_long_request(route: str, seconds: float) -> None:
    """These are kept apart, so that a high `live_request_seconds` always means that something is wrong."""
    _LONG_REQUEST_TIME.labels(route).observe(seconds)


def _add_tallies() -> None:
    while _tallies:
        route, tally = _tallies.popitem()
        histogram = _REQUEST_TIME.labels(route)  # It has no public way to take many observations at once.
        histogram._sum.inc(tally.seconds)
        for bucket, count in zip(histogram._buckets, tally.counts):
            bucket.inc(count)


def render() -> bytes:
    _add_tallies()
    if not _SHARED:
        return generate_latest(REGISTRY)
    registry = CollectorRegistry()
    MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    return generate_latest(registry)
