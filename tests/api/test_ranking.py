"""Which result stands, and where."""

import asyncio
from decimal import Decimal

import pytest

from tests.api.caller import from_now, instant, ranks, refused, scores

MOST = 2**53 - 1


def at(time):
    return f"2024-05-01T{time}:00Z"


async def test_a_worse_score_leaves_one_entry(anywhere):
    board = await anywhere.create()
    assert (await board.submit("A", 100))["status"] == "applied"
    worse = await board.submit("A", 50)
    assert (worse["status"], worse["score"], worse["rank"]) == ("unchanged", 100, 1)
    assert (await board.submit("B", 10))["rank"] == 2
    assert (await board.get("top"))["total"] == 2


async def test_best_keeps_a_whole_result_with_its_meta(anywhere):
    board = await anywhere.create(subscores=[{"name": "kills"}])
    await board.submit("A", 100, subscores=[1], meta={"car": "red"})
    kept = await board.submit("A", 50, subscores=[9], meta={"car": "blue"})
    assert (kept["score"], kept["subscores"], kept["meta"]) == (100, [1], {"car": "red"})
    assert "meta" not in await board.submit("A", 100, subscores=[2])


async def test_a_sum_was_reached_at_its_last_real_amount(anywhere):
    board = await anywhere.create(keep="sum")
    for player, amount in [("A", 5), ("B", 10), ("A", 5), ("B", 0)]:
        await board.submit(player, amount)
    assert await board.scores() == [("B", 10), ("A", 10)]


async def test_latest_reads_back_each_score_and_ranks_zero(anywhere):
    board = await anywhere.create(keep="latest")
    for score in (5, 0, 7):
        await board.submit("A", score)
        assert await board.scores() == [("A", score)]


async def test_a_late_score_does_not_replace_one_that_was_repeated_since(anywhere):
    board = await anywhere.create(keep="latest")
    await board.submit("A", 5, at=at("10:00"))
    assert (await board.submit("A", 5, at=at("10:10")))["status"] == "unchanged"
    entry = await board.submit("A", 3, at=at("10:05"))
    assert (entry["score"], instant(entry["at"])) == (5, instant(at("10:00")))


async def test_amounts_that_cancel_in_one_flush_count_as_if_sent_apart(anywhere):
    board = await anywhere.create(keep="sum")
    await board.fill({"A": 10, "B": 10})
    await board.post("scores", [{"player": p, "score": amount} for p in "AC" for amount in (5, -5)])
    assert await board.scores() == [("B", 10), ("A", 10), ("C", 0)]


@pytest.mark.parametrize("order", ["desc", "asc"])
async def test_a_microsecond_decides_a_tie_whatever_the_ids(anywhere, order):
    board = await anywhere.create(order=order)
    for microsecond, player in [(2, "a"), (1, "m"), (3, "z")]:
        await board.submit(player, 1_000_000, at=f"2024-05-01T10:00:00.00000{microsecond}Z")
    assert ranks(await board.entries()) == [(1, "m"), (2, "a"), (3, "z")]


async def test_an_array_arrives_in_its_own_order(anywhere):
    board = await anywhere.create()
    players = [f"p{n * 37 % 101}" for n in range(101)]
    await board.fill(dict.fromkeys(players, 1))
    assert [player for player, _ in await board.scores()] == players


async def test_shared_ties_skip_the_ranks_they_use_up(anywhere):
    board = await anywhere.create(ties="shared")
    await board.fill({"a": 9, "c": 5, "b": 5, "d": 1})
    assert ranks(await board.entries()) == [(1, "a"), (2, "c"), (2, "b"), (4, "d")]
    assert ranks(await board.entries(start=3)) == [(2, "b"), (4, "d")]
    assert (await board.submit("e", 5))["rank"] == 2


@pytest.mark.parametrize(
    ("sent", "kept"), [(117.78999999999999, 117.79), (1.005, 1.01), (-1.005, -1.01), (0.004, 0), (3, 3)]
)
async def test_a_score_is_rounded_with_halves_away_from_zero(admin, sent, kept):
    board = await admin.create(decimals=2)
    assert (await board.submit("A", sent))["score"] == kept


async def test_a_fraction_is_refused_without_decimals(admin):
    board = await admin.create()
    with refused(422, "invalid", "decimals", "1.5"):
        await board.submit("A", 1.5)


async def test_tenths_add_up_exactly(admin):
    board = await admin.create(keep="sum", decimals=1, ties="shared")
    await board.post("scores", [{"player": "A", "score": 0.1}] * 3 + [{"player": "B", "score": 0.3}])
    assert ranks(await board.entries()) == [(1, "A"), (1, "B")]


