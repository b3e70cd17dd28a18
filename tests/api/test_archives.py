"""Final periods out of Redis and in files, and a player's right to a copy and to be forgotten."""

import json
import sys
from contextlib import suppress

import httpx
import pytest
from obstore.store import LocalStore, S3Store

from tests.api.agreement import check_every_read
from tests.api.caller import Refused, eventually, ranks, shows, unique
from tests.api.games import GROUPS, Game
from tests.api.stage import Stage
from tests.api.traces import keys_with, tables_with
from tests.support.process import Process, free_port
from tests.support.services import Cluster
from tests.support.waiting import until


class Bucket(Process):
    """A local S3 server."""

    def __init__(self, dir):
        port = free_port()
        self.env = {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": "test",
            "AWS_REGION": "us-east-1",
            "AWS_ALLOW_HTTP": "true",
        }
        super().__init__(dir / "s3.log", [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", port])

    def ready(self):
        with suppress(httpx.TransportError):
            return httpx.put(f"{self.env['AWS_ENDPOINT_URL']}/scores", trust_env=False, timeout=60).is_success

    def store(self, prefix):
        config = {name.lower(): value for name, value in self.env.items() if name != "AWS_ALLOW_HTTP"}
        return S3Store("scores", prefix=prefix, config=config, client_options={"allow_http": True})


@pytest.fixture(scope="module", params=["folder", "s3"])
def stage(request, tmp_path_factory):
    """One Redis, SQLite and a folder; or sharded boards on a cluster, PostgreSQL and S3."""
    dir = tmp_path_factory.mktemp("archives")
    if request.param == "folder":
        with Stage(dir, {"LIVE_ARCHIVE_URL": dir / "files"}) as stage:
            stage.files, stage.shards, stage.nodes = LocalStore(dir / "files", mkdir=True), 1, [stage.redis]
            yield stage
    else:
        database = request.getfixturevalue("postgres").new_database()
        env = {"LIVE_ARCHIVE_URL": "s3://scores/live", "DATABASE_URL": database}
        with Bucket(dir) as bucket, Stage(dir, env | bucket.env, redis=Cluster) as stage:
            stage.files, stage.shards, stage.nodes = bucket.store("live"), 3, stage.redis.nodes
            yield stage


@pytest.fixture
def admin(staged, stage):
    staged.shards = stage.shards
    return staged


def filed(stage, board, period):
    with suppress(FileNotFoundError):
        lines = bytes(stage.files.get(f"{board.name}/{period}.jsonl").bytes()).splitlines()
        return [json.loads(line) for line in lines]


@pytest.mark.parametrize("seed", [0, 11])
async def test_a_period_that_left_redis_reads_as_before(admin, stage, seed):
    game = Game(seed, now=stage.clock.time)
    board = await admin.create(**game.fields | {"windows": ["daily"]})
    marker, day = unique("marker"), game.days[0]
    items = [game.submission() for _ in range(200)]
    items.append({"player": marker, "score": 1, "at": game.midnight.isoformat()})
    await board.post("scores", items)
    game.take(items)
    assert keys_with(stage, marker)
    history = await board.get("history", player=marker, period=day)
    stage.clock.advance(days=29)
    await eventually(lambda: filed(stage, board, day), await board.entries(period=day))
    assert await board.get("history", player=marker, period=day) == history
    async with board.watch(period=day) as view:
        stage.clock.advance(days=9)
        await until(lambda: not keys_with(stage, marker))
        for group in (None, GROUPS[seed % len(GROUPS)]):
            await check_every_read(board, game, day, group, history=False)  # It is kept for 30 days.
        assert (await board.periods("daily"))[day]["state"] == "final"

        await board.delete("players", player=marker)
        game.model.remove(marker)
        await check_every_read(board, game, day, history=False)
        await eventually(lambda: view.entries, await board.entries(period=day))
        await eventually(lambda: filed(stage, board, day), view.entries)


async def test_an_archived_period_outlives_resharding_and_a_freeze(admin, stage):
    board, marker = await admin.create(windows=["daily"], public=True, shards=2), unique("marker")
    day = stage.clock.today
    await board.fill({marker: 2, "B": 1})
    await board.post("players", [{"player": "B", "name": "Bea"}])
    entries = await board.entries()
    stage.clock.advance(days=9)
    await until(lambda: not keys_with(stage, marker))
    await board.reshard(1)
    await board.post("freeze")
    await board.submit("B", 5, name="Secret")
    assert await board.anonymous.entries(period=day) == entries
    assert (await board.anonymous.get("search", q="bea", period=day))["entries"] == entries[1:]
    assert not keys_with(stage, marker)
    await board.delete("players", player=marker)
    await eventually(lambda: ranks(filed(stage, board, day)), [(1, "B")])
    assert filed(stage, board, f"{day}.groups") is None


async def test_a_file_appears_when_its_period_is_final_and_goes_with_its_board(admin, stage):
    board = await admin.create(windows=["season", "all"], grace="PT1H")
    await board.submit("A", 5, name="Ada", groups=["eu"])
    await board.post("seasons", {"end": "S1"})
    assert filed(stage, board, "S1") is None
    stage.clock.advance(hours=1)
    await eventually(lambda: filed(stage, board, "S1"), await board.entries(period="S1"))
    assert filed(stage, board, "S1.groups") == [filed(stage, board, "S1")[0] | {"group": "eu"}]
    await board.delete()
    await eventually(lambda: filed(stage, board, "S1"), None)
    assert filed(stage, board, "S1.groups") is None


@pytest.fixture
async def traces(admin, stage):
    """A player in archived, final and running periods, with a held score, a ban, log lines and a freeze."""
    player, name = unique("player"), unique("Name")
    board = await admin.create(
        windows=["daily", "all"], limits={"max": 100}, max_attempts=50, notify={"top": 3}
    )
    frozen, banning = await admin.create(shards=1), await admin.create()
    days = []
    for score, wait in [(11, 9), (12, 1), (13, 0)]:
        days.append(stage.clock.today)
        item = {
            "player": player,
            "score": score,
            "name": name,
            "groups": ["eu"],
            "meta": {"car": name},
            "id": score,
        }
        await board.post("scores", item, log=True)
        await board.submit("other", 1)
        if wait:
            stage.clock.advance(days=wait)
            await until(lambda: filed(stage, board, days[-1]))
    await board.submit(player, 999)
    await frozen.submit(player, 21, name=name)
    await frozen.post("freeze")
    await banning.submit(player, 31)
    await banning.post("bans", {"player": player})
    return player, name, days, (board, frozen, banning)


async def test_a_players_export_holds_all_that_is_kept_on_them_and_nobody_else(admin, traces):
    player, name, days, boards = traces
    text = json.dumps(await admin.get("/v1/players/export", player=player))
    held = [name, *days, *(board.name for board in boards), '"eu"', '"banned": true']
    for expected in held + [f'"score": {score}' for score in (11, 12, 13, 999, 21, 31)]:
        assert expected in text
    assert "other" not in text


async def test_an_erased_player_is_gone_from_everywhere_and_a_rebuild_does_not_bring_them_back(
    admin, stage, traces
):
    player, name, days, (board, frozen, _) = traces
    assert tables_with(stage, player)
    async with board.watch() as view, frozen.watch(audience="public") as public:
        assert await admin.delete("/v1/players", player=player) == {"boards": 3}
        await shows(view, [("other", 1)])
        await shows(public, [])
    assert tables_with(stage, player) == tables_with(stage, name) == []
    await until(lambda: not keys_with(stage, player))
    for day in days[:2]:
        anonymous, other = filed(stage, board, day)
        assert anonymous.keys() == {"player", "score", "at", "rank"} and anonymous["player"].startswith(
            "erased-"
        )
        assert (other["player"], other["rank"]) == ("other", 2)
        assert filed(stage, board, f"{day}.groups") == [anonymous | {"group": "eu"}]
    assert await admin.delete("/v1/players", player=player) == {"boards": 0}
    left = [await board.scores(period=period) for period in ("all", *days)]
    assert [len(rows) for rows in left] == [1, 2, 2, 1]

    for node in stage.nodes:
        node.call("FLUSHALL")

    async def rebuilt():
        with suppress(Refused):
            return [await board.scores(period=period) for period in ("all", *days)], await frozen.scores()

    await eventually(rebuilt, (left, []))
    await until(lambda: not keys_with(stage, player))
