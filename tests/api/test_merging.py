"""Two ids, one person."""

import asyncio

import pytest

from tests.api.caller import refused, unique


class Pair:
    """The ids are new each time, since the admin key's merge reaches every board."""

    def __init__(self, caller):
        self.caller, self.old, self.new = caller, unique("old"), unique("new")

    async def merge(self, by=None, **fields):
        return await (by or self.caller).post(
            "/v1/players/merge", {"from": self.old, "into": self.new, **fields}
        )


@pytest.mark.parametrize("history", [True, False])
@pytest.mark.parametrize(("keep", "merged"), [("best", 7), ("latest", 2), ("sum", 14)])
async def test_the_result_is_what_the_board_keeps_of_both_however_often_it_is_asked(
    anywhere, keep, merged, history
):
    board, pair = await anywhere.create(keep=keep, history=history, windows=["all", "season"]), Pair(anywhere)
    await board.submit(pair.old, 7, name="Ada", groups=["eu"])
    await board.submit(pair.new, 5)
    await board.submit(pair.old, 2, groups=["eu"])
    assert await asyncio.gather(pair.merge(), pair.merge()) in (
        [{"boards": n}, {"boards": 1 - n}] for n in (0, 1)
    )
    assert await pair.merge() == {"boards": 0}
    for period in "all", "S1":
        assert await board.scores(period=period) == [(pair.new, merged)]
    assert await board.scores(group="eu") == [(pair.new, merged - 5 * (keep == "sum"))]
    assert [(line["player"], line["name"]) for line in (await board.get("players"))["players"]] == [
        (pair.new, "Ada")
    ]


async def test_the_attempts_can_still_be_edited_and_held_ones_still_decided(admin):
    board, pair = await admin.create(limits={"max": 100}, max_attempts=5, replays={"top": 5}), Pair(admin)
    logged = [await board.post("scores", {"player": pair.old, "score": s}, log=True) for s in (50, 40, 500)]
    for outcome, file in (logged[0], b"fifty"), (logged[2], b"held"):
        await board.upload(pair.old, outcome["replay_key"], file)
    await pair.merge()

    assert await board.replay(pair.new) == b"fifty"
    assert (await board.get("players", player=pair.new))["players"][0]["attempts"] == 2
    with refused(409, "conflict", "merged"):
        await board.post(f"log/{logged[0]['log_id']}/undo")
    await board.post("corrections", {"player": pair.new, "withdraw": True})
    assert await board.scores() == [(pair.new, 40)]
    (held,) = (await board.get("held"))["held"]
    await board.post(f"held/{held['id']}", {"decision": "approve"})
    assert await board.scores() == [(pair.new, 500)]
    assert await board.replay(pair.new) == b"held"


async def test_a_misspelt_name_joins_its_owners_team(admin):
    board, pair = await admin.create(), Pair(admin)
    await board.put("teams", [{"player": pair.new, "team": "Red"}])
    await board.post("results", [{"player": pair.old, "score": 9}])
    await pair.merge()
    assert await board.scores() == await board.scores(group="Red") == [(pair.new, 9)]


@pytest.mark.parametrize(
    ("own_rules", "other_rules", "name"),
    [
        ({}, {}, "Gus"),
        ({"public": True}, {"public": True}, "Gus"),
        ({}, {"public": True}, "Guest 17"),
        ({}, {"names": {"deny": ["gus"]}}, "Guest 17"),
    ],
)
async def test_an_account_brings_its_name_to_the_guests_boards_where_that_may_be_shown(
    admin, own_rules, other_rules, name
):
    own, other, pair = await admin.create(**own_rules), await admin.create(**other_rules), Pair(admin)
    await own.submit(pair.new, 1, name="Gus")
    await other.submit(pair.old, 2, name="Guest 17")
    await pair.merge()
    assert [(entry["player"], entry["name"]) for entry in await other.entries()] == [(pair.new, name)]


async def test_final_periods_keep_their_places_and_the_league_its_tier(anywhere):
    league = {"size": 30, "tiers": ["bronze", "silver"], "promote": 30}
    board = await anywhere.create(keep="sum", windows=["season", "all"], grace="PT0S", league=league)
    pair = Pair(anywhere)
    await board.submit(pair.old, 5, name="Ada")
    await board.post("seasons", {"end": "S1"})
    await board.reaches("final", "season", "S1")
    final = await board.entries(period="S1")
    await pair.merge()
    assert await board.entries(period="S1") == final
    assert await board.scores(period="all") == [(pair.new, 5)]
    assert (await board.get("league", player=pair.new))["tier"] == "silver"
    assert (await board.submit(pair.new, 1))["league"]["tier"] == "silver"


