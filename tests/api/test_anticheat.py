"""Held scores, attempts, corrections and bans."""

import asyncio

import pytest

from tests.api.caller import Refused, eventually, refused, scores, shows


async def held(board):
    return [item for page in await board.pages("held", limit=2) for item in page["held"]]


async def decide(board, item, decision):
    return await board.post(f"held/{item['id']}", {"decision": decision})


@pytest.mark.parametrize(
    ("fields", "sent", "reasons"),
    [
        ({"limits": {"min": 0, "max": 10}}, [-1, 0, 10, 11], [(-1, "min"), (11, "max")]),
        ({"limits": {"min": 59.5}, "order": "asc", "decimals": 2}, [59.5, 59.49], [(59.49, "min")]),
        ({"limits": {"max_gain": 5}}, [100, 105, 111, 1], [(111, "max_gain")]),
        ({"limits": {"max_gain": 5}, "order": "asc"}, [100, 95, 89, 200], [(89, "max_gain")]),
        ({"limits": {"max_gain": 5}, "keep": "sum"}, [6, 5, 5, -20], [(6, "max_gain")]),
    ],
)
async def test_a_limit_holds_exactly_the_scores_past_it(admin, fields, sent, reasons):
    board = await admin.create(**fields)
    await board.post("scores", [{"player": "A", "score": score} for score in sent])
    assert [(item["score"], item["reason"]) for item in await held(board)] == reasons


async def test_a_held_score_is_unseen_and_hides_no_honest_one(anywhere):
    board = await anywhere.create(limits={"max": 100}, public=True)
    async with board.anonymous.watch() as view:
        assert await board.submit("A", 999, name="Cheat", id="m1") == {"player": "A", "status": "held"}
        assert (await board.submit("A", 999, id="m1"))["status"] == "duplicate"
        await board.post("scores", [{"player": "A", "score": score} for score in (998, 7, 997)])
        await shows(view, [("A", 7)])
        assert "Cheat" not in str(view.messages)
    assert scores(await held(board)) == [("A", 999), ("A", 998), ("A", 997)]
    assert (await board.get("held"))["total"] == (await board.get("status"))["held"] == 3
    assert [change["score"] for change in (await board.get("history", player="A"))["changes"]] == [7]
    await board.update(limits={})
    assert (await board.submit("A", 500))["status"] == "applied"


async def test_an_approved_score_counts_whole_with_its_original_time(anywhere):
    board = await anywhere.create(limits={"max": 100}, subscores=[{"name": "kills", "order": "asc"}])
    fields = {"name": "Ada", "subscores": [3], "meta": {"car": "red"}}
    await board.submit("A", 500, groups=["eu"], **fields)
    await board.submit("B", 500, subscores=[3])
    await board.submit("C", 900)
    first, second, third = await held(board)
    await decide(board, third, "reject")
    await decide(board, second, "approve")
    entry = await decide(board, first, "approve")
    del entry["log_id"]
    assert entry == fields | {"status": "applied", "rank": 1, "player": "A", "score": 500, "at": first["at"]}
    assert await board.scores() == [("A", 500), ("B", 500)]
    assert (await board.scores(group="eu"), await held(board)) == ([("A", 500)], [])
    with refused(404, "not_found"):
        await decide(board, third, "approve")


async def test_two_hosts_who_approve_at_once_add_the_amount_once(anywhere):
    board = await anywhere.create(keep="sum", limits={"max": 1})
    await board.submit("A", 50)
    [item] = await held(board)
    answers = await asyncio.gather(
        *(decide(board, item, "approve") for _ in range(4)), return_exceptions=True
    )
    assert [answer.code for answer in answers if isinstance(answer, Refused)] == ["not_found"] * 3
    assert await board.scores() == [("A", 50)]


async def test_attempts_count_whether_or_not_they_improve_but_retries_do_not(anywhere):
    board = await anywhere.create(max_attempts=2)
    items = [{"player": "A", "score": score, "id": id} for score, id in [(5, 1), (5, 1), (3, 2), (9, 3)]]
    answer = await board.post("scores", items, results=True)
    assert [result["status"] for result in answer["results"]] == [
        "applied",
        "duplicate",
        "unchanged",
        "rejected",
    ]
    with refused(409, "no_attempts_left"):
        await board.submit("A", 9)
    assert (await board.get("players"))["players"][0]["attempts"] == 2
    await board.update(max_attempts=None)
    assert (await board.submit("A", 9, id=3))["score"] == 9


