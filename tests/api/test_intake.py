"""The settings that limit players' names, the number of guests, and what is kept of the past."""

import asyncio

from tests.api.caller import refused, unique


async def test_names_limits_only_what_players_call_themselves(admin):
    board = await admin.create(player_submit=True, names={"max": 8, "deny": ["rude"]})
    player = await board.seen_by("player", player="A")
    await player.submit("A", 1, name="Éléonore")
    for score, name in enumerate(["Éléonore!", "R.Ü.D.E"], 2):
        outcome = await player.submit("A", score, name=name)
        assert (outcome["status"], outcome["warning"]["code"]) == ("applied", "name_refused")
        assert name in outcome["warning"]["message"]
    await board.submit("B", 0, name="Rude Boy Rock")
    assert [(entry["name"], entry["score"]) for entry in await board.entries()] == [
        ("Éléonore", 3),
        ("Rude Boy Rock", 0),
    ]


async def test_guests_who_come_at_once_do_not_pass_guest_limit(admin):
    board = await admin.create(guests=True, player_submit=True, guest_limit=2)
    guests = [await admin.post("/v1/guests", {"secret": unique("secret")}) for _ in range(8)]
    submissions = (board.using(guest["token"]).submit(guest["player"], 1) for guest in guests)
    await asyncio.gather(*submissions, return_exceptions=True)
    assert len(await board.scores()) == 2


async def test_guest_limit_turns_away_only_guests_who_are_new(admin):
    board = await admin.create(guests=True, player_submit=True, guest_limit=2)
    first, second, third = [await admin.post("/v1/guests", {"secret": unique("secret")}) for _ in range(3)]

    def submit(guest, score):
        return board.using(guest["token"]).submit(guest["player"], score)

    await submit(first, 1)
    await submit(second, 2)
    with refused(409, "too_many_guests"):
        await submit(third, 3)
    await submit(first, 4)
    await (await board.seen_by("player", player="known")).submit("known", 5)
    assert await board.scores() == [("known", 5), (first["player"], 4), (second["player"], 2)]


async def test_a_board_without_history_keeps_no_trail_until_it_is_turned_on(admin):
    board = await admin.create(history=False)
    await board.submit("A", 1)
    await board.submit("A", 2)
    assert (await board.get("history", player="A"))["changes"] == []
    with refused(409, "conflict", "set a score instead"):
        await board.post("corrections", {"player": "A", "withdraw": True})
    await board.update(history=True)
    await board.submit("A", 3)
    assert [change["score"] for change in (await board.get("history", player="A"))["changes"]] == [3]