async def test_a_merge_in_the_first_season_takes_a_seat(admin):
    board = await admin.create(windows=["season"], league={"size": 30, "tiers": ["bronze"]})
    pair = Pair(admin)
    await board.submit(pair.old, 5)
    await pair.merge()
    assert await board.scores(cohort_of=pair.new) == [(pair.new, 5)]


async def test_it_reaches_only_the_callers_boards_and_a_freeze_hides_it(admin):
    own, other, pair = await admin.create(public=True), await admin.create(), Pair(admin)
    for board in own, other:
        await board.submit(pair.old, 5, name="Ada")
    await own.post("freeze")
    before = await own.anonymous.entries()
    assert await pair.merge(by=await admin.grant("host", own.name)) == {"boards": 1}
    assert [await own.scores(), await other.scores()] == [[(pair.new, 5)], [(pair.old, 5)]]
    assert await own.anonymous.entries() == before
    assert await pair.merge(boards=[own.name]) == {"boards": 0}
    with refused(403, "forbidden", other.name):
        await pair.merge(by=await admin.grant("host", own.name), boards=[other.name])
    with refused(403, "forbidden"):
        await pair.merge(by=await admin.grant("submitter", own.name))


async def test_a_ban_is_not_shed_by_merging(admin):
    first, second, pair = await admin.create(), await admin.create(), Pair(admin)
    for board in first, second:
        await board.submit(pair.old, 5)
    await second.post("bans", {"player": pair.old})
    with refused(403, "banned", second.name):
        await pair.merge()
    assert await first.scores() == [(pair.old, 5)]
    with refused(422, "invalid", "into"):
        await admin.post("/v1/players/merge", {"from": "A", "into": "A"})


async def test_a_board_whose_total_would_overflow_is_left_as_it_was(admin):
    full, other, pair = await admin.create(keep="sum", limits={"min": 0}), await admin.create(), Pair(admin)
    await full.fill({pair.old: 2**52, pair.new: 2**52 + 1})
    await full.submit(pair.old, 0, name="Ada")
    await full.submit(pair.old, -1)
    before = [await full.get(route) for route in ("top", "held", "players")]
    await other.submit(pair.old, 5)
    with refused(409, "score_overflow", full.name):
        await pair.merge()
    assert [await full.get(route) for route in ("top", "held", "players")] == before
    assert await other.scores() == [(pair.new, 5)]


async def test_a_held_score_changes_over_to_the_team_that_a_family_has_given(admin):
    board, pair = await admin.create(limits={"max": 100}), Pair(admin)
    teams = [{"player": pair.old, "team": "blue"}, {"player": pair.new, "team": "red"}]
    await admin.call("PUT", f"{board.path}*/teams", teams)
    await board.submit(pair.old, 500)
    await pair.merge()
    assert [(each["player"], each["groups"]) for each in (await board.get("held"))["held"]] == [
        (pair.new, ["red"])
    ]


async def test_a_correction_to_a_score_that_has_just_been_merged_in_is_made(admin):
    board, pair = await admin.create(), Pair(admin)
    await board.fill({pair.old: 50, pair.new: 90})
    await pair.merge()
    await board.post("corrections", {"player": pair.new, "score": 50})
    assert await board.scores() == [(pair.new, 50)]


async def test_a_held_score_stays_held_though_the_limits_have_been_cleared(admin):
    board, pair = await admin.create(keep="sum", limits={"max": 100}), Pair(admin)
    await board.submit(pair.old, 500)
    await board.update(limits={})
    await pair.merge()
    assert [each["player"] for each in (await board.get("held"))["held"]] == [pair.new]
    assert await board.scores() == []


async def test_the_attempts_that_one_merge_has_added_come_in_pages_like_any(admin):
    board, pair = await admin.create(keep="sum"), Pair(admin)
    await board.post("scores", [{"player": pair.old, "score": score} for score in range(1, 6)])
    await pair.merge()
    pages = await board.pages("attempts", player=pair.new, limit=2)
    assert [[each["score"] for each in page["attempts"]] for page in pages] == [[5, 4], [3, 2], [1]]
