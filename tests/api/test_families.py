"""Families of boards, and a player's ranks and name across boards."""

import asyncio
import random
from contextlib import suppress

import pytest

from live.client import Client
from tests.api.caller import Board, Refused, eventually, refused, unique
from tests.support.waiting import until


@pytest.fixture
def prefix():
    return unique("level") + "-"


async def names(admin, prefix):
    return [*(await admin.get("/v1/players", player="anyone", boards=prefix + "*"))["boards"]]


async def test_random_scores_and_deletions_agree_with_a_model(anywhere, prefix):
    dice, model = random.Random(3), {}
    await anywhere.create(prefix + "*", keep="sum", most=4)
    for _ in range(30):
        board, player = Board(anywhere, f"{prefix}{dice.randrange(6)}"), dice.choice("ABC")
        if board.name in model and dice.random() < 0.2:
            await board.delete()
            del model[board.name]
        elif board.name in model or len(model) < 4:
            await board.submit(player, 1)
            totals = model.setdefault(board.name, {})
            totals[player] = totals.pop(player, 0) + 1
        else:
            with refused(409, "conflict", "most"):
                await board.submit(player, 1)
    expected = {
        name: (totals["A"], sorted(totals, key=lambda p: -totals[p]).index("A") + 1)
        if "A" in totals
        else None
        for name, totals in model.items()
    }
    found = (await anywhere.get("/v1/players", player="A", boards=prefix + "*"))["boards"]
    assert {name: entry and (entry["score"], entry["rank"]) for name, entry in found.items()} == expected


async def test_most_is_exact_when_boards_are_made_at_once(anywhere, prefix):
    await anywhere.create(prefix + "*", keep="sum", most=7)
    boards = [Board(anywhere, f"{prefix}{n % 15}") for n in range(45)]
    answers = await asyncio.gather(*(board.submit("A", 1) for board in boards), return_exceptions=True)
    assert [answer.code for answer in answers if isinstance(answer, Exception)] == ["conflict"] * 24
    found = (await anywhere.get("/v1/players", player="A", boards=prefix + "*"))["boards"]
    assert [entry["score"] for entry in found.values()] == [3] * 7


async def test_one_array_makes_hundreds_of_boards(admin, prefix):
    await admin.create(prefix + "*", most=200)
    items = [{"board": f"{prefix}{n}", "player": "A", "score": n} for n in range(200)]
    assert (await admin.post("/v1/scores", items))["accepted"] == 200
    found = (await admin.get("/v1/players", player="A", boards=prefix + "*"))["boards"]
    assert {name: entry["score"] for name, entry in found.items()} == {i["board"]: i["score"] for i in items}


async def test_only_a_sound_submission_of_a_trusted_caller_makes_a_board(admin, prefix):
    await admin.create(prefix + "*", player_submit=True, most=200)
    board = Board(admin, prefix + "1")
    with refused(404, "unknown_board"):
        await Board(await admin.grant("player", prefix + "*", player="A"), board.name).submit("A", 1)
    with refused(422, "invalid", "score"):
        await board.submit("A", "many")
    with refused(404, "unknown_board"):
        await board.get("top")
    assert await names(admin, prefix) == []
    await (await board.seen_by("submitter")).submit("A", 1)
    assert await names(admin, prefix) == [board.name]


async def test_the_longest_prefix_decides_and_a_change_reaches_only_later_boards(admin, prefix):
    family = await admin.create(prefix + "*", title="Level", most=5)
    await admin.create(prefix + "boss-*", title="Boss", most=200)
    boards = [Board(admin, prefix + name) for name in ("1", "boss-1", "2")]
    for board in boards[:2]:
        await board.submit("A", 1)
    assert await family.update(title="Stage") == await family.get()
    assert (await family.get())["most"] == 5
    await boards[2].submit("A", 1)
    await family.delete()
    assert [(await board.get())["title"] for board in boards] == ["Level", "Boss", "Stage"]
    with refused(404, "unknown_board"):
        await Board(admin, prefix + "3").submit("A", 1)


async def test_a_family_is_for_a_host_whose_token_covers_it(admin, prefix):
    family = await admin.create(prefix + "*", public=True, most=200)
    narrow = Board(await admin.grant("host", prefix + "1*"), family.name)
    with refused(403, "forbidden"):
        await narrow.update(most=2)
    with refused(403, "forbidden"):
        await (await family.seen_by("submitter")).delete()
    with refused(404, "unknown_board"):
        await family.anonymous.get()
    for fields, named in ({"most": 0}, "most"), ({"from": {"boards": ["a"]}}, "from"), ({"kep": 1}, "kep"):
        with refused(422, "invalid", named):
            await family.update(**fields)
    with refused(422, "invalid", "one *"):
        await admin.create("*")
    assert (await (await family.seen_by("host")).update(most=2))["most"] == 2


