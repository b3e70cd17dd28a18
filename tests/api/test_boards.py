import asyncio

import pytest

from tests.api.caller import Board, ladder, refused, shows, unique
from tests.support.waiting import until

DEFAULTS = {
    "title": "",
    "public": False,
    "order": "desc",
    "keep": "best",
    "decimals": 0,
    "format": "number",
    "subscores": [],
    "ties": "earliest",
    "windows": ["all"],
    "timezone": "UTC",
    "season": {},
    "grace": "PT5M",
    "dedupe_for": "PT1H",
    "shards": 1,
    "player_submit": False,
    "guests": False,
    "limits": {},
    **dict.fromkeys(["logo", "accent", "exact_top", "from", "current", "league", "notify", "replays"]),
    "open_groups": [],
    "sources": [],
    "history": True,
    "concealed": False,
    "adjusted": False,
    "guest_limit": 1_000_000,
    "names": {},
    "opens_at": None,
    "closes_at": None,
    "max_attempts": None,
    "freeze_at": None,
    "frozen": False,
    "resharding": False,
}


async def test_a_board_has_safe_defaults_and_an_update_keeps_what_it_omits(admin, board):
    board = Board(admin, board)
    assert await board.update() == DEFAULTS | {"board": board.name}
    await board.update(title="Arena", order="asc")
    await board.update(public=True)
    assert await board.get() == DEFAULTS | {
        "board": board.name,
        "title": "Arena",
        "order": "asc",
        "public": True,
    }


async def test_updates_made_at_once_all_hold(anywhere):
    board = await anywhere.create()
    fields = {"title": "Arena", "public": True, "guests": True, "max_attempts": 3, "grace": "PT1M"}
    await asyncio.gather(*(board.update(**{field: value}) for field, value in fields.items()))
    assert (await board.get()).items() >= fields.items()


@pytest.mark.parametrize(
    "change",
    [
        {"decimals": 0},
        {"subscores": [{"name": "kills"}]},
        {"windows": ["all"]},
    ],
    ids=lambda change: next(iter(change)),
)
async def test_what_has_no_meaning_under_scores_can_change_only_while_the_board_is_empty(anywhere, change):
    empty, played = [await anywhere.create(windows=["all", "daily"], decimals=1) for _ in range(2)]
    await played.submit("A", 1)
    before = await played.get()
    with refused(409, "conflict", *change):
        await played.update(title="New", **change)
    assert await played.get() == before
    await empty.update(**change)
    for board in (empty, played):
        assert (await board.submit("B", 2))["status"] == "applied"


async def test_a_change_of_order_that_races_a_first_score_never_misreads_it(anywhere):
    for _ in range(4):
        board = await anywhere.create()
        await asyncio.gather(board.update(order="asc"), board.fill(ladder(3)))
        assert await board.scores() == list(ladder(3).items())[::-1]


async def test_a_window_added_later_starts_empty(anywhere):
    board = await anywhere.create(subscores=[{"name": "kills"}])
    await board.submit("A", 5)
    await board.update(windows=["season", "all"], format="time", subscores=[{"name": "frags"}])
    await board.submit("B", 1)
    assert await board.scores() == [("B", 1)]
    assert await board.scores(window="all") == [("A", 5), ("B", 1)]


async def test_a_board_made_again_keeps_nothing_and_its_watchers_were_told(anywhere):
    board = await anywhere.create()
    await board.submit("A", 100, name="Ada", id="m1", groups=["eu"])
    await board.post("bans", {"player": "B"})
    async with anywhere.socket() as socket:
        view = await socket.subscribe(board=board.name, view="top")
        assert await board.delete() == {"deleted": True}
        with refused(404, "unknown_board", board.name):
            await board.submit("A", 1)
        await anywhere.create(board.name)
        assert (await board.submit("B", 1))["rank"] == 1
        assert (await until(lambda: view.error))["code"] == "unknown_board"
        await shows(await socket.subscribe(board=board.name, view="top"), [("B", 1)])
    assert (await board.get("history", player="A"))["changes"] == (await board.get("groups"))["groups"] == []
    entry = await board.submit("A", 1, id="m1")
    assert (entry["status"], entry.get("name")) == ("applied", None)


async def test_the_list_holds_what_the_caller_may_read_by_name(anywhere):
    prefix = unique("list")
    for suffix in ("b", "B", "a", "_"):
        await anywhere.create(prefix + suffix, public=suffix == "a")

    async def listed(caller):
        names, after = [], prefix
        while after and after.startswith(prefix):
            page = await caller.get("/v1/boards", limit=2, after=after)
            names, after = names + [board["board"] for board in page["boards"]], page["next"]
        return [name.removeprefix(prefix) for name in names if name.startswith(prefix)]

    assert await listed(anywhere) == ["B", "_", "a", "b"]
    assert await listed(anywhere.using(None)) == ["a"]
    assert await listed(await anywhere.grant("viewer", prefix + "b")) == ["a", "b"]


async def test_a_page_on_another_origin_may_call_the_api_and_read_its_refusals(admin):
    board = await admin.create()
    origin = {"Origin": "https://game.example"}
    asking = {"Access-Control-Request-Method": "PUT", "Access-Control-Request-Headers": "authorization"}
    allowed = (await admin.using(None).request("OPTIONS", board.path, headers=origin | asking)).headers
    assert "authorization" in allowed["Access-Control-Allow-Headers"].lower()
    assert "PUT" in allowed["Access-Control-Allow-Methods"]
    for headers, status in [(admin.headers, 200), ({}, 404)]:
        answer = await admin.http.get(f"{admin.url}{board.path}/top", headers=origin | headers)
        assert (answer.status_code, answer.headers["Access-Control-Allow-Origin"]) == (status, "*")
        assert "Access-Control-Allow-Credentials" not in answer.headers


async def test_a_mistyped_choice_is_answered_with_the_choices(admin):
    with refused(422, "invalid", "windows[0] is 'dayly'", "all, daily, monthly, season, weekly"):
        await admin.create(windows=["dayly"])
