"""The files that attempts carry: who gets them, and for how long they are kept."""

import pytest

from tests.api.caller import Refused, eventually, refused, unique
from tests.api.stage import Stage
from tests.support.waiting import until

GHOST = bytes(range(256)) * 4096
FIRST_TWO = {"public": True, "replays": {"top": 2}}


async def race(board, player, score, replay=None, **fields):
    """Gives the key, once the replay is uploaded."""
    key = (await board.submit(player, score, **fields))["replay_key"]
    assert await board.upload(player, key, replay or f"{player} {score}".encode())
    return key


async def marked(board, **query):
    return [entry["player"] for entry in await board.entries(**query) if entry.get("replay")]


async def is_gone(board, player, key):
    try:
        return not await board.replay(player, key=key)
    except Refused as refusal:
        return refusal.code == "not_found"


async def test_a_player_uploads_a_mebibyte_and_anyone_gets_it_as_an_attachment(anywhere):
    board = await anywhere.create(
        **FIRST_TWO, player_submit=True, windows=["all", "daily"], open_groups=["eu"]
    )
    player = await board.seen_by("player", player="A")
    async with board.watch() as view:
        key = await race(player, "A", 5, GHOST, meta={"car": "red"}, groups=["eu"])
        await eventually(
            lambda: [(row.get("replay"), row["meta"]) for row in view.rows], [(True, {"car": "red"})]
        )
    assert await player.upload("A", key, b"the first one stands")
    assert await marked(board, window="daily", group="eu") == ["A"]
    response = await board.anonymous.caller.request("GET", f"{board.path}/replay", params={"player": "A"})
    assert response.content == GHOST
    assert response.headers["content-disposition"].startswith("attachment")
    assert (response.headers["content-type"], response.headers["x-content-type-options"]) == (
        "application/octet-stream",
        "nosniff",
    )


async def test_what_cannot_be_uploaded_or_read_is_refused_by_name(admin):
    board, without = await admin.create(replays={"top": 2}, player_submit=True), await admin.create()
    key = await race(board, "A", 5)
    with refused(413, "too_large", "1,048,576"):
        await board.upload("A", key, GHOST + b"!")
    with refused(422, "invalid", "empty"):
        await board.upload("A", key, b"")
    with refused(409, "conflict", "replays"):
        await without.upload("A", key, b"x")
    with refused(403, "forbidden"):
        await (await board.seen_by("player", player="B")).upload("A", key, b"x")
    with refused(404, "unknown_board"):
        await board.anonymous.replay("A")
    with refused(403, "forbidden"):
        await (await board.seen_by("viewer")).replay("A", key=key)
    assert "replay_key" not in await without.submit("A", 1) | await board.submit("A", 1)


async def test_only_those_of_the_first_places_are_kept(admin):
    board = await admin.create(**FIRST_TWO)
    old, pushed_out = await race(board, "A", 5), await race(board, "B", 4)
    assert not await board.upload("C", (await board.submit("C", 1))["replay_key"], b"too slow")
    await race(board, "A", 6)
    await board.submit("D", 9)
    await until(lambda: is_gone(board, "A", old))
    await until(lambda: is_gone(board, "B", pushed_out))
    assert (await marked(board), await board.replay("A")) == (["A"], b"A 6")
    await board.update(replays=None)
    await eventually(lambda: marked(board), [])


async def test_a_final_period_keeps_its_replays_until_it_is_amended(admin):
    board = await admin.create(**FIRST_TWO, windows=["season"], grace="PT0S")
    key = await race(board, "A", 5)
    await board.post("seasons", {"end": "S1"})
    old = await race(board, "A", 1)
    await race(board, "A", 2)
    await until(lambda: is_gone(board, "A", old))
    assert await board.anonymous.replay("A", period="S1") == b"A 5"
    await board.post("corrections", {"player": "A", "score": 4}, period="S1")
    assert await board.anonymous.replay("A", period="S1") == b"A 5"
    await board.delete("players", player="A", period="S1")
    await until(lambda: is_gone(board, "A", key))