async def test_a_family_and_its_count_last_through_a_rebuild(staged, stage, prefix):
    family = await staged.create(prefix + "*", most=2)
    await Board(staged, prefix + "1").submit("A", 1)
    stage.redis.call("FLUSHALL")

    async def rebuilt():
        with suppress(Refused):
            return await family.get()

    await until(rebuilt)
    await Board(staged, prefix + "2").submit("A", 1)
    with refused(409, "conflict", "most"):
        await Board(staged, prefix + "3").submit("A", 1)


async def test_a_board_that_a_family_makes_joins_a_total_which_hosts_may_not_edit(admin, prefix):
    await admin.create(prefix + "*", most=200)
    total = await admin.create(**{"from": {"boards": [prefix + "*"]}})
    await admin.post("/v1/scores", [{"board": f"{prefix}{n}", "player": "A", "score": n} for n in (1, 2)])
    await eventually(total.scores, [("A", 3)])
    for method, route, body, query in [
        ("POST", "corrections", {"player": "A", "score": 1}, {}),
        ("POST", "results", [{"player": "A", "score": 1}], {}),
        ("POST", "bans", {"player": "A"}, {}),
        ("POST", "log/any/undo", None, {}),
        ("PUT", "members", [{"player": "A", "groups": ["red"]}], {}),
        ("DELETE", "bans", None, {"player": "A"}),
        ("DELETE", "players", None, {"player": "A"}),
    ]:
        with refused(409, "conflict", total.name, "made from other boards"):
            await admin.call(method, f"{total.path}/{route}", body, **query)


async def test_a_prefix_matches_only_boards_that_the_caller_may_read(admin, prefix):
    for name, public in ("open", True), ("own", False), ("other", False):
        await admin.create(prefix + name, public=public)
    assert await names(admin.using(None), prefix) == [prefix + "open"]
    assert await names(await admin.grant("viewer", prefix + "own"), prefix) == [
        prefix + "open",
        prefix + "own",
    ]


async def test_a_player_is_renamed_where_they_are_and_enrolled_nowhere(admin, prefix):
    player = unique("player")
    plain, pinned, left, never = [
        await admin.create(f"{prefix}{n}", names={"deny": ["rude"]}) for n in range(4)
    ]
    outside = await admin.create()
    for board in plain, pinned, left, outside:
        await board.submit(player, 1)
    await pinned.post("players", [{"player": player, "name": "Given"}])
    await left.delete("players", player=player)
    own = await admin.grant("player", prefix + "*", player=player)

    async def shown():
        rosters = [(await board.get("players"))["players"] for board in (plain, pinned, left, never, outside)]
        return [roster[0]["name"] if roster else None for roster in rosters]

    await own.call("PUT", "/v1/players", {"player": player, "name": "Ada"})
    with refused(409, "name_refused", prefix):
        await own.call("PUT", "/v1/players", {"player": player, "name": "R u d e"})
    with refused(403, "forbidden", "other"):
        await own.call("PUT", "/v1/players", {"player": "other", "name": "Ada"})
    assert await shown() == ["Ada", "Given", "Ada", "Ada", None]
    await admin.call("PUT", "/v1/players", {"player": player, "name": "Bo"})
    assert await shown() == ["Bo"] * 5


async def test_the_python_client_reaches_families(admin, prefix):
    player = unique("player")
    async with Client(admin.url, admin.token) as client:
        assert (await client.put_board(prefix + "*", order="asc", most=3)).order == "asc"
        await Board(admin, prefix + "1").submit(player, 5)
        await client.rename("Ada", player=player)
        [(name, standing)] = (await client.standings(player, prefix + "*")).items()
        assert (name, standing.name, standing.rank) == (prefix + "1", "Ada", 1)
        await client.delete_board(prefix + "*")


async def test_a_family_that_does_not_fit_a_total_is_refused_whichever_comes_first(admin, prefix):
    family, rule = (
        await admin.create(prefix + "*", most=5, order="asc"),
        {"from": {"boards": [prefix + "a*"]}},
    )
    with refused(422, "invalid", prefix + "*", "order"):
        await admin.create(**rule)
    nearer = await admin.create(prefix + "a*", most=5)
    total = await admin.create(**rule)
    await family.update(decimals=2)  # The nearer family makes all of the total's sources.
    for misfit in (
        lambda: nearer.update(decimals=2),
        lambda: admin.create(prefix + "ab*", most=5, decimals=2),
    ):
        with refused(422, "invalid", total.name, "decimals"):
            await misfit()
    await nearer.delete()
    with refused(422, "invalid", total.name, "order"):
        await Board(admin, prefix + "a1").submit("A", 1)
