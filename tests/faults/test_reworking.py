"""A change of rules that is cut short while the board's rows are being rewritten."""

import asyncio
import contextlib
import uuid
from contextlib import closing

import httpx
import pytest

from live.record.sql.database import Record
from tests.faults.probes import PATIENCE, insist, verify
from tests.faults.test_kills import kill
from tests.support.server import Server
from tests.support.waiting import until


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("reworking")) as server:
        yield server


@pytest.mark.parametrize(
    ("victim", "players", "change", "top"),
    [
        ("recorder", 10_000, {"decimals": 2}, 10_001),
        ("everything", 10_000, {"decimals": 2, "order": "asc"}, 2),
        ("everything", 1500, {"decimals": 1, "keep": "best"}, 1500),
    ],
)
async def test_no_row_is_rewritten_twice_or_left_out(server, rng, victim, players, change, top):
    name = uuid.uuid4().hex
    path, sql = f"/v1/boards/{name}", "SELECT 1 FROM reworks r JOIN boards b ON b.id = r.board WHERE name = ?"

    def has_begun():
        with record.transaction(write=False) as db:
            return db.value(sql, name)

    async def has_ended():
        with contextlib.suppress(httpx.TransportError):
            return (await api.get(path)).json().get("resharding") is False

    async with server.client() as api:
        await insist(api, "PUT", path, {"keep": "sum"})
        for scores in range(1, players + 1), [1] * players:
            await insist(
                api, "POST", f"{path}/scores", [{"player": n, "score": s} for n, s in enumerate(scores)]
            )
        with closing(Record(f"sqlite:///{server.data_dir}/record.db")) as record:
            sent = asyncio.create_task(api.put(path, json=change))
            await until(has_begun, PATIENCE)
        await kill(server, victim, rng)
        with contextlib.suppress(httpx.TransportError):
            await sent
        await until(has_ended, PATIENCE)
        rows = (await api.get(f"{path}/export", params={"format": "csv"})).text.splitlines()[1:]
    step = 1 if change.get("order") else -1
    assert [float(row.split(",")[3]) for row in rows] == [*range(top, top + step * players, step)]
    await verify(server)