async def test_the_largest_scores_stay_distinct(anywhere):
    board = await anywhere.create()
    await board.fill({"d": -MOST, "c": 1 - MOST, "b": MOST - 1, "a": MOST})
    assert await board.scores() == [("a", MOST), ("b", MOST - 1), ("c", 1 - MOST), ("d", -MOST)]
    buckets = (await board.get("histogram", buckets=2))["buckets"]
    assert [bucket["count"] for bucket in buckets] == [2, 2]


async def test_every_digit_of_the_largest_fraction_comes_back(admin):
    board = await admin.create(decimals=6)
    body = '{"player": "A", "score": 9007199254.740991}'
    answer = await admin.request("POST", f"{board.path}/scores", content=body)
    assert answer.json(parse_float=Decimal)["score"] == Decimal("9007199254.740991")


async def test_a_sum_past_the_limit_is_refused_alone_and_changes_no_group(anywhere):
    board = await anywhere.create(keep="sum")
    await board.submit("A", MOST)
    with refused(409, "score_overflow"):
        await board.submit("A", 1, groups=["eu"], id="again")
    answer = await board.post("scores", [{"player": p, "score": 1} for p in "BAC"], results=True)
    assert (answer["accepted"], [(r["index"], r["code"]) for r in answer["rejected"]]) == (
        2,
        [(1, "score_overflow")],
    )
    assert [result["status"] for result in answer["results"]] == ["applied", "rejected", "applied"]
    assert await board.scores(group="eu") == []
    assert (await board.submit("A", -1, id="again"))["score"] == MOST - 1


async def test_an_id_counts_once_for_each_player_and_board(anywhere):
    board, other = await anywhere.create(keep="sum"), await anywhere.create(keep="sum")
    answers = await asyncio.gather(*(board.submit("A", 10, id="m1") for _ in range(8)))
    assert sorted(answer["status"] for answer in answers) == ["applied"] + ["duplicate"] * 7
    assert {answer["score"] for answer in answers} == {10}
    assert (await board.submit("B", 10, id="m1"))["status"] == "applied"
    assert (await other.submit("A", 10, id="m1"))["status"] == "applied"


async def test_amounts_sent_at_once_all_count(anywhere):
    board = await anywhere.create(keep="sum")
    answers = await asyncio.gather(*(board.submit("A", 1) for _ in range(30)))
    assert sorted(answer["score"] for answer in answers) == list(range(1, 31))


async def test_one_array_reaches_several_boards(anywhere):
    laps, kills = await anywhere.create(order="asc"), await anywhere.create(keep="sum")
    items = [{"board": board.name, "player": "A", "score": n} for n in (3, 2) for board in (laps, kills)]
    with refused(404, "unknown_board", "nowhere"):
        await anywhere.post("/v1/scores", [*items, {"board": "nowhere", "player": "A", "score": 1}])
    answer = await anywhere.post("/v1/scores", items, results=True)
    assert scores(answer["results"]) == [("A", 3), ("A", 3), ("A", 2), ("A", 5)]
    assert (await laps.scores(), await kills.scores()) == ([("A", 2)], [("A", 5)])


@pytest.mark.parametrize("keep", ["best", "latest", "sum"])
async def test_results_are_set_outright_and_a_repeat_changes_nothing(anywhere, keep):
    board = await anywhere.create(keep=keep, windows=["all", "season"])
    await board.fill({"A": 100, "B": 50})
    results = [{"player": "A", "score": 7}, {"player": "C", "score": 7, "groups": ["eu"], "at": at("10:00")}]
    assert await board.post("results", results) == {"accepted": 2, "rejected": []}
    entries = await board.entries()
    assert scores(entries) == [("B", 50), ("C", 7), ("A", 7)]
    await board.post("results", results)
    assert await board.entries() == entries
    assert await board.scores(group="eu") == [("C", 7)]
    assert await board.scores(window="season") == [("A", 100), ("B", 50)]


async def test_what_game_engines_send_means_what_they_intend(admin):
    board = await admin.create(subscores=[{"name": "kills"}])
    for unset in ("", None):
        blanks = dict.fromkeys(["name", "subscores", "groups", "meta", "at", "id"], unset)
        entry = await board.submit(76561198000000001, 17.0, **blanks)
        assert entry.keys() - {"previous"} == {"status", "rank", "player", "score", "subscores", "at"}
        assert (entry["player"], repr(entry["score"]), entry["subscores"]) == ("76561198000000001", "17", [0])
    assert (await board.submit(42.0, 1))["player"] == "42"


async def test_a_time_with_an_offset_is_the_same_instant(admin):
    board = await admin.create()
    entry = await board.submit("A", 1, at="2024-05-01T12:00:00.123456+02:00")
    assert instant(entry["at"]) == instant("2024-05-01T10:00:00.123456Z")
    assert (await board.submit("B", 1, at=from_now(minutes=1)))["status"] == "applied"
