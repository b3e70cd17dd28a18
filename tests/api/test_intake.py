"""The settings that limit players' names, the number of guests, and what is kept of the past."""

import asyncio

from tests.api.caller import refused, unique


async def test_names_limits_only_what_players_call_themselves(admin):
    board = await admin.create(player_submit=True, names={"max": 8, "deny": ["rude"]})
    player = await board.seen_by("player", player="A")
    await player.submit("A", 1, name="Éléonore")
    for score, name, why in (2, "Éléonore!", ("too_long", 8)), (3, "R.Ü.D.E", ("denied", None)):
        outcome = await player.submit("A", score, name=name)
        warning = outcome["warning"]
        assert (outcome["status"], warning["code"]) == ("applied", "name_refused")
        assert (warning["reason"], warning.get("limit")) == why
        assert name in warning["message"]
    await board.submit("B", 0, name="Rude Boy Rock")
    assert [(entry["name"], entry["score"]) for entry in await board.entries()] == [
        ("Éléonore", 3),
        ("Rude Boy Rock", 0),
    ]


async def guest_on(admin, board, name):
    """One who chooses a name before their first score."""
    guest = await admin.post("/v1/guests", {"secret": unique("secret")})
    await admin.using(guest["token"]).call("PUT", "/v1/players", {"player": guest["player"], "name": name})
    return board.using(guest["token"]), guest["player"]


async def test_a_guest_is_told_that_the_name_they_chose_before_playing_does_not_show(admin):
    board = await admin.create(guests=True, player_submit=True, names={"deny": ["rude"]})
    own, player = await guest_on(admin, board, "Rudest")
    outcome = await own.submit(player, 1)
    assert (outcome.get("name"), outcome["warning"]["reason"]) == (None, "denied")
    assert "Rudest" in outcome["warning"]["message"]
    for outcome in await own.submit(player, 2, name="Ada"), await own.submit(player, 3):
        assert (outcome["name"], outcome.get("warning")) == ("Ada", None)


async def test_a_held_score_has_the_name_of_a_guest_who_has_no_entry(admin):
    board = await admin.create(guests=True, player_submit=True, limits={"max": 10})
    own, player = await guest_on(admin, board, "Mallory")
    await own.submit(player, 11)
    await board.submit("nameless", 12)
    await board.submit("named", 13, name="Bo")
    assert [held.get("name") for held in (await board.get("held"))["held"]] == ["Mallory", None, "Bo"]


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
