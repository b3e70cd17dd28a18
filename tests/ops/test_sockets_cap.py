from contextlib import AsyncExitStack

import pytest

from tests.ops.helpers import metrics, submit, top
from tests.support.server import Server
from tests.support.waiting import until
from tests.support.watcher import Watcher


@pytest.mark.parametrize(
    ("variables", "hard_limit", "cap"),
    [({"LIVE_MAX_SOCKETS": 70}, 256, 70), ({}, 160, 80)],
    ids=["by setting", "by the limit on open files"],
)
async def test_sockets_past_the_cap_are_turned_away_while_http_serves(tmp_path, variables, hard_limit, cap):
    server = Server(tmp_path, env=variables)
    # The soft limit is too low for either cap, so the server has to raise it.
    server.command[:0] = ["sh", "-c", f'ulimit -Sn 64 && ulimit -Hn {hard_limit} && exec "$@"', "sh"]
    with server:
        async with AsyncExitStack() as stack:
            watchers = [await stack.enter_async_context(Watcher(server.ws_url)) for _ in range(cap)]
            for _ in range(3):
                async with Watcher(server.ws_url) as extra:
                    await until(lambda extra=extra: extra.socket.close_code)
                assert extra.socket.close_code == 1013
            submit(server, ada=1)
            assert top(server) == [("ada", 1)]
            assert (await watchers[-1].subscribe(board="arena", view="top")).total == 1
            assert metrics(server)["live_drops_total"] == 3

            await watchers[0].socket.close()
            await until(lambda: metrics(server)["live_sockets"] == cap - 1)
            async with Watcher(server.ws_url) as latecomer:
                assert (await latecomer.request(op="ping"))["type"] == "ok"
