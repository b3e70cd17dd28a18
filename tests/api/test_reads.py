import csv
import io
import json

import pytest

from tests.api.caller import eventually, instant, ladder, ranks, refused, scores


async def test_around_slides_inward_at_either_end(anywhere):
    board = await anywhere.create()
    await board.fill(ladder(10))
    top = await board.entries()
    for player, expected in [("p2", top[:5]), ("p5", top[2:7]), ("p10", top[5:]), ("stranger", [])]:
        assert (await board.get("around", player=player, radius=2))["entries"] == expected


async def test_equal_scores_in_pages_of_two_give_each_player_once(anywhere):
    board = await anywhere.create(ties="shared")
    await board.fill(dict.fromkeys("dcba", 5), at="2024-05-01T10:00:00Z")
    pages = await board.pages("top", limit=2)
    assert [ranks(page["entries"]) for page in pages] == [[(1, "a"), (1, "b")], [(1, "c"), (1, "d")]]


async def test_paging_gives_each_unchanged_player_once_while_others_move(anywhere):
    board = await anywhere.create(keep="latest")
    await board.fill(ladder(9))
    first = await board.get("top", limit=3)
    await board.fill({"new": 100, "newer": 101, "p9": 99})
    await board.delete("players", player="p3")
    rest = await board.entries(after=first["next"])
    assert [entry["player"] for entry in rest] == ["p4", "p5", "p6", "p7", "p8"]
    assert rest[0]["rank"] == 6


