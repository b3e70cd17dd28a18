"""Whether memory stays flat while clients come and go."""

import asyncio
import gc
import itertools
import math
from collections.abc import Iterator

from bench.boards import Board, Plan, Shape
from bench.crowd import Crowd, gathered
from bench.report import Measure
from bench.rig import Rig
from bench.scenarios.soak_features import Festival
from bench.systems import memory_kib, say
from bench.viewers import FOLLOWED, Kind, Viewer, converge
from tests.support.receiver import Receiver

STEP = 2
"""Seconds between arrays of 100 submissions. Each moves nearly every view."""
TURNOVER = 0.02
"""The share of the clients that is replaced at each step."""
SAMPLES = 10
KINDS: list[Kind] = [*["around"] * 15, *["top"] * 4, "friends"]


async def soak(rig: Rig) -> None:
    """Half of --watchers for ten minutes, each replaced after 100 seconds, beside every feature."""
    system, size = rig.spare("soak"), max(rig.options.watchers // 2, 1)
    board = await system.board(Shape(rig.options.players // 20))
    await system.restart()
    pids = {part: pid for part, [pid] in system.parts().items()}
    empty, plan, arrivals = system.worker_kib(), Plan(board), _arrivals(board, size)
    steps = math.ceil(rig.options.long / STEP / SAMPLES)
    samples: dict[str, list[int]] = {part: [] for part in pids}
    festival = Festival(system.http)
    async with gathered(system.http, sweep_every=STEP) as crowd, Receiver() as receiver:
        await festival.open(receiver.url)
        await crowd.join(itertools.islice(arrivals, size))
        with system.metered() as usage:
            for _ in range(SAMPLES):
                for _ in range(steps):
                    pause = asyncio.sleep(rig.options.long / steps / SAMPLES)
                    await asyncio.gather(pause, _step(board, plan, crowd, arrivals), festival.step())
                    receiver.requests.clear()
                for part, pid in pids.items():
                    samples[part].append(memory_kib(pid))
                say("soak: " + ", ".join(f"{part} {kib[-1] / 1024:.1f} MiB" for part, kib in samples.items()))
                gc.collect()
        await converge(board, crowd)
    await board.check()

    clients = size + SAMPLES * steps * math.ceil(TURNOVER * size)
    note = f"{size:,} at a time, {clients:,} in all, over {usage.seconds:.0f} s. {usage}"
    each = (samples["worker"][-1] - empty) / size
    rig.record(Measure("Soak: worker memory a socket, at the end", "KiB", goal=30), system, each, note)
    for part, kib in samples.items():
        # By the second sample every client has been replaced once.
        measure = Measure(f"Soak: {part} memory at the end, against the first fifth", "%", goal=105)
        rig.record(
            measure, system, 100 * kib[-1] / kib[1], "MiB: " + ", ".join(f"{k / 1024:.1f}" for k in kib)
        )


def _arrivals(board: Board, size: int) -> Iterator[Viewer]:
    for kind in itertools.cycle(KINDS):
        yield Viewer(board, kind, board.pick(1)[0], followed=board.random.random() < FOLLOWED / size)


async def _step(board: Board, plan: Plan, crowd: Crowd, arrivals: Iterator[Viewer]) -> None:
    leaving = list(itertools.islice(crowd.watchers, math.ceil(TURNOVER * len(crowd.watchers))))
    for watcher in leaving[::2]:  # The others just vanish.
        watcher.say_goodbye()
    for watcher in leaving:
        crowd.leave(watcher)
    batch = plan.batch(board.pick(99), 0.5) + plan.leaders(1)
    await asyncio.gather(
        crowd.join(itertools.islice(arrivals, len(leaving)), at_once=4),
        board.http.closed_loop([board.array(batch)], 1),
    )
    board.apply([batch])