async def test_a_host_judges_a_held_score_by_its_replay(admin):
    board = await admin.create(**FIRST_TWO, limits={"max": 100})
    keys = [await race(board, player, 500, id="run") for player in "AB"]
    assert (await board.submit("A", 500, id="run"))["replay_key"] == keys[0]
    held = (await board.get("held"))["held"]
    assert [await board.replay(each["player"], key=each["replay_key"]) for each in held] == [
        b"A 500",
        b"B 500",
    ]
    with refused(404, "not_found"):
        await board.anonymous.replay("A")
    for each, decision in zip(held, ("approve", "reject")):
        await board.post(f"held/{each['id']}", {"decision": decision})
    assert await board.anonymous.replay("A") == b"A 500"
    assert (await board.get("attempts", player="A"))["attempts"][0]["replay_key"] == keys[0]
    await until(lambda: is_gone(board, "B", keys[1]))


async def test_only_a_few_of_one_players_held_scores_have_one(admin):
    board = await admin.create(**FIRST_TWO, limits={"max": 100})
    keys = [(await board.submit("A", 500))["replay_key"] for _ in range(6)]
    assert [await board.upload("A", key, b"ghost") for key in keys] == [True] * 5 + [False]


async def test_a_held_score_keeps_its_replay_when_a_merge_puts_it_behind_five_others(admin):
    board = await admin.create(**FIRST_TWO, limits={"max": 100})
    for _ in range(5):
        await board.submit("A", 500)
    held, beaten = await race(board, "B", 500), await race(board, "A", 1)
    await admin.post("/v1/players/merge", {"from": "B", "into": "A", "boards": [board.name]})
    await race(board, "A", 2)
    await until(lambda: is_gone(board, "A", beaten))
    assert await board.replay("A", key=held) == b"B 500"


async def test_a_retried_submission_gets_the_key_of_its_first_try(admin):
    board = await admin.create(**FIRST_TWO)
    first, again = [await board.submit("A", 5, id="run") for _ in range(2)]
    assert (again["status"], again["replay_key"]) == ("duplicate", first["replay_key"])


async def test_a_freeze_hides_a_new_replay_and_whether_it_was_kept(admin):
    board = await admin.create(**FIRST_TWO)
    for player, score in ("A", 5), ("B", 4):
        await race(board, player, score)
    await board.post("freeze")
    submitter = await board.seen_by("submitter")
    await race(submitter, "A", 9)
    await race(submitter, "C", 1)
    assert (await board.anonymous.replay("A"), await board.replay("A")) == (b"A 5", b"A 9")
    assert await marked(board) == ["A", "B"]
    await board.post("thaw")
    assert await board.anonymous.replay("A") == b"A 9"


async def test_a_ban_hides_a_replay_and_an_erasure_deletes_it(admin):
    board, ada = await admin.create(**FIRST_TWO), unique("ada")
    key = await race(board, ada, 5, b"ghost")
    await board.post("bans", {"player": ada})
    old = await race(board, "B", 1)
    await race(board, "B", 2)
    await until(lambda: is_gone(board, "B", old))
    with refused(404, "not_found"):
        await board.anonymous.replay(ada)
    await board.delete("bans", player=ada)
    assert await board.anonymous.replay(ada) == b"ghost"
    await admin.delete("/v1/players", player=ada)
    assert await is_gone(board, ada, key)


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    with Stage(tmp_path_factory.mktemp("stage"), {"LIVE_REPLAY_BYTES": 3 * 2**19}) as stage:
        yield stage


async def test_a_setting_bounds_their_bytes_in_all(staged):
    first, second = [await staged.create(**FIRST_TWO) for _ in range(2)]
    await race(first, "A", 5, GHOST)
    key = (await second.submit("A", 5))["replay_key"]
    with refused(409, "replays_full", "LIVE_REPLAY_BYTES"):
        await second.upload("A", key, GHOST)
    assert await second.upload("A", key, GHOST[:1000])
    await second.update(limits={"max": 100})
    with refused(409, "replays_full"):  # Over half is taken.
        await second.upload("B", (await second.submit("B", 500))["replay_key"], b"ghost")
    await second.post("freeze")
    await race(await second.seen_by("submitter"), "C", 9, GHOST)
