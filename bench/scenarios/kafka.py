"""`live consume` against arrays over HTTP. The broker is librdkafka's mock, which runs in this process."""

import asyncio
import math
from time import perf_counter

from bench.boards import ARRAY, Board, Plan
from bench.load import PATIENCE
from bench.rig import Rig
from bench.scenarios.inputs import usual
from bench.scenarios.throughput import Work, record_ratio, send_arrays
from bench.systems import System
from tests.kafka.cluster import Consume, MockCluster
from tests.support.waiting import until

MESSAGES_A_SECOND = 50_000
"""How many are produced ahead, for each of --seconds."""
MESSAGES_A_PARTITION = 25_000
"""Well within the 5 MB that the mock keeps."""


async def kafka(rig: Rig) -> None:
    """One score a message, with its timestamp and without, against plain arrays."""
    system = rig.spare("kafka")
    board = await system.board(usual(rig))
    plain = await send_arrays(system, board, rig.options.seconds)
    for name, option in (("Kafka", "--timestamps"), ("Kafka without timestamps", "--no-timestamps")):
        work = await _consume(rig, system, board, option)
        record_ratio(rig, system, f"{name}, against plain arrays", work, plain, goal=0.8)


async def _consume(rig: Rig, system: System, board: Board, option: str) -> Work:
    """Timed from when the consumer has its partitions until the tables hold all that was waiting there."""
    batches = Plan(board).batches(math.ceil(MESSAGES_A_SECOND * rig.options.seconds / ARRAY), ARRAY)
    items = [item for batch in batches for item in board.items(batch)]
    partitions = max(4, math.ceil(len(items) / MESSAGES_A_PARTITION))
    arguments = "scores", "--board", board.name, "--group", "bench", option
    with MockCluster() as cluster:
        cluster.create("scores", partitions)
        cluster.produce("scores", items, partitions)
        log = rig.folder() / "consume.log"
        with Consume(log, cluster, system.server.url, system.server.key, *arguments) as consumer:
            await until(lambda: consumer.logged("assigned"), PATIENCE)
            system.stores["consumer"] = lambda: [consumer.pid]
            with system.metered() as usage:
                started = perf_counter()
                await asyncio.to_thread(cluster.wait_committed, "bench", "scores", len(items), partitions)
                behind = await board.catch_up([0])
                seconds = perf_counter() - started
            del system.stores["consumer"]
    changed = board.apply(batches)
    await board.check(batches[-20:])
    return Work(len(items), seconds, usage, changed, behind)
