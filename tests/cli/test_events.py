import asyncio
import json
from subprocess import PIPE

from standardwebhooks import Webhook

from tests.support.receiver import Receiver


def test_events_are_followed_and_listed(live, http, board):
    http.put(f"/v1/boards/{board}", json={"notify": {"top": 1}})
    with live.start(f"events --boards other,{board} --types leader.changed --follow", stdout=PIPE) as follow:
        try:
            for score, player in enumerate(["ada", "bo"]):
                live(f"submit {board} {player} {score}")
                assert json.loads(follow.stdout.readline())["data"]["entry"]["player"] == player
        finally:
            follow.terminate()
    kinds = [json.loads(line)["type"] for line in live(f"events --boards {board}").splitlines()]
    assert kinds == ["leader.changed", "leader.changed", "player.overtaken"]
    assert "period.final" in live.fails("events --types final")


async def test_a_webhook_is_set_tested_listed_and_deleted(live, board):
    async def run(command, status=0):
        return (await asyncio.to_thread(live.run, f"webhook {command}", status)).stdout

    async with Receiver(204, 500) as receiver:
        secret = await run(f"set {board} {receiver.url} --boards {board}")
        assert await run(f"test {board}") == "It arrived.\n"
        assert await run(f"test {board}", 1) == "It answered 500.\n"
    headers, body, _ = receiver.requests[0]
    assert Webhook(secret.strip()).verify(body, headers)["type"] == "webhook.test"
    assert board in await run("list")
    await run(f"delete {board}")
    assert board not in await run("list")
