"""Bodies that would swell when decoded, and bodies that wait."""

import asyncio
import json
import sys
from pathlib import Path
from typing import Any

import msgpack
import pytest

from live import codec
from live.auth.budgets import MIB, Budgets
from live.auth.callers import ANONYMOUS, OWNER
from live.errors import Refusal
from live.settings import Settings
from tests.api.caller import refused

GOOD = {"player": "A", "score": 1}


def peak_mib(server):
    """Only Linux tells it. Elsewhere the refusals alone are checked."""
    if sys.platform != "linux":
        return 0
    [worker] = server.children()["worker"]
    return int(Path(f"/proc/{worker}/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024


@pytest.mark.parametrize("binary", [False, True], ids=["JSON", "MessagePack"])
async def test_a_long_body_is_refused_before_it_swells(admin, server, binary):
    board, before = await admin.create(), peak_mib(server)
    swarm = [{}] * 3_000_000
    for body, named in [
        (swarm, "10,000"),
        (GOOD | {"meta": swarm}, "expected an array"),
        ([GOOD, GOOD | {"meta": swarm}], "[1]"),
        ([GOOD | {"meta": swarm[:10_000]}] * 300, "values"),
    ]:
        content = msgpack.packb(body) if binary else json.dumps(body, separators=",:")
        headers = {"Content-Type": "application/msgpack"} if binary else {}
        with refused(413, "too_large", named):
            await admin.request("POST", f"{board.path}/scores", content=content, headers=headers)
    assert peak_mib(server) - before < 100


@pytest.mark.parametrize("binary", [False, True], ids=["JSON", "MessagePack"])
def test_an_array_is_split_into_its_items(binary):
    values = [7, "a,]", {"a": [{}, {"b": "},"}]}, [], None, 1.5, *range(20)]
    for array in values, values[:3], []:
        data = msgpack.packb(array) if binary else json.dumps(array, indent=2).encode()
        assert [codec.decode(item, Any, binary) for item in codec.items(data, binary, 200)] == array


async def test_a_malformed_request_writes_nothing_to_the_log(server):
    before = server.log
    reader, writer = await asyncio.open_connection("127.0.0.1", server.port)
    writer.write(b"?\r\n\r\n")
    assert (await reader.read()).startswith(b"HTTP/1.1 400")
    writer.close()
    assert "Invalid HTTP" not in server.log[len(before) :]


async def test_the_wrong_item_of_a_long_array_is_named_and_quoted(admin):
    board = await admin.create()
    items = [GOOD | {"name": "n" * 200}] * 9000
    with refused(422, "invalid", "[9000] is 'seven'"):
        await board.post("scores", [*items, "seven"])
    assert (await board.post("scores", items))["accepted"] == 9000


async def test_large_bodies_wait_for_their_own_board_and_never_delay_a_single_submission(admin, server):
    flooded, other = await admin.create(), await admin.create()
    reader, writer = await asyncio.open_connection("127.0.0.1", server.port)
    writer.write(
        f"POST {flooded.path}/scores HTTP/1.1\r\nAuthorization: Bearer {admin.token}\r\n"
        f"Expect: 100-continue\r\nContent-Length: {16 * MIB}\r\n\r\n".encode()
    )
    assert b"100 Continue" in await reader.readuntil(b"\r\n\r\n")  # It has its room now.
    array = [GOOD | {"name": "n" * 200}] * 3000
    waiting = asyncio.create_task(flooded.post("scores", array))
    assert (await other.post("scores", array))["accepted"] == 3000
    for board in flooded, other:
        assert (await board.submit("B", 2))["status"] == "applied"
    assert not waiting.done()
    writer.transport.abort()
    assert (await waiting)["accepted"] == 3000


async def test_bodies_are_bounded_over_all_boards_and_strangers_take_no_room_from_them():
    budgets = Budgets(Settings("", "", ""))
    with pytest.raises(Refusal, match="one caller"):
        for _ in range(4):
            await budgets.hold_body(ANONYMOUS, "192.0.2.1", "board0", MIB // 4)
    holds = [asyncio.create_task(budgets.hold_body(OWNER, "", f"board{n}", 14 * MIB)) for n in range(60)]
    await budgets.hold_body(OWNER, "", "another", 100)
    await asyncio.sleep(0)
    assert [hold.done() for hold in holds] == [True] * 3 + [False] * 57
    for hold in holds:
        hold.cancel()
    await asyncio.wait(holds)
