"""Names that a released version stored are found and sorted by today's rules."""

import httpx
import pytest

from tests.api.caller import Caller, ladder
from tests.api.spellings import check_spellings, submit_spellings
from tests.support.server import Server


@pytest.mark.parametrize("version", ["0.1", "0.2"])
async def test_stored_names_are_found_and_leave_nothing_when_they_change(released, version, env, tmp_path):
    async with httpx.AsyncClient(timeout=60, verify=False, trust_env=False) as http:
        with released(version) as old:
            admin = Caller(http, old.url, old.key)
            board = await admin.create("large")
            await board.fill(ladder(600))
            await submit_spellings(board)
            for name in "level-10", "level-2":
                await admin.create(name)
        with Server(tmp_path, env=env) as new:
            admin.url = new.url
            await check_spellings(board)
            listed = (await admin.get("/v1/boards", order="natural"))["boards"]
            assert [each["board"] for each in listed] == ["large", "level-2", "level-10"]
            await board.post("players", [{"player": "curly", "name": "Sean"}])
            assert (await board.get("search", q="o"))["total"] == 1
