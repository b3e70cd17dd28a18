"""Files that correct earlier ones, and undoing them."""

import asyncio

import httpx
import pytest

from live.importing.messages import AT_ONCE
from tests.api.caller import Board, Caller, eventually, refused, unique

FIRST = "Pos,Name,Points\n1,Eva,9\n2,Gsu,7\n3,Ida,5\n4,Max,5\n"
CORRECTED = "Pos,Name,Points\n1,Gus,7\n2,Ida,5\n3,Max,4\nDSQ,Eva,9\n"
AS_FIRST = [("Eva", 9), ("Gsu", 7), ("Ida", 5), ("Max", 5)]


@pytest.fixture
async def admin(server):
    async with httpx.AsyncClient(timeout=60, trust_env=False) as http:
        yield Caller(http, server.url, server.key)


async def load(board, content, **query):
    return (await board.caller.request("POST", f"{board.path}/import", content=content, params=query)).json()


async def undo(board, report):
    step = await board.post(f"imports/{report['id']}/undo")
    while step["next"]:
        step = await board.post(f"imports/{report['id']}/undo", after=step["next"])


async def ranking(board, **query):
    return [(entry["player"], entry["score"]) for entry in await board.entries(**query)]


async def roster(board):
    return {line["player"]: line.get("groups", []) for line in (await board.get("players"))["players"]}


def listed(report, kind):
    return [(each["player"], each.get("was"), each.get("score")) for each in report["changes"][kind]["first"]]


@pytest.mark.parametrize("keep", ["best", "latest", "sum"])
async def test_a_row_that_is_now_disqualified_takes_every_attempt_away_until_undone(admin, keep):
    board = await admin.create(keep=keep)
    await board.submit("Eva", 3)
    await load(board, FIRST)
    before = await board.entries()
    report = await load(board, CORRECTED)
    assert await ranking(board) == [("Gsu", 7), ("Gus", 7), ("Ida", 5), ("Max", 4)]
    await undo(board, report)
    assert await board.entries() == before


async def test_a_preview_lists_who_is_added_changed_and_removed_and_writes_nothing(admin):
    board = await admin.create()
    await load(board, FIRST)
    await board.post("players", [{"player": "Ole", "name": "Ole"}])
    report = await load(board, CORRECTED + "4,Ole,1", replace=True, preview=True)
    assert listed(report, "added") == [("Gus", None, 7), ("Ole", None, 1)]
    assert listed(report, "changed") == [("Max", 5, 4)]
    assert listed(report, "removed") == [("Eva", 9, None), ("Gsu", 7, None)]
    assert listed(report, "new_players") == [("Gus", None, 7)]
    assert (await ranking(board), len((await board.get("imports"))["imports"])) == (AS_FIRST, 1)


async def test_replacing_takes_only_what_imports_into_that_ranking_gave(admin):
    board = await admin.create()
    await board.fill({"typed": 2, "Gsu": 1})
    await board.post("results", [{"player": "set", "score": 3}])
    await load(board, FIRST + "5,bad,3")
    await load(board, "Name,Points\njunior,1", group="U18")
    report = await load(board, CORRECTED + "4,bad,2.5", replace=True, skip_bad=True)
    assert ("Gsu", 7, 1) in listed(report, "changed")
    assert await ranking(board) == [
        ("Gus", 7),
        ("Ida", 5),
        ("Max", 4),
        ("set", 3),
        ("bad", 3),
        ("typed", 2),
        ("Gsu", 1),
    ]
    assert await ranking(board, group="U18") == [("junior", 1)]


async def test_replacing_takes_a_player_out_of_the_group_that_was_wrong(admin):
    board = await admin.create()
    await load(board, "Name,Club,Points\nEva,Red,9")
    report = await load(board, "Name,Club,Points\nEva,Blue,9\nGus,RED,1", replace=True)
    assert (report["changes"]["new_teams"], listed(report, "removed")) == (["Blue"], [])
    assert (await ranking(board, group="Red"), await ranking(board, group="Blue")) == (
        [("Gus", 1)],
        [("Eva", 9)],
    )
    await undo(board, report)
    assert (await ranking(board, group="Red"), await ranking(board, group="Blue")) == ([("Eva", 9)], [])


async def test_replacing_with_no_group_leaves_only_the_groups_that_no_import_gave(admin):
    board = await admin.create()
    await board.submit("Gus", 1, groups=["Typed"])
    await load(board, "Name,Club,Points\nEva,Red,9\nGus,,5")
    report = await load(board, "Name,Points\nEva,9\nGus,5", replace=True)
    assert listed(report, "changed") == [("Eva", 9, 9)]
    assert await ranking(board) == [("Eva", 9), ("Gus", 5)]
    assert (await ranking(board, group="Red"), await ranking(board, group="Typed")) == ([], [("Gus", 1)])


@pytest.mark.parametrize("order", [(2, 1, 0), (1, 2, 0), (0, 1, 2)])
async def test_imports_can_be_undone_in_any_order(admin, order):
    board = await admin.create()
    reports, states = [], []
    for content in FIRST, FIRST, CORRECTED:
        reports.append(await load(board, content, replace=True))
        states.append(await board.entries())
    standing = {0, 1, 2}
    for number in order:
        await undo(board, reports[number])
        standing.remove(number)
        assert await board.entries() == (states[max(standing)] if standing else [])
    assert all(each["undone"] for each in (await board.get("imports"))["imports"])


