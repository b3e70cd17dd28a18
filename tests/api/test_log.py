"""Who did what, and undoing a typo."""

import asyncio

import pytest

from tests.api.agreement import same
from tests.api.caller import refused
from tests.api.games import GROUPS, RULES, Game


async def enter(board, player, score, **fields):
    return (await board.post("scores", {"player": player, "score": score, **fields}, log=True))["log_id"]


async def test_the_log_names_each_action_and_who_took_it(anywhere):
    board = await anywhere.create(limits={"max": 100})
    host, keeper = await board.seen_by("host", name="Referee"), await board.seen_by("submitter")
    await board.fill({"good": 500, "bad": 600})
    await keeper.post(f"log/{await enter(keeper, 'A', 5)}/undo")
    for item, decision in zip((await host.get("held"))["held"], ("approve", "reject")):
        await host.post(f"held/{item['id']}", {"decision": decision})
    await host.post("corrections", {"player": "good", "score": 50})
    await host.post("players", [{"player": "good", "name": "Ada"}])
    await host.post("bans", {"player": "good"})
    await host.delete("bans", player="good")
    await host.delete("players", player="good")
    lines = [line for page in await keeper.pages("log", limit=4) for line in page["log"]][::-1]
    by_host = ["approve", "reject", "correct", "rename", "ban", "unban", "remove"]
    assert [(line["action"], line["by"], line["mine"]) for line in lines] == [
        *((action, "submitter", True) for action in ("score", "undo")),
        *((action, "Referee", False) for action in by_host),
    ]
    assert (lines[0]["player"], lines[0]["score"], lines[0]["undone"]) == ("A", 5, True)
    assert (lines[4]["score"], lines[5]["name"]) == (50, "Ada")


@pytest.mark.parametrize("seed", range(0, len(RULES), 2))
async def test_undoing_any_entries_leaves_the_board_as_if_they_were_never_sent(admin, seed):
    game = Game(seed)
    board = await admin.create(**game.fields, shards=1 + seed % 3)
    items = [game.submission(["A", "B"]) | {"id": None, "name": None} for _ in range(14)]
    standing = {await enter(board, **item): item for item in items}
    for id in game.dice.sample(list(standing), 7):
        assert await board.post(f"log/{id}/undo") == {"undone": True}
        del standing[id]
    game.take(standing.values())
    for period in ("all", *game.days):
        for group in (None, *GROUPS):
            same(await board.entries(period=period, group=group), game.model.standings(period, group).entries)


async def test_an_undo_gives_the_attempt_back_and_counts_once(anywhere):
    board = await anywhere.create(keep="sum", max_attempts=2)
    await enter(board, "A", 5)
    typo = await enter(board, "A", 70)
    await asyncio.gather(*(board.post(f"log/{typo}/undo") for _ in range(3)), return_exceptions=True)
    assert (await board.submit("A", 7))["score"] == 12
    with refused(409, "no_attempts_left"):
        await board.submit("A", 1)


async def test_an_undo_leaves_a_later_score_that_was_not_logged(anywhere):
    board = await anywhere.create(keep="sum")
    typo = await enter(board, "A", 70)
    await board.submit("A", 80)
    await board.post(f"log/{typo}/undo")
    assert await board.scores() == [("A", 80)]


async def test_a_scorekeeper_undoes_only_their_own_entries_and_a_host_anyones(admin):
    board = await admin.create()
    first, second = [await board.seen_by("submitter", name="Table") for _ in range(2)]
    typo = await enter(first, "A", 70)
    with refused(403, "forbidden"):
        await second.post(f"log/{typo}/undo")
    await (await board.seen_by("host")).post(f"log/{typo}/undo")
    assert await board.scores() == []


async def test_undoing_an_entry_that_was_held_withdraws_it(admin):
    board = await admin.create(limits={"max": 100})
    await enter(board, "A", 7)
    await board.post(f"log/{await enter(board, 'A', 700)}/undo")
    assert ((await board.get("held"))["held"], await board.scores()) == ([], [("A", 7)])
