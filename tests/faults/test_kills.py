"""kill -9 of each process of a server with default settings: a private Redis and SQLite."""

import asyncio
import contextlib
import itertools
import json
import os
import signal
from datetime import UTC, datetime, timedelta

import httpx
import pytest
import redis

from live.store.keys import CONTROL
from tests.faults.ledger import PLAYERS
from tests.faults.load import LONGEST_RUN, under_load
from tests.faults.probes import PATIENCE, answer_of, insist, redis_url_of
from tests.support.server import Server
from tests.support.waiting import until


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("kills"), "--workers", 2, env={"LIVE_ARCHIVE_AFTER": 1}) as server:
        yield server


async def kill(server, victim, rng):
    """Returns once the victim has been replaced."""
    if victim == "everything":
        await asyncio.to_thread(server.kill)
        await asyncio.to_thread(server.start)
        return
    pids = server.children()[victim]
    pid = rng.choice(pids)
    os.kill(pid, signal.SIGKILL)
    await until(lambda: len(set(server.children()[victim]) - {pid}) == len(pids), PATIENCE)


@pytest.mark.parametrize("victim", ["worker", "recorder", "redis", "everything"])
async def test_a_kill_loses_and_doubles_nothing(server, rng, victim):
    async with under_load(server, rng, workers_die=victim in ("worker", "everything"), shards=3):
        await kill(server, victim, rng)


async def test_a_kill_loses_and_doubles_nothing_on_a_banded_board(server, rng):
    async with under_load(server, rng, shards=3, exact_top=100) as load:
        for victim in ("redis", "recorder"):
            await kill(server, victim, rng)
            await load.progress()


async def test_a_kill_at_a_periods_end_leaves_each_score_in_one_season(server, rng):
    season = {"start": datetime.now(UTC).isoformat(), "every": "PT2S"}
    # A score that waits out a whole grace is late, and skips its season.
    async with under_load(server, rng, workers_die=True, season=season, grace="PT1M", shards=2) as load:
        for victim in ("recorder", "everything"):
            ends_at = datetime.fromisoformat((await load.periods("season"))[0]["ends_at"])
            moment = ends_at + timedelta(seconds=rng.uniform(-0.06, 0.01))
            await until(lambda moment=moment: datetime.now(UTC) >= moment)
            await kill(server, victim, rng)
            await load.progress()
        await insist(load.api, "PUT", load.path, {"season": {}})
        assert len(await load.periods("season")) >= 3


async def test_a_kill_as_a_season_turns_final_changes_no_final_standings(server, rng):
    async with under_load(server, rng, workers_die=True, grace="PT1S", shards=2) as load:
        paid = {}
        for season, victim in (("S1", "recorder"), ("S2", "redis")):

            async def final(season=season):
                periods = await load.periods("season")
                return any((each["period"], each["state"]) == (season, "final") for each in periods)

            await insist(load.api, "POST", f"{load.path}/seasons", {"end": season})
            await until(final, PATIENCE)
            paid[season] = await load.standings(period=season)
            await kill(server, victim, rng)
            await load.progress()
            assert await final()
        assert {season: await load.standings(period=season) for season in paid} == paid
        assert len(paid["S1"]) == len(PLAYERS)


def at_step(server, board, step, pid, over):
    """Kills `pid` as soon as the board's document names a generation under `step`."""
    with redis_url_of(server) as url, redis.Redis.from_url(url) as client:
        while not over():
            if json.loads(client.hget(CONTROL.prefix + "boards", board))[step]:
                os.kill(pid, signal.SIGKILL)
                return True


@pytest.mark.parametrize(
    ("victim", "step"), [("recorder", "loading"), ("recorder", "retired"), ("redis", "loading")]
)
async def test_a_kill_during_resharding_loses_and_doubles_nothing(server, rng, victim, step):
    async with under_load(server, rng, shards=2) as load:

        async def resharded():
            return not (await insist(load.api, "GET", load.path))["resharding"]

        [pid] = server.children()[victim]
        for shards in itertools.count(48):  # Again, if the step went by unseen.
            change = asyncio.create_task(insist(load.api, "PUT", load.path, {"shards": shards}))
            killed = await asyncio.to_thread(at_step, server, load.board, step, pid, change.done)
            await change
            await until(resharded, PATIENCE)
            if killed:
                break
        assert (await insist(load.api, "GET", load.path))["shards"] == shards


async def test_a_freeze_under_load_betrays_no_later_score_through_a_restart(server, rng):
    async def shown():
        return (await anyone.get(f"{load.path}/top")).json()

    async def spy():
        with contextlib.suppress(httpx.TransportError):
            assert answer_of(await anyone.get(f"{load.path}/top")) in (frozen, None)
        return recovered.is_set()

    async with under_load(server, rng, workers_die=True, public=True) as load, server.client() as anyone:
        del anyone.headers["Authorization"]
        await insist(load.api, "POST", f"{load.path}/freeze")
        frozen = await shown()
        assert len(frozen["entries"]) == len(PLAYERS)
        recovered = asyncio.Event()
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(until(spy, LONGEST_RUN))
            await load.progress()
            await kill(server, "everything", rng)
            await load.progress()
            recovered.set()
        assert await shown() == frozen
        await insist(load.api, "POST", f"{load.path}/thaw")
        assert await shown() != frozen