async def test_an_undo_keeps_what_has_happened_since_and_a_repeat_changes_nothing(admin):
    board = await admin.create()
    report = await load(board, FIRST)
    await board.submit("Ida", 6)
    await undo(board, report)
    assert (await ranking(board), [*await roster(board)]) == ([("Ida", 6)], ["Ida"])
    (attempt,) = (await board.get("attempts", player="Eva"))["attempts"]
    await board.put(f"attempts/{attempt['id']}", {"state": "counted"})
    await undo(board, report)
    assert await ranking(board) == [("Eva", 9), ("Ida", 6)]


async def test_an_import_that_is_sent_again_with_its_id_is_still_one_action(admin):
    board = await admin.create(keep="sum")
    await load(board, FIRST)
    before = await board.entries()
    reports = [await load(board, CORRECTED, replace=True, id=77) for _ in range(2)]
    assert await ranking(board) == [("Gus", 7), ("Ida", 5), ("Max", 4)]
    log = (await board.get("log", actions="import"))["log"]
    assert [(line["player"], line["results"]) for line in log] == [("", 3), ("", 4)]
    await undo(board, reports[1])
    assert await board.entries() == before
    with refused(409, "conflict", "undone"):
        await load(board, CORRECTED, id=77)
    with refused(404, "not_found", "78"):
        await board.post("imports/78/undo")


async def test_an_import_of_more_players_than_one_request_takes_is_replaced_and_undone(admin):
    board = await admin.create(shards=3)
    await load(board, "player,score\n" + "".join(f"p{n},{n}\n" for n in range(AT_ONCE + 20)))
    before = await board.entries()
    report = await load(board, "player,score\nq,1", replace=True)
    assert (report["changes"]["removed"]["count"], await ranking(board)) == (AT_ONCE + 20, [("q", 1)])
    await undo(board, report)
    assert await board.entries() == before


async def test_undos_that_want_the_same_players_at_once_both_finish(admin):
    board = await admin.create(shards=2)
    files = ("player,score\n" + "".join(f"p{n},{first}\n" for n in range(first, 40)) for first in (1, 10))
    reports = [await load(board, content) for content in files]
    await asyncio.gather(*(undo(board, report) for report in reports))
    assert await ranking(board) == []


async def test_an_undo_takes_back_the_teams_and_the_players_that_came_to_a_family(admin):
    name = unique("cup")
    family, first, second = (
        Board(admin, f"{name}-*"),
        await admin.create(f"{name}-1"),
        await admin.create(f"{name}-2"),
    )
    into = {"family": family.name, "teams": True}
    await load(first, "Name,Team\nEva,Red\nGus,", roster=True, **into)
    await load(first, "Name,Points\nIda,1", **into)
    await second.submit("Eva", 2)
    before = await roster(second)
    report = await load(second, "Name,Team,Points\nEva,Blue,9\nGus,Blue,8\nIda,Red,7\nMax,Red,6", **into)
    assert await ranking(first, group="Red") == [("Ida", 1)]
    await undo(second, report)
    assert await roster(second) == await roster(first) == before == {"Eva": ["Red"], "Gus": [], "Ida": []}
    assert (await ranking(second, group="Red"), await ranking(second, group="Blue")) == ([("Eva", 2)], [])
    assert await ranking(first, group="Red") == []


@pytest.mark.parametrize("preview", [True, False])
async def test_nothing_is_written_if_the_teams_would_be_refused(admin, preview):
    board = await admin.create(
        windows=["weekly"], league={"size": 3, "tiers": ["a", "b"], "promote": 1, "relegate": 1}
    )
    with refused(409, "conflict", "league"):
        await load(board, "Name,Team,Points\nEva,Red,9", teams=True, preview=preview)
    with refused(404, "unknown_board"):
        query = {"family": f"{board.name}*", "teams_from": f"{board.name}-9", "preview": preview}
        await load(board, "Name,Team\nEva,Red", roster=True, teams=True, **query)
    with refused(422, "invalid", "line 3", "kept for cohorts"):
        await load(board, "Name,Team,Points\nEva,Red,9\nGus,league/a/1,8")
    assert (await ranking(board), await roster(board), (await board.get("log"))["log"]) == ([], {}, [])


async def test_a_board_with_no_history_removes_for_good_and_says_so(admin):
    board = await admin.create(history=False)
    await load(board, FIRST)
    with refused(409, "conflict", "no history"):
        await load(board, CORRECTED, replace=True)
    report = await load(board, CORRECTED)
    assert (report["id"], report["changes"]["removed"]["first"][0]["for_good"]) == (None, True)
    assert "Eva" not in dict(await ranking(board))


async def test_a_frozen_board_hides_an_import_and_its_undo(admin):
    board = await admin.create()
    first = await load(board, "Id,Name,Points\n1,Eva,9")
    viewer = await board.seen_by("viewer")
    before = await viewer.entries()
    await board.post("freeze")
    await undo(board, first)
    await load(board, FIRST)
    await load(board, CORRECTED, replace=True)
    assert await viewer.entries() == before


async def test_an_import_and_its_undo_are_each_told_by_their_net_effect(admin):
    board = await admin.create(notify={"top": 3})

    async def told():
        events = (await admin.get("/v1/events", boards=board.name))["events"]
        return [
            event["data"]["entry"]["player"] if "entry" in event["data"] else event["type"]
            for event in events
        ]

    await load(board, "Pos,Name,Points\n1,Zeo,50\n2,Max,40\n3,Ida,30\n4,Gus,20\n5,Eva,10")
    await eventually(told, ["Zeo"])
    report = await load(board, "Pos,Name,Points\n1,Zoe,50\n2,Max,40\n3,Ida,30", replace=True)
    await eventually(told, ["Zeo", "Zoe"])
    await undo(board, report)
    await eventually(told, ["Zeo", "Zoe", "Zeo"])
