"""A record in PostgreSQL: large batches, the trail's partitions, and a database that refuses writes."""

import asyncio

import psycopg
import pytest

from tests.faults.probes import PATIENCE, answer_of, insist, verify
from tests.support.server import Server
from tests.support.services import Redis
from tests.support.waiting import until


@pytest.fixture(scope="module")
def server(tmp_path_factory, postgres):
    folder = tmp_path_factory.mktemp("tables")
    with Redis(folder / "redis") as redis:
        env = {"REDIS_URL": redis.url, "DATABASE_URL": postgres.new_database(), "LIVE_API_KEY": "k" * 32}
        with Server(folder, env=env | {"LIVE_TRAIL_FOR": "PT2S"}) as server:
            yield server


@pytest.fixture
def sql(server):
    with psycopg.connect(server.env["DATABASE_URL"], autocommit=True) as connection:
        yield connection.execute


async def test_large_batches_of_different_columns_reach_one_table(server, api, board, sql):
    path = f"/v1/boards/{board}"
    await insist(api, "PUT", path, {"max_attempts": 3})
    scores = [{"player": f"P{number}", "score": number, "name": f"Ada {number}"} for number in range(1500)]
    with psycopg.connect(server.env["DATABASE_URL"]) as holding:  # So that all of them make one batch.
        holding.execute("SELECT 1 FROM live.partitions FOR UPDATE")
        await insist(api, "POST", f"{path}/scores", scores[:1])
        waiting = (
            "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
        )
        await until(lambda: sql(waiting).fetchone(), PATIENCE)
        await insist(api, "POST", f"{path}/scores", scores[1:])
    await verify(server)
    whole = "SELECT count(*) FROM live.players WHERE name > '' AND id_key > '' AND used LIKE '% 1'"
    assert sql(whole).fetchone() == (1500,)
    assert "cannot be applied" not in server.log


async def test_old_changes_go_with_their_partition_of_the_trail(api, board, sql):
    path = f"/v1/boards/{board}"
    await insist(api, "PUT", path, {})

    async def partition_with(score):
        await insist(api, "POST", f"{path}/scores", {"player": board, "score": score})
        query = "SELECT tableoid::regclass::text FROM live.trail WHERE player = %s AND score = %s"
        return (await until(lambda: sql(query, [board, score]).fetchone(), PATIENCE))[0]

    first = await partition_with(1)
    await until(lambda: sql("SELECT to_regclass(%s)", [first]).fetchone() == (None,), PATIENCE)
    assert (await insist(api, "GET", f"{path}/history", player=board))["changes"] == []
    assert (await insist(api, "GET", f"{path}/rank", player=board))["score"] == 1
    assert await partition_with(2) != first


async def test_the_server_is_not_ready_while_the_record_refuses_writes(api, board, sql):
    path, score = f"/v1/boards/{board}", {"player": "ada", "score": 5, "id": "once"}
    await insist(api, "PUT", path, {"keep": "sum"})

    async def is_unready():
        response = await api.get("/readyz")
        return response.status_code == 503 and "cannot write to the record" in response.text

    sql("""CREATE FUNCTION refuse() RETURNS trigger AS $$ BEGIN RAISE disk_full; END $$ LANGUAGE plpgsql;
        CREATE TRIGGER disk_is_full BEFORE INSERT ON live.journal EXECUTE FUNCTION refuse()""")
    sent = asyncio.create_task(api.post(f"{path}/scores", json=score))
    try:
        await until(is_unready, PATIENCE)
        assert (await api.get("/healthz")).is_success
        assert answer_of(await api.get(f"{path}/top"))
    finally:
        sql("DROP TRIGGER disk_is_full ON live.journal")
    answer_of(await sent)
    await insist(api, "GET", "/readyz")
    assert (await insist(api, "POST", f"{path}/scores", score))["score"] == 5
