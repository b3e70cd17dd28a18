"""Seeded games in which every feature meets every other, held to the reference.

A seed draws the boards' settings and the actions. `MODEL_SEEDS=100-299` plays those instead of the first few.
"""

import os
from contextlib import AsyncExitStack

import httpx
import pytest

from tests.api.caller import Caller
from tests.api.stage import Stage
from tests.api.ways import Direct
from tests.model import checking, watching
from tests.model.actions import Actions
from tests.model.table import ARCHIVE_AFTER, Table
from tests.support.services import Cluster
from tests.support.spectators import CSharpSpectator, JavaScriptSpectator, PageSpectator, PythonSpectator

_FIRST, _, _LAST = os.environ.get("MODEL_SEEDS", "0-5").partition("-")
SEEDS = range(int(_FIRST), int(_LAST or _FIRST) + 1)
SCENES, ACTIONS_IN_A_SCENE = 3, 20

_SETTINGS = {
    "LIVE_ARCHIVE_AFTER": f"PT{ARCHIVE_AFTER.total_seconds():.0f}S",
    "LIVE_EVENTS_FOR": "P3000D",
    "LIVE_TRAIL_FOR": "P3000D",
}


@pytest.fixture(scope="module")
def on_sqlite(tmp_path_factory):
    with Stage(tmp_path_factory.mktemp("stage"), _SETTINGS) as stage:
        yield stage


@pytest.fixture(scope="module")
def on_postgres(tmp_path_factory, postgres):
    with Stage(
        tmp_path_factory.mktemp("stage"), _SETTINGS | {"DATABASE_URL": postgres.new_database()}
    ) as stage:
        yield stage


@pytest.fixture(scope="module")
def on_a_cluster(tmp_path_factory):
    with Stage(tmp_path_factory.mktemp("stage"), _SETTINGS, redis=Cluster) as stage:
        yield stage


@pytest.fixture(scope="module")
def on_plain_asgi(tmp_path_factory):
    with Stage(tmp_path_factory.mktemp("stage"), _SETTINGS, plain=True) as stage:
        yield stage


@pytest.fixture
def stage(request, seed):
    stage = request.getfixturevalue(
        {0: "on_plain_asgi", 1: "on_postgres", 4: "on_postgres", 2: "on_a_cluster"}.get(seed % 7, "on_sqlite")
    )
    logged = len(stage.log)
    yield stage
    assert "Traceback" not in stage.log[logged:], stage.log[logged:]


async def _print_write(request):
    """A game that fails shows how it went."""
    if request.method != "GET" and not request.url.path.endswith(("friends", "tokens")):
        print(
            "   ",
            request.method,
            request.url.raw_path.decode(),
            request.content[:3000].decode(errors="replace"),
        )


async def play(seed, stage, client):
    async with AsyncExitStack() as stack:
        enter = stack.enter_async_context
        hooks = {"request": [_print_write]}
        http = await enter(
            httpx.AsyncClient(timeout=60, transport=Direct(), trust_env=False, event_hooks=hooks)
        )
        admin = Caller(http, stage.url, stage.key)
        table = await enter(Table(seed, stage, admin))
        actions = Actions(table)
        await actions.set_up(with_a_crowd=seed % 10 == 3)

        socket = watching.Socket(await enter(admin.socket(msgpack=seed % 2)), table.dice)
        shown = watching.as_on_the_page if client is PageSpectator else watching.as_in_a_client
        audiences = [
            watching.Views(table, socket, socket.of, public=False),
            watching.Views(table, await enter(client(stage.url, None)), shown, public=True),
        ]
        for _ in range(SCENES):
            for views in audiences:
                await views.open(2 if views.shown is watching.as_on_the_page else 5)
            for _ in range(ACTIONS_IN_A_SCENE):
                await actions.take_one()
                await checking.check_tops(table)
            await table.tick()
            await checking.check_everything(table)
            for views in audiences:
                await views.check(actions.finale)


@pytest.mark.parametrize("seed", SEEDS)
async def test_the_server_and_its_clients_show_what_the_reference_does(seed, stage):
    await play(
        seed, stage, PageSpectator if seed % 12 == 5 else (JavaScriptSpectator, PythonSpectator)[seed % 2]
    )


@pytest.mark.outside
@pytest.mark.parametrize("seed", [10**6 + seed for seed in SEEDS[::10]])
async def test_so_does_the_csharp_client(seed, stage):
    await play(seed, stage, CSharpSpectator)
