"""What one client at its worst does to the users of another board."""

import asyncio
import itertools
import multiprocessing
import os
import resource
import signal
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, NamedTuple

from bench.boards import ARRAY, SCATTER, player_id
from bench.load import PATIENCE, Http, expect, steady
from bench.report import Measure
from bench.rig import Rig
from bench.scenarios.neighbours_noise import NOISES, Noise, Street, encode
from bench.scenarios.throughput import time_reads
from bench.systems import System, memory_kib
from tests.support.server import Server
from tests.support.services import Redis
from tests.support.waiting import until

PROBES_A_SECOND = 50
HEAD_START = 0.3
"""Seconds in which the probe opens its connections, so that it is timed on its requests alone."""
MEMORY_CAP = 2**31
"""Bytes. A worker that went wrong would fail at this, and not take the machine along."""
# Neither is a limit: one makes an archive within the run, and the other has a proxy's header read.
SETTINGS = {"LIVE_ARCHIVE_AFTER": "PT1S", "LIVE_PROXY_HOPS": "1"}
BOARDS = {
    "quiet": {},
    "archived": {"windows": ["season"], "grace": "PT0S"},
    "big": {},
    "sharded": {"shards": 100},
    "wide": {"windows": ["all", "daily", "weekly", "monthly", "season"]},
    "bulk": {},
}


class Probed(NamedTuple):
    """The 99th percentiles in milliseconds, and how many answers were refusals."""

    read: float
    write: float
    refusals: int


async def misuse(rig: Rig) -> None:
    """A rank read and a submission every 20 ms on one board, while one client misuses others."""
    rig.stop_spare()
    with ExitStack() as stack:
        folder = rig.folder(stack)
        redis = stack.enter_context(Redis(folder))
        server = stack.enter_context(Server(folder, env={"REDIS_URL": redis.url, **SETTINGS}))
        system = System("live", server, [redis], {"Redis": lambda: [redis.pid]})
        street = await _build(system.http, redis, rig.options.players)
        await _time_archive(rig, system)
        # The probe has a process of its own, so that making the noise does not delay it.
        prober = stack.enter_context(ProcessPoolExecutor(1, multiprocessing.get_context("spawn")))
        for name, noise in {"nothing": _silence, **NOISES}.items():
            worker = await _fresh_worker(server, street.admin)
            before = memory_kib(worker)
            probed = await _beside(noise, street, prober, rig.options.seconds)
            expect("the worker's pid, unless it has crashed", server.children()["worker"], [worker])
            growth = (memory_kib(worker, "VmHWM") - before) / 1024
            answers = ", ".join(f"{count:,} × {status}" for status, count in sorted(street.statuses.items()))
            note = f"reads {probed.read:.1f} ms, submissions {probed.write:.1f} ms"
            slowest = max(probed.read, probed.write)
            rig.record(Measure(f"Beside {name}: the probe's p99", "ms", goal=25), system, slowest, note)
            measure = Measure(f"Beside {name}: the worker grows by", "MiB", goal=150)
            rig.record(measure, system, growth, answers and f"The client got {answers}")
            expect(f"refusals of the probe beside {name}", probed.refusals, 0)


async def _time_archive(rig: Rig, system: System) -> None:
    players = rig.options.players

    def check(answer: dict[str, Any]) -> None:
        for entry in answer.get("entries") or [answer]:
            expect("an archived rank", entry["rank"], players - entry["score"])

    for read in "top", "rank", "around":
        picked = (player_id(n * SCATTER % players) for n in itertools.count())
        queries = ("limit=10" if read == "top" else f"player={player}" for player in picked)
        requests = (system.http.request("GET", f"/v1/boards/archived/{read}?period=S1&{q}") for q in queries)
        name = f"An archived period of {players:,}: {read}"
        await time_reads(rig, system, name, requests, check, steady(50, rig.options.seconds / 2), goal=10)


async def _silence(street: Street) -> None:
    """For comparison."""


async def _build(http: Http, redis: Redis, players: int) -> Street:
    def arrays(board: str, count: int) -> Iterator[bytes]:
        for start in range(0, count, ARRAY):
            items = [{"player": player_id(n), "score": n} for n in range(start, min(count, start + ARRAY))]
            yield http.request("POST", f"/v1/boards/{board}/scores", encode(items))

    for board, rules in BOARDS.items():
        await http.call("PUT", f"/v1/boards/{board}", {"public": True, **rules})
    await http.closed_loop(arrays("archived", players), 8)
    await http.call("POST", "/v1/boards/archived/seasons", {"end": "S1"})
    await until(lambda: not redis.call("KEYS", "*S1*"), 5 * PATIENCE)
    for board, count in ("quiet", 1000), ("big", players), ("sharded", min(players, 100_000)):
        await http.closed_loop(arrays(board, count), 8)
    few = [{"player": player_id(n), "score": n, "groups": ["few"]} for n in range(20)]
    await http.call("POST", "/v1/boards/big/scores", few)
    viewer = await http.call("POST", "/v1/tokens", {"role": "viewer", "boards": ["big"], "ttl": "P1D"})
    return Street(http, Http(http.port, viewer["token"]), players, scale=min(1, max(0.05, players / 100_000)))


async def _fresh_worker(server: Server, http: Http) -> int:
    """A used one would reuse memory that it has freed, and would remember what the last client spent."""
    [old] = server.children()["worker"]
    os.kill(old, signal.SIGTERM)
    [worker] = await until(lambda: set(server.children()["worker"]) - {old}, PATIENCE)
    resource.prlimit(worker, resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    await http.call("POST", "/v1/boards/quiet/scores", {"player": player_id(0), "score": 0})
    Path(f"/proc/{worker}/clear_refs").write_text("5")  # Starts its peak of memory afresh.
    return int(worker)


async def _beside(noise: Noise, street: Street, prober: Executor, seconds: float) -> Probed:
    street.statuses.clear()

    async def after_a_moment() -> None:
        await asyncio.sleep(HEAD_START)
        await noise(street)

    noisy, seconds = asyncio.create_task(after_a_moment()), seconds + HEAD_START
    try:
        return await asyncio.wrap_future(prober.submit(_probe, street.admin.port, street.admin.key, seconds))
    finally:
        noisy.cancel()
        with suppress(asyncio.CancelledError):
            await noisy
        street.hang_up()


def _probe(port: int, key: str, seconds: float) -> Probed:
    return asyncio.run(probe_requests(Http(port, key), seconds))


async def probe_requests(http: Http, seconds: float) -> Probed:
    schedule = steady(PROBES_A_SECOND, seconds)
    read = http.request("GET", f"/v1/boards/quiet/rank?player={player_id(1)}")
    scores = (encode({"player": os.urandom(6).hex(), "score": n}) for n in itertools.count())
    reads, writes = await asyncio.gather(
        http.open_loop(itertools.repeat(read), schedule),
        http.open_loop((http.request("POST", "/v1/boards/quiet/scores", one) for one in scores), schedule),
    )
    return Probed(reads.latency(0.99), writes.latency(0.99), http.refusals)