@pytest.mark.parametrize("ties", ["earliest", "shared"])
async def test_a_page_deep_in_a_large_board_is_exact(anywhere, ties):
    board = await anywhere.create(ties=ties)
    await board.fill({f"p{n}": -(n // 700) for n in range(5000)})
    for start in (990, 2095, 4990):
        places = range(start, min(start + 21, 5001))
        expected = [(1 + (n - 1) // 700 * 700 if ties == "shared" else n, f"p{n - 1}") for n in places]
        assert ranks(await board.entries(start=start, limit=21)) == expected
    assert (await board.export("jsonl")).count("\n") == 5000


async def test_an_unknown_friend_is_left_out_and_a_repeated_one_counts_once(anywhere):
    board = await anywhere.create()
    await board.fill({"B": 9, "A": 5, "7": 1})
    page = await board.post("friends", {"players": ["A", "stranger", "A", 7]})
    assert [(e["player"], e["rank"], e["global_rank"]) for e in page["entries"]] == [("A", 1, 2), ("7", 2, 3)]
    assert page["total"] == 2
    assert (await board.post("friends", {"players": []}))["entries"] == []


async def test_an_empty_board_answers_every_read(anywhere):
    board = await anywhere.create()
    empty = {"period": "all", "total": 0, "entries": [], "next": None}
    assert await board.get("top") == await board.get("top", group="eu", start=5) == empty
    assert await board.get("around", player="A") == empty
    assert await board.get("search", q="A") == empty | {"more": False}
    assert await board.get("histogram") == {"period": "all", "total": 0, "buckets": []}
    assert (await board.get("rank", score=5))["rank"] == 1
    assert (await board.get("groups"))["groups"] == (await board.get("history", player="A"))["changes"] == []
    assert await board.export("jsonl") == ""
    with refused(404, "unranked", "A"):
        await board.get("rank", player="A")


async def test_one_player_is_read_across_boards(anywhere):
    played, unplayed = await anywhere.create(), await anywhere.create()
    await played.fill(ladder(4))
    answer = await anywhere.get("/v1/players", player="p2", boards=f"{played.name},{unplayed.name}")
    standing = await played.get("rank", player="p2")
    assert answer == {"player": "p2", "boards": {played.name: standing, unplayed.name: None}}
    assert standing["percentile"] == 75


async def test_a_group_ranks_only_the_submissions_that_name_it(anywhere):
    board = await anywhere.create(keep="sum")
    await board.submit("A", 5, groups=["eu", "gold", "eu"])
    await board.submit("A", 5)
    await board.submit("B", 7, groups=["eu"])
    assert await board.scores() == [("A", 10), ("B", 7)]
    assert await board.scores(group="eu") == [("B", 7), ("A", 5)]
    assert await board.scores(group="e") == []
    assert await board.delete("players", player="A", group="gold") == {"removed": 1}
    assert (await board.get("groups"))["groups"] == [{"group": "eu", "total": 2}]
    assert await board.delete("players", player="A") == {"removed": 2}
    assert await board.scores(group="eu") == await board.scores() == [("B", 7)]


async def test_removing_a_player_reaches_hundreds_of_groups(anywhere):
    board = await anywhere.create()
    items = [{"player": "A", "score": 1, "groups": [f"g{n}-{i}" for i in range(8)]} for n in range(150)]
    await board.post("scores", items)
    assert sum(len(page["groups"]) for page in await board.pages("groups", limit=1000)) == 1200
    assert await board.delete("players", player="A") == {"removed": 1201}
    assert (await board.get("groups"))["groups"] == []


async def test_a_histogram_has_the_buckets_asked_for(anywhere):
    board = await anywhere.create(order="asc")
    await board.fill(ladder(100))
    buckets = (await board.get("histogram", buckets=4))["buckets"]
    assert buckets == [{"min": low, "max": low + 24, "count": 25} for low in (1, 26, 51, 76)]


async def test_search_follows_a_rename_and_a_removal(anywhere):
    board = await anywhere.create()
    await board.submit("p1", 5, name="Émile")
    await board.submit("p2", 9, name="emma")

    async def found(text, **query):
        page = await board.get("search", q=text, **query)
        return ranks(page["entries"]), page["total"]

    assert await found("EM") == ([(1, "p2"), (2, "p1")], 2)
    assert await found("EM", limit=1) == ([(1, "p2")], 2)
    await board.submit("p1", 1, name="Straße")
    await board.delete("players", player="p2")
    assert await found("em") == ([], 0)
    assert await found("STRASS") == ([(1, "p1")], 1)


async def test_history_lists_each_change_newest_first(anywhere):
    board = await anywhere.create(keep="sum", subscores=[{"name": "kills"}])
    amounts = [{"player": "A", "score": n, "subscores": [n and 1]} for n in (5, 0, 3, -1)]
    await board.post("scores", [*amounts, {"player": "B", "score": 50}])
    entry = await board.submit("A", 10, groups=["eu"])
    await board.delete("players", player="A")
    changes = [
        change for page in await board.pages("history", player="A", limit=2) for change in page["changes"]
    ]
    assert [change["score"] for change in changes] == [None, 17, 7, 8, 5]
    assert (changes[1]["subscores"], changes[1]["at"]) == ([3], entry["at"])
    recorded = [instant(change["recorded_at"]) for change in changes]
    assert recorded == sorted(recorded, reverse=True)
    in_group = await board.get("history", player="A", group="eu")
    assert [change["score"] for change in in_group["changes"]] == [None, 10]


async def test_history_is_forgotten_after_its_retention(staged, stage):
    board = await staged.create()
    await board.submit("A", 1)
    stage.clock.advance(days=20)
    await board.submit("A", 2)
    stage.clock.advance(days=11)

    async def remembered():
        return [change["score"] for change in (await board.get("history", player="A"))["changes"]]

    await eventually(remembered, [2])


async def test_a_csv_export_keeps_names_as_text(admin):
    board = await admin.create(decimals=2, subscores=[{"name": "=laps"}])
    names = ["=1+1", "+1", "-1", "@x", "'t Hooft", " x", "<img onerror=x>", 'a,"b";c', "علي" * 33 + "!"]
    items = [{"player": f"={n}", "score": -n - 0.5, "name": name} for n, name in enumerate(names)]
    await board.post("scores", [item | {"meta": {"car": "red"}} for item in items])
    text = await board.export("csv")
    assert text.startswith("\ufeff")
    heading, *rows = csv.reader(io.StringIO(text[1:], newline=""))
    assert heading == ["rank", "player", "name", "score", "'=laps", "at", "meta"]
    assert [row[2] for row in rows] == ["'" + name for name in names[:6]] + names[6:]
    assert (rows[1][:2], float(rows[1][3]), json.loads(rows[1][6])) == (["2", "'=1"], -1.5, {"car": "red"})
    assert [entry["name"] for entry in await board.entries()] == names


async def test_a_player_id_may_hold_what_a_url_or_a_query_would_take_for_syntax(anywhere):
    board = await anywhere.create()
    players = ["a/b?c=d&e#f", "a+b %20", "'; DROP TABLE entries; --", "\\", "\\N", "\t\r\n", " ", "null"]
    await board.fill(dict.fromkeys(players, 1))
    for rank, player in enumerate(players, 1):
        assert (await board.get("rank", player=player))["rank"] == rank
        assert len((await board.get("history", player=player))["changes"]) == 1
    exported = map(json.loads, (await board.export("jsonl")).splitlines())
    assert scores(exported) == await board.scores()
