"""What one socket, and the sockets of one address, can hold."""

import asyncio
from contextlib import AsyncExitStack

from tests.api.caller import shows
from tests.support.waiting import until


def socket_at(admin, address):
    return admin.using(None).socket(additional_headers={"X-Forwarded-For": address})


async def test_an_address_holds_only_so_many_rows_in_views_and_shared_views_are_free(admin):
    board = await admin.create(public=True)

    def page(socket, start):
        return socket.subscribe(board=board.name, view="top", limit=1000, start=start)

    async with AsyncExitStack() as stack:
        *greedy, last = [await stack.enter_async_context(socket_at(admin, "192.0.2.1")) for _ in range(4)]
        views = await asyncio.gather(*(page(greedy[n // 100], n + 1) for n in range(300)))
        assert not any(view.error for view in views)
        error = (await page(last, 301)).error
        assert error["code"] == "rate_limited" and "300,000" in error["message"]

        shared = await page(last, 1)
        async with socket_at(admin, "192.0.2.2") as neighbour:
            ordinary = await neighbour.subscribe(board=board.name, view="top", limit=10)
            await board.submit("A", 1)
            await shows(ordinary, [("A", 1)])
            await shows(shared, [("A", 1)])

        await greedy[2].request(op="unsubscribe", view=views[-1].id)
        assert not (await page(last, 301)).error


async def test_a_message_may_come_in_fragments_but_not_without_end(admin):
    async with socket_at(admin, "192.0.2.3") as watcher:
        await watcher.socket.send([" "] * 2000 + ['{"op": "ping"}'])
        assert await until(lambda: watcher.messages) == [{"type": "ok"}]
        empty_text, empty_continuation = b"\x01\x80\0\0\0\0", b"\x00\x80\0\0\0\0"
        watcher.socket.transport.write(empty_text + empty_continuation * 5000)
        assert await until(lambda: watcher.socket.close_code) == 1009


async def test_a_long_ref_is_refused(admin):
    async with socket_at(admin, "192.0.2.4") as watcher:
        await watcher.socket.send(f'{{"op": "ping", "ref": "{"r" * 257}"}}')
        [answer] = await until(lambda: watcher.messages)
    assert answer["code"] == "invalid" and "ref" in answer["message"]


async def test_a_wrong_credential_does_not_allow_long_frames(admin):
    headers = {"Authorization": "Bearer wrong"}
    async with admin.using(None).socket(additional_headers=headers) as watcher:
        await watcher.socket.send(" " * 300_000)
        assert await until(lambda: watcher.socket.close_code) == 1009


async def test_an_address_that_holds_every_socket_gives_one_up_to_another(admin):
    async with AsyncExitStack() as stack:
        hoard = [await stack.enter_async_context(socket_at(admin, "192.0.2.5")) for _ in range(21)]
        assert await until(lambda: hoard[20].socket.close_code) == 1013
        async with socket_at(admin, "192.0.2.6") as newcomer:
            assert (await newcomer.request(op="ping"))["type"] == "ok"
        assert await until(lambda: hoard[19].socket.close_code) == 1006
        assert (await hoard[0].request(op="ping"))["type"] == "ok"
