"""Groups that last: a player's submissions count there without naming them."""

import random
from collections import defaultdict

import pytest

from tests.api.caller import refused, unique


async def enrol(board, **groups):
    body = [{"player": player, "groups": own} for player, own in groups.items()]
    assert await board.caller.call("PUT", f"{board.path}/members", body) == {"accepted": len(body)}


@pytest.mark.parametrize("keep", ["best", "sum"])
async def test_random_joining_leaving_and_scoring_agree_with_a_model(anywhere, keep):
    dice, board = random.Random(keep), await anywhere.create(keep=keep, windows=["all", "season"])
    players, clans = [f"p{n}" for n in range(6)], ["red", "blue", "grün ü"]
    lasting, model = defaultdict(list), defaultdict(dict)
    for move in range(50):
        if move == 25:
            await board.reshard(3)
        if dice.random() < 0.35:
            player = dice.choice(players)
            lasting[player] = dice.sample(clans, dice.randrange(3))
            await enrol(board, **{player: lasting[player]})
            continue
        tags = {"groups": [dice.choice(clans)]} if dice.random() < 0.3 else {}
        items = [{"player": dice.choice(players), "score": dice.randrange(100), **tags} for _ in range(4)]
        await board.post("scores", items)
        for item in items:
            for group in {None, *lasting[item["player"]], *item.get("groups", ())}:
                old, new = model[group].get(item["player"], 0), item["score"]
                model[group][item["player"]] = old + new if keep == "sum" else max(old, new)
    for group, expected in model.items():
        for window in "all", "season":
            assert dict(await board.scores(group=group, window=window)) == expected
    roster = (await board.get("players"))["players"]
    assert {row["player"]: row["groups"] for row in roster} == {p: own for p, own in lasting.items() if own}


async def test_a_full_array_counts_in_eight_groups_of_every_player(admin):
    board, groups = await admin.create(), [f"g{n}" for n in range(8)]
    scores = {f"p{n}": n for n in range(1200)}
    await enrol(board, **dict.fromkeys(scores, groups))
    await board.fill(scores)
    assert (await board.get("groups"))["groups"] == [{"group": group, "total": 1200} for group in groups]


async def test_a_held_score_counts_where_its_player_was_when_it_came(admin):
    board = await admin.create(limits={"max": 9})
    await enrol(board, A=["red"])
    await board.submit("A", 50, groups=[f"g{n}" for n in range(8)])
    await enrol(board, A=["blue"])
    [held] = (await board.get("held"))["held"]
    await board.post(f"held/{held['id']}", {"decision": "approve"})
    assert [await board.scores(group=group) for group in ("red", "g7", "blue")] == [[("A", 50)]] * 2 + [[]]


async def test_what_a_host_sets_or_undoes_reaches_lasting_groups(admin):
    board = await admin.create(keep="sum")
    await enrol(board, A=["red"], B=["red"], C=["red"])
    await board.post("results", [{"player": "A", "score": 5}])
    await board.post("corrections", {"player": "B", "score": 3})
    typo = await board.post("scores", {"player": "C", "score": 99}, log=True)
    await board.post(f"log/{typo['log_id']}/undo")
    assert await board.scores(group="red") == await board.scores() == [("A", 5), ("B", 3)]


async def test_a_guest_may_name_and_join_only_open_groups(admin):
    board = await admin.create(guests=True, player_submit=True, open_groups=["de", "fr"])
    guest = await admin.post("/v1/guests", {"secret": unique("secret")})
    own, player = board.using(guest["token"]), guest["player"]
    await enrol(board, **{player: ["clan"]})
    await own.submit(player, 1, groups=["de"])
    await enrol(own, **{player: ["fr"]})
    await own.submit(player, 2)
    assert [dict(await board.scores(group=group))[player] for group in ("de", "fr", "clan")] == [1, 2, 2]
    with refused(403, "forbidden", "elite"):
        await own.submit(player, 3, groups=["elite"])
    with refused(403, "forbidden", "elite"):
        await enrol(own, **{player: ["elite"]})
    with refused(403, "forbidden", "other"):
        await enrol(own, other=["de"])


async def test_erasure_and_leaving_the_roster_end_a_membership(admin):
    board, erased = await admin.create(), unique("player")
    await enrol(board, **{erased: ["red"], "B": ["red"]})
    assert (await admin.get("/v1/players/export", player=erased))["boards"][board.name]["groups"] == ["red"]
    await admin.delete("/v1/players", player=erased)
    await board.delete("players", player="B", roster=True)
    await board.fill({erased: 1, "B": 2})
    assert await board.scores(group="red") == []


async def test_removal_from_a_group_leaves_final_seasons_alone_unless_one_is_named(admin):
    board = await admin.create(windows=["season"], grace="PT0S")
    await enrol(board, A=["red"])
    await board.submit("A", 1)
    await board.post("seasons", {"end": "S1"})
    await board.reaches("final", "season", "S1")
    await board.submit("A", 2)
    assert await board.delete("players", player="A", group="red") == {"removed": 1}
    assert [await board.scores(group="red", period=period) for period in ("S1", "S2")] == [[("A", 1)], []]
    assert await board.delete("players", player="A", group="red", period="S1") == {"removed": 1}
    assert (await board.scores(group="red", period="S1"), await board.scores(period="S1")) == ([], [("A", 1)])
