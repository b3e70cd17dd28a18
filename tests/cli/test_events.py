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


def test_an_import_of_several_arrays_changes_the_leader_once(live, http, board, tmp_path):
    http.put(f"/v1/boards/{board}", json={"notify": {"top": 1}})
    file = tmp_path / "results.csv"
    file.write_text("player,score\n" + "".join(f"p{n:05},{n}\n" for n in range(20_001)))
    live(f"import {board} {file}")
    events = http.get("/v1/events", params={"boards": board, "wait": 10}).json()["events"]
    assert [event["data"]["entry"]["player"] for event in events] == ["p20000"]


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
