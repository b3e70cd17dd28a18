"""The feed and a webhook, while two recorders share a board's shards and are killed."""

import asyncio
import itertools

from live.ranking.addresses import shard_of
from tests.faults.probes import PATIENCE, insist
from tests.faults.test_kills import kill
from tests.support.process import Process
from tests.support.receiver import Receiver
from tests.support.server import LIVE, Server
from tests.support.services import Redis
from tests.support.waiting import until


def by_shard(players):
    return sorted(players, key=lambda player: shard_of(player.encode(), 4))


async def test_a_cursor_and_a_webhook_miss_nothing_through_killed_recorders(tmp_path, postgres, rng):
    sent, read, cursor, is_over = [], [], "", False

    async def write():
        """Every score is held, and so makes exactly one event."""
        for number in itertools.takewhile(lambda _: not is_over, itertools.count()):
            await insist(api, "POST", "/v1/boards/cup/scores", {"player": number, "score": 1, "id": number})
            sent.append(str(number))
            await read_on()

    async def read_on():
        nonlocal cursor
        page = await insist(api, "GET", "/v1/events", after=cursor, wait=0.02)
        read.extend(page["events"])
        cursor = page["next"]
        return len(read) >= len(sent)

    async def progress():
        goal = len(sent) + 10
        await until(lambda: len(read) >= goal, PATIENCE)

    def delivered():
        return [*{request.json["id"]: request.json for request in receiver.requests}.values()]

    with Redis(tmp_path / "redis") as redis:
        env = {"REDIS_URL": redis.url, "DATABASE_URL": postgres.new_database(), "LIVE_API_KEY": "k" * 32}
        async with Receiver() as receiver:
            with (
                Server(tmp_path, env=env) as server,
                Process(tmp_path / "recorder.log", [LIVE, "record"], env=server.env) as other,
            ):
                async with server.client() as api:
                    await insist(api, "PUT", "/v1/boards/cup", {"shards": 4, "limits": {"max": 0}})
                    await insist(api, "PUT", "/v1/webhooks/all", {"url": receiver.url})
                    writing = asyncio.create_task(write())
                    await progress()
                    await progress()
                    await kill(server, "recorder", rng)
                    await progress()
                    await asyncio.to_thread(other.kill)
                    await progress()
                    is_over = True
                    await writing
                    await until(read_on, PATIENCE)
                    await until(lambda: len(delivered()) >= len(read), PATIENCE)
    assert by_shard(event["data"]["player"] for event in read) == by_shard(sent)
    assert delivered() == read
