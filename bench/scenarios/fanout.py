"""Pushing views to many sockets: how soon, at what cost, and what it does to reads meanwhile."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass

from bench.boards import Batch, Board, Plan
from bench.crowd import Crowd, Watcher, gathered
from bench.load import expect, percentile, steady
from bench.peers import BROADCASTERS, Broadcaster
from bench.report import NCHAN, SOCKET_IO, Measure
from bench.rig import Rig
from bench.scenarios.throughput import acknowledge
from bench.systems import System, Usage
from bench.viewers import converge, followed, viewers
from tests.support.waiting import until

ARRAYS_A_SECOND, ARRAY_SIZE = 50, 100
READS_A_SECOND = 100
PACE = 3
"""Changes a second to a paced top 100: few enough that the slowest server delivers each one."""
PACED_ROWS = 3

PACED = Measure("Top-100, equal pushes: CPU per delivery", "µs", {"recipe": 3, NCHAN: 1, SOCKET_IO: 2})


@dataclass
class Deliveries:
    usage: Usage
    count: int = 0
    bytes: int = 0

    def cost(self, *parts: str) -> float:
        """Microseconds of CPU for each delivery, in these parts of the system or else in all."""
        return sum(self.usage.cpu[part] for part in parts or self.usage.cpu) / self.count * 1e6

    def __str__(self) -> str:
        return f"{self.count:,} deliveries of {self.bytes / self.count:.0f} bytes. {self.usage}"


@contextlib.asynccontextmanager
async def counted(system: System, crowd: Crowd) -> AsyncIterator[Deliveries]:
    """The crowd must be settled when the block starts, and when it ends."""
    messages, size = crowd.messages, crowd.bytes
    with system.metered() as usage:
        deliveries = Deliveries(usage)
        yield deliveries
    deliveries.count, deliveries.bytes = crowd.messages - messages, crowd.bytes - size


async def busy(
    rig: Rig, system: System, board: Board, crowd: Crowd, view: str, extra: Callable[[Plan, int], Batch]
) -> tuple[Deliveries, list[tuple[float, Batch]]]:
    """Submits 5,000 scores a second and reads ranks meanwhile. Returns when each array was sent, too."""
    seconds = 2 * rig.options.seconds
    plan, schedule = Plan(board), steady(ARRAYS_A_SECOND, seconds)
    batches = [plan.batch(board.pick(ARRAY_SIZE - 1), 0.5) + extra(plan, n) for n in range(len(schedule))]
    arrays, ranks = [board.array(batch) for batch in batches], board.reads("rank")
    # Reads come at random moments, so that they cannot fall in step with the writes or the pushes.
    moments = sorted(board.random.uniform(0, seconds) for _ in steady(READS_A_SECOND, seconds))
    async with counted(system, crowd) as deliveries:
        writes, reads = await asyncio.gather(
            board.http.open_loop(arrays, schedule), board.http.open_loop(ranks, moments)
        )
        await converge(board, crowd)
    changed = await acknowledge(board, batches, writes) / (len(batches) * ARRAY_SIZE)
    median = Measure(f"{view}: rank reads meanwhile, median", "ms", {"recipe": 5})
    rig.record(median, system, reads.latency(0.5), f"{changed:.1%} of the submissions changed a score")
    rig.record(Measure(f"{view}: rank reads meanwhile, p99", "ms", goal=10), system, reads.latency(0.99))
    rig.record(Measure(f"{view}: submissions answered in, median", "ms"), system, writes.latency(0.5))
    return deliveries, [(writes.begun[number], batch) for number, batch in enumerate(batches)]


@contextlib.asynccontextmanager
async def weighed(rig: Rig, system: System, view: str, path: str = "/v1/ws") -> AsyncIterator[Crowd]:
    """A crowd on a fresh worker, whose growth by the end of the block is put down to the sockets."""
    before = system.worker_kib()
    async with gathered(system.http, path) as crowd:
        yield crowd
        each = (system.worker_kib() - before) / len(crowd.watchers)
        rig.record(Measure(f"{view}: worker memory a socket", "KiB", goal=30), system, each)


async def around(rig: Rig) -> None:
    """Each socket watches the rows around its own player, at 5,000 scores a second."""
    for system in rig.contenders():
        board = await system.board(rig.shape)
        await system.restart()
        async with weighed(rig, system, "Around") as crowd:
            await crowd.join(viewers(board, "around", rig.options.watchers))
            pushes = await own_scores(rig, system, board, crowd, "Around", beat={"recipe": 6})
        rig.record(Measure("Around: Redis CPU per push", "µs", {"recipe": 8}), system, pushes.cost("Redis"))
        rig.record(Measure("Around: worker CPU per push", "µs"), system, pushes.cost("worker"))


async def own_scores(
    rig: Rig, system: System, board: Board, crowd: Crowd, view: str, beat: dict[str, float]
) -> Deliveries:
    """Records how soon the followed players see their own new scores, while the board is busy."""

    def probe(plan: Plan, number: int) -> Batch:
        index = players[number % len(players)]
        olds.append(plan.scores[index])
        return plan.batch([index], changing=1)

    by_player = {viewer.index: viewer for viewer in followed(crowd)}
    players = list(by_player)
    olds: list[int] = []
    pushes, sent = await busy(rig, system, board, crowd, view, probe)
    probes = [(moment, *batch[-1]) for moment, batch in sent]
    waits = [1000 * by_player[i].wait_for(moment, old, new) for (moment, i, new), old in zip(probes, olds)]
    soon = f"{view}: submission to own view"
    rig.record(Measure(f"{soon}, median", "ms", beat), system, percentile(waits, 0.5), pushes)
    rig.record(Measure(f"{soon}, p99", "ms"), system, percentile(waits, 0.99))
    owns = [sight.own for viewer in by_player.values() for sight in viewer.sights]
    astray = Measure(f"{view}: pushes that lack the watcher's own row", "%")
    rig.record(astray, system, 100 * owns.count(None) / len(owns))
    return pushes


async def top(rig: Rig) -> None:
    """Every socket watches the top 100: first with equal pushes on every server, then under load."""
    diffs = []
    for system in rig.contenders():
        board = await system.board(rig.shape)
        await system.restart()
        async with weighed(rig, system, "Top-100") as crowd:
            diffs.append(await _paced_top(rig, system, board, crowd))
            pushes, _ = await busy(rig, system, board, crowd, "Top-100", lambda plan, _: plan.leaders(1))
        loaded = Measure("Top-100 under load: worker CPU per delivery", "µs", {"recipe": 3})
        rig.record(loaded, system, pushes.cost("worker"), pushes)
    for peer in BROADCASTERS:
        await _broadcast(rig, peer, diffs[0])


async def delivery(rig: Rig) -> None:
    """Only the equal pushes of top, beside Nchan and a bare loop of writes to the sockets."""
    diffs = []
    for system in rig.lives():
        board = await system.board(rig.shape)
        async with gathered(system.http) as crowd:
            diffs.append(await _paced_top(rig, system, board, crowd))
    for peer in BROADCASTERS:
        if diffs and peer.name != SOCKET_IO:
            await _broadcast(rig, peer, diffs[0])


async def _paced_top(rig: Rig, system: System, board: Board, crowd: Crowd) -> bytes:
    """Fills the crowd with watchers of the top 100. Returns one of the diffs, for the peers to send."""

    async def push(schedule: list[float]) -> None:
        await board.http.open_loop(map(board.array, changes), schedule)
        await converge(board, crowd)

    plan = Plan(board)
    batches = [plan.leaders(PACED_ROWS) for _ in range(1 + len(steady(PACE, rig.options.seconds)))]
    changes = iter(batches)
    await crowd.join(viewers(board, "top", rig.options.watchers))
    diff = await _paced(rig, system, crowd, push)
    board.apply(batches)
    return diff


async def _broadcast(rig: Rig, peer: Broadcaster, diff: bytes) -> None:
    async def push(schedule: list[float]) -> None:
        wanted = crowd.messages + len(schedule) * len(crowd.watchers)
        await system.http.open_loop([system.http.request("POST", "/publish", diff)] * len(schedule), schedule)
        await crowd.settle()
        await until(lambda: crowd.messages == wanted)

    if not rig.options.wants(peer.name):
        return
    with peer.server(rig.folder(), rig.options.watchers) as server:
        system = System(peer.name, server)
        async with weighed(rig, system, "Top-100", peer.path) as crowd:
            await crowd.join(Watcher(peer.greeting, followed=False) for _ in range(rig.options.watchers))
            expect("the diff arrived whole", diff in await _paced(rig, system, crowd, push), True)


async def _paced(
    rig: Rig, system: System, crowd: Crowd, push: Callable[[list[float]], Awaitable[None]]
) -> bytes:
    """Records what the pushes cost, after one to warm up. Returns the last, which every socket must have."""
    await push([0])
    async with counted(system, crowd) as pushes:
        await push(steady(PACE, rig.options.seconds))
    lasts = {watcher.last for watcher in crowd.watchers}
    expect("different last messages", len(lasts), 1)
    rig.record(PACED, system, pushes.cost(), f"{pushes.cost('worker'):.1f} µs in the worker. {pushes}")
    return lasts.pop()
