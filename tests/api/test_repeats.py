"""Changes that carry an idempotency key."""

import asyncio
from functools import partial

import pytest

from live.store.answers import Claim, KeptAnswer, forget_all
from live.store.connection import Store
from tests.api.caller import Refused, ladder, refused, unique
from tests.api.traces import keys_with
from tests.support.server import Server
from tests.support.waiting import until


async def test_a_repeat_gets_the_first_answer_from_any_worker_and_does_nothing(anywhere):
    board, key = await anywhere.create(), unique("key")
    await board.post("freeze")
    await board.fill(ladder(3))
    first = await board.post("reveal", idempotency_key=key)
    assert await asyncio.gather(*(board.post("reveal", idempotency_key=key) for _ in range(6))) == [first] * 6
    assert (await board.post("reveal", idempotency_key=unique("key")))["remaining"] == 1
    for _ in range(2):
        assert await board.delete(idempotency_key=key) == {"deleted": True}


async def test_a_refusal_is_not_kept(admin):
    board, key = await admin.create(), unique("key")
    with refused(409, "conflict"):
        await board.post("reveal", idempotency_key=key)
    await board.post("freeze")
    assert await board.post("reveal", idempotency_key=key) == {"revealed": [], "remaining": 0}


async def test_an_answer_is_kept_for_its_own_caller_alone(admin):
    board, key = await admin.create(player_submit=True), unique("key")
    body = {"role": "viewer", "boards": [board.name]}
    callers = admin, await admin.grant("host", board.name), admin
    own, other, again = [await caller.post("/v1/tokens", body, idempotency_key=key) for caller in callers]
    assert own == again != other
    with refused(403, "forbidden"):
        await (await board.seen_by("player", player="ada")).post("scores", {"score": 1}, idempotency_key=key)


@pytest.mark.parametrize("padding", [0, 2000], ids=["short", "streamed"])
async def test_another_body_with_the_same_key_is_another_request(admin, padding):
    board, key = await admin.create(keep="sum"), unique("key")
    others = [{"player": f"other-{n}", "score": 0} for n in range(padding)]
    for score in 1, 1, 10, 10:
        await board.post("scores", [*others, {"player": "ada", "score": score}], idempotency_key=key)
    assert (await board.get("rank", player="ada"))["score"] == 11


async def test_an_erasure_drops_the_answers_but_nothing_is_done_twice(staged, stage):
    board, key, ada = await staged.create(keep="sum"), unique("key"), unique("ada")
    score = partial(board.post, "scores", idempotency_key=key)
    await score({"player": "grace", "score": 1})
    await score({"player": ada, "score": 2})
    assert any(key.startswith("live:answers:") for key in keys_with(stage, ada))
    await staged.delete("/v1/players", player=ada)
    assert not any(key.startswith("live:answer") for key in keys_with(stage, ada))
    for repeat in {"player": "grace", "score": 1}, {"player": ada, "score": 2}:
        with refused(409, "already_done"):
            await score(repeat)
    assert await board.scores() == [("grace", 1)]


async def test_an_answer_that_is_on_its_way_during_an_erasure_is_not_kept(stage):
    store = Store(stage.env["REDIS_URL"])
    kept = KeptAnswer(store, unique("digest"))
    assert await kept.claim() is Claim.GRANTED
    await forget_all(store)
    await kept.finish(b"Ada")
    assert await kept.claim() is Claim.DONE
    await store.close()


async def test_a_repeat_is_turned_away_while_the_first_request_is_at_work(call, tmp_path):
    with Server(tmp_path) as server:
        board, key = await call(server).create(), unique("key")
        with server.paused("recorder"):
            both = [
                asyncio.create_task(board.post("bans", {"player": "a"}, idempotency_key=key)) for _ in "12"
            ]
            await until(lambda: any(request.done() for request in both))
        answers = await asyncio.gather(*both, return_exceptions=True)
        assert [each.code for each in answers if isinstance(each, Refused)] == ["unavailable"]
        assert [line["action"] for line in (await board.get("log"))["log"]] == ["ban"]