async def test_a_correction_goes_either_way_and_entries_with_the_same_result_follow(anywhere):
    board = await anywhere.create(
        windows=["all", "season"], subscores=[{"name": "kills"}], limits={"max": 999}
    )
    await board.submit("A", 40, groups=["qualifier"])
    typo = await board.submit("A", 500, subscores=[3], groups=["eu"])
    await board.submit("B", 60)
    async with board.watch() as view:
        entry = await board.post("corrections", {"player": "A", "score": 50})
        assert (entry["rank"], entry["score"], entry["subscores"], entry["at"]) == (2, 50, [3], typo["at"])
        await shows(view, [("B", 60), ("A", 50)])
    assert await board.scores(window="season", group="eu") == [("A", 50)]
    assert await board.scores(group="qualifier") == [("A", 40)]
    assert (await board.submit("A", 55))["status"] == "applied"
    assert (await board.post("corrections", {"player": "A", "score": 5000}))["rank"] == 1


async def test_a_ban_takes_a_player_out_and_lifting_it_puts_them_back_as_they_were(anywhere):
    board = await anywhere.create(windows=["all", "season"])
    await board.submit("A", 5, name="Ada", meta={"car": "red"}, groups=["eu"])
    await board.submit("B", 5)
    before = await board.entries()
    async with board.watch() as view:
        for _ in range(2):
            assert await board.post("bans", {"player": "A"}) == {"player": "A", "banned": True}
        await shows(view, [("B", 5)])
        with refused(403, "banned"):
            await board.submit("A", 9)
        answer = await board.post("scores", [{"player": "A", "score": 9}, {"player": "B", "score": 1}])
        assert [(item["index"], item["code"]) for item in answer["rejected"]] == [(0, "banned")]
        assert (
            await board.scores(window="season", group="eu")
            == (await board.get("search", q="Ada"))["entries"]
            == []
        )
        assert [row["player"] for row in (await board.get("players", banned=True))["players"]] == ["A"]
        await board.delete("bans", player="A")
        await eventually(lambda: view.entries, before)
    assert await board.scores(window="season", group="eu") == [("A", 5)]
    await board.submit("A", 9)
    await board.delete("bans", player="A")
    assert await board.scores() == [("A", 9), ("B", 5)]


async def test_lifting_a_ban_does_not_bring_back_a_player_who_was_removed_since(anywhere):
    board = await anywhere.create()
    await board.submit("A", 5)
    await board.post("bans", {"player": "A"})
    await board.delete("players", player="A")
    await board.delete("bans", player="A")
    assert await board.scores() == []


async def test_a_banned_players_held_score_cannot_be_approved(anywhere):
    board = await anywhere.create(limits={"max": 1})
    await board.submit("A", 50)
    [item] = await held(board)
    await board.post("bans", {"player": "A"})
    with refused(403, "banned"):
        await decide(board, item, "approve")


async def test_a_roster_names_players_before_they_score(anywhere):
    board = await anywhere.create()
    roster = [{"player": player, "name": player * 3} for player in "bBa"]
    assert await board.post("players", roster) == {"accepted": 3}
    assert await board.scores() == []
    listed = [row for page in await board.pages("players", limit=2) for row in page["players"]]
    assert listed == [{"player": p, "name": p * 3, "banned": False, "attempts": 0} for p in "Bab"]
    assert (await board.submit("a", 1))["name"] == "aaa"
    async with board.watch() as view:
        await board.post("players", [{"player": "a", "name": "Ada"}])
        await eventually(lambda: view.rows[0]["name"], "Ada")


async def test_past_the_most_held_a_cheat_is_refused_and_an_honest_score_counts(admin):
    board = await admin.create(limits={"max": 10})
    for _ in range(10):
        await board.post("scores", [{"player": "A", "score": 11}] * 10_000)
    with refused(409, "too_many_held"):
        await board.submit("A", 11)
    assert (await board.submit("A", 10))["status"] == "applied"
    assert (await board.get("status"))["held"] == 100_000
    await board.delete()


async def test_the_held_scores_of_one_player_are_listed_alone(admin):
    board = await admin.create(limits={"max": 5})
    await board.fill({"ada": 9, "zz": 8})
    page = await board.get("held", player="zz")
    assert (scores(page["held"]), page["total"]) == ([("zz", 8)], 1)
