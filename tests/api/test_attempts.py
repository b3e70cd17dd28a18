"""Attempts: listing them, editing one, and every ranking following."""

import asyncio

import pytest

from tests.api.caller import eventually, from_now, refused


async def attempts(board, player="A"):
    return (await board.get("attempts", player=player))["attempts"]


async def summary(board, player="A"):
    return [(each["score"], each["state"]) for each in await attempts(board, player)]


async def edit(board, of, player="A", **change):
    """Edits the newest attempt with the score `of`."""
    attempt = next(each for each in await attempts(board, player) if each["score"] == of)
    return await board.put(f"attempts/{attempt['id']}", change)


async def enter(board, player, score, **fields):
    return (await board.post("scores", {"player": player, "score": score, **fields}, log=True))["log_id"]


async def withdraw(board, player="A", **query):
    return await board.post("corrections", {"player": player, "withdraw": True}, **query)


async def test_a_repeat_of_the_latest_score_for_another_group_is_an_attempt_of_its_own(admin):
    board = await admin.create(keep="latest", max_attempts=5)
    await board.submit("A", 2, meta={"lap": 1})
    await board.submit("A", 2, meta={"lap": 2}, groups=["eu"])
    second, first = await attempts(board)
    assert (first["meta"], second["meta"], first["at"] == second["at"]) == ({"lap": 1}, {"lap": 2}, False)
    await withdraw(board, group="eu")
    assert (await board.scores(), await board.scores(group="eu")) == ([("A", 2)], [])


async def test_withdrawing_each_players_best_leaves_their_next_best(anywhere):
    board = await anywhere.create(order="asc", format="time")
    for player, times in {"A": (89, 62, 81), "B": (63, 85, 125)}.items():
        for time in times:
            await enter(board, player, time)
        await withdraw(board, player)
    assert await board.scores() == [("A", 81), ("B", 85)]


@pytest.mark.parametrize("windows", [["season", "all"], ["all", "season"]])
async def test_correcting_this_seasons_best_leaves_last_seasons_on_all_time(admin, windows):
    board = await admin.create(windows=windows)
    await board.submit("A", 40)
    await board.post("seasons", {"end": "S1"})
    await board.submit("A", 45)
    for _ in range(2):  # A retry must not go on to the 40.
        await board.post("corrections", {"player": "A", "score": 4})
        found = [await board.scores(period=period) for period in ("all", "S1", "S2")]
        assert found == [[("A", 40)], [("A", 40)], [("A", 4)]]


async def test_an_attempt_counts_where_it_was_beaten_once_the_better_one_goes(admin):
    board = await admin.create(windows=["all", "season"])
    await board.submit("A", 45, groups=["eu"])
    await board.post("seasons", {"end": "S1"})
    await board.submit("A", 40, groups=["eu"], meta={"car": "red"})
    await edit(board, 45, state="withdrawn")
    for group in (None, "eu"):
        assert [(e["score"], e["meta"]) for e in await board.entries(group=group)] == [(40, {"car": "red"})]


async def test_a_correction_lasts_on_an_attempt_that_was_beaten_when_it_came(admin):
    board = await admin.create()
    await enter(board, "A", 90)
    await enter(board, "A", 80)
    await withdraw(board)
    await board.post("corrections", {"player": "A", "score": 8})
    await board.post(f"log/{await enter(board, 'A', 5)}/undo")
    assert await board.scores() == [("A", 8)]


async def test_an_attempt_is_kept_with_a_group_in_which_it_changed_nothing(admin):
    board = await admin.create()
    await board.submit("A", 90, groups=["eu"])
    await board.submit("A", 50, groups=["eu", "us"])
    await edit(board, 90, state="withdrawn")
    assert [await board.scores(group=group) for group in (None, "eu", "us")] == [[("A", 50)]] * 3


async def test_a_logged_score_is_undone_after_a_withdrawal_and_a_correction(admin):
    board = await admin.create(keep="sum")
    first = await enter(board, "A", 1)
    for amount in (20, 300):
        await enter(board, "A", amount)
    await withdraw(board)
    await board.post("corrections", {"player": "A", "score": 4021})
    await board.post(f"log/{first}/undo")
    assert await board.scores() == [("A", 4020)]
    assert await summary(board) == [(4000, "counted"), (300, "withdrawn"), (20, "counted"), (1, "withdrawn")]


async def test_an_edit_that_is_sent_again_counts_once(anywhere):
    board = await anywhere.create(max_attempts=2)
    for score in (5, 9):
        await board.submit("A", score)
    path = f"attempts/{(await attempts(board))[0]['id']}"
    answers = await asyncio.gather(*(board.put(path, {"state": "withdrawn"}) for _ in range(3)))
    assert [(each["score"], each["state"]) for each in answers] == [(9, "withdrawn")] * 3
    assert await board.scores() == [("A", 5)]
    assert [line["action"] for line in (await board.get("log"))["log"]] == ["withdraw"]
    assert (await board.get("players"))["players"][0]["attempts"] == 1
    await board.put(path, {"state": "counted"})
    assert await board.scores() == [("A", 9)]
    with refused(409, "no_attempts_left"):
        await board.submit("A", 1)


@pytest.mark.parametrize("keep", ["best", "latest", "sum"])
async def test_a_result_that_was_imported_twice_goes_with_one_withdrawal(admin, keep):
    board = await admin.create(keep=keep)
    for minutes in (-2, -1):
        await board.post("results", [{"player": "A", "score": 7, "at": from_now(minutes=minutes)}])
    assert await summary(board) == [(7, "counted")]
    await withdraw(board)
    assert await board.scores() == []


async def test_a_held_score_goes_with_its_player(admin):
    board = await admin.create(limits={"max": 100})
    await board.submit("A", 5, name="Ada")
    await board.submit("A", 9000)
    (held,) = (await board.get("held"))["held"]
    await board.delete("players", player="A", roster=True)
    with refused(404, "not_found"):
        await board.post(f"held/{held['id']}", {"decision": "approve"})
    assert (await board.scores(), await summary(board)) == ([], [(5, "removed")])
    with refused(409, "conflict"):
        await edit(board, 5, state="counted")


async def test_the_list_tells_all_about_each_attempt_newest_first(anywhere):
    board = await anywhere.create(subscores=[{"name": "laps"}], limits={"max": 100}, player_submit=True)
    table, player = (
        await board.seen_by("submitter", name="Table 1"),
        await board.seen_by("player", player="A", name="A"),
    )
    at = from_now(minutes=-1)
    await table.submit("A", 5, subscores=[3], groups=["eu"], meta={"car": "red"}, at=at)
    await player.submit("A", 6)
    await table.submit("A", 500)
    await enter(board, "A", 2)
    pages = await board.pages("attempts", player="A", limit=3)
    found = [each for page in pages for each in page["attempts"]]
    assert [(each["score"], each["state"], each["sender"]) for each in found] == [
        (2, "counted", "admin"),
        (500, "held", "Table 1"),
        (6, "counted", "player"),
        (5, "counted", "Table 1"),
    ]
    (in_group,) = await board.entries(group="eu")
    assert found[-1] == {
        **{field: in_group[field] for field in ("score", "subscores", "at", "meta")},
        **{"id": found[-1]["id"], "state": "counted", "kind": "score", "sender": "Table 1"},
        **{"periods": ["all"], "groups": ["eu"]},
    }


async def test_a_held_attempt_keeps_its_id_through_rejection_restoring_and_approval(admin):
    board = await admin.create(limits={"max": 100}, keep="sum")
    for amount in (500, 600, 700):
        await board.submit("A", amount)
    ids = {each["id"] for each in await attempts(board)}
    with refused(409, "conflict"):
        await edit(board, 700, score=70)
    assert (await edit(board, 500, state="withdrawn"))["state"] == "withdrawn"
    assert (await edit(board, 600, state="counted"))["state"] == "counted"
    assert (await edit(board, 700, state="counted", score=70))["score"] == 70
    assert await board.scores() == [("A", 670)]
    await edit(board, 500, state="counted")
    assert (await board.scores(), (await board.get("held"))["total"]) == ([("A", 1170)], 0)
    assert {each["id"] for each in await attempts(board)} == ids


async def test_an_amount_that_came_late_is_kept_with_its_own_time(admin):
    board, early = await admin.create(keep="sum"), from_now(minutes=-5)
    await board.submit("A", 10)
    await board.submit("A", 3, at=early, meta={"late": True})
    late = (await attempts(board))[0]
    await edit(board, 10, state="withdrawn")
    assert [(e["score"], e["at"], e["meta"]) for e in await board.entries()] == [
        (3, late["at"], {"late": True})
    ]


async def test_every_attempt_is_kept_on_a_board_with_max_attempts(admin):
    board = await admin.create(max_attempts=3)
    await board.post("scores", [{"player": "A", "score": score} for score in (9, 4, 6)])
    await withdraw(board)
    assert await board.scores() == [("A", 6)]
    assert [change["score"] for change in (await board.get("history", player="A"))["changes"]] == [6, 9]


async def test_attempts_that_are_edited_under_a_ban_count_once_it_is_lifted(admin):
    board = await admin.create()
    for score in (50, 9000):
        await board.submit("A", score)
    await board.post("bans", {"player": "A"})
    await edit(board, 9000, state="withdrawn")
    assert await board.scores() == []
    await board.delete("bans", player="A")
    assert await board.scores() == [("A", 50)]


async def test_a_team_takes_over_the_attempts_of_a_player_who_moves_to_it(admin):
    board = await admin.create()
    for score in (5, 9):
        await board.submit("A", score, groups=["red"])
    await board.put("teams", [{"player": "A", "team": "blue"}])
    await withdraw(board)
    assert [await board.scores(group=team) for team in ("red", "blue")] == [[], [("A", 5)]]


async def test_a_board_without_history_keeps_only_logged_attempts_and_says_so(admin):
    board = await admin.create(history=False, keep="sum")
    await board.submit("A", 100)
    typo = await enter(board, "A", 20)
    await board.submit("A", 3)
    listed = await board.get("attempts", player="A")
    assert (len(listed["attempts"]), listed["history"]) == (1, False)
    with refused(409, "conflict", "no history"):
        await withdraw(board)
    await board.post(f"log/{typo}/undo")
    assert await board.scores() == [("A", 103)]


@pytest.mark.parametrize(("keep", "left"), [("best", 30), ("latest", 30), ("sum", 40)])
async def test_attempts_that_have_expired_leave_the_result_that_they_led_to(staged, stage, keep, left):
    board = await staged.create(keep=keep)
    await board.post("results", [{"player": "A", "score": 10}])
    for score in (30, 500):
        await board.submit("A", score)
    await edit(board, 500, state="withdrawn")
    typo = await enter(board, "A", 9000)
    stage.clock.advance(days=32)
    await eventually(lambda: summary(board), [(9000, "counted"), (500, "withdrawn"), (10, "counted")])
    await board.post(f"log/{typo}/undo")
    assert await board.scores() == [("A", left)]
    with refused(409, "conflict", "expired"):
        await withdraw(board)
    await board.post("corrections", {"player": "A", "score": 2})
    assert await board.scores() == [("A", 2)]


async def test_an_attempt_that_an_edit_has_let_stand_still_does_once_it_has_expired(staged, stage):
    board = await staged.create()
    await board.submit("A", 9999)
    await board.submit("A", 50, groups=["eu"])
    await edit(board, 9999, state="withdrawn")
    stage.clock.advance(days=32)
    await eventually(lambda: summary(board), [(9999, "withdrawn")])
    await board.post(f"log/{await enter(board, 'A', 70)}/undo")
    assert await board.scores() == [("A", 50)]


async def test_a_correction_that_expects_the_other_attempt_is_no_retry(admin):
    board = await admin.create()
    for score in (50, 70):
        await board.submit("A", score)
    for expect, left in (70, 50), (50, 40):
        assert (await board.post("corrections", {"player": "A", "score": 40, "expect": expect}))[
            "score"
        ] == left


async def test_a_refused_edit_leaves_a_held_score_held(staged, stage):
    board = await staged.create(windows=["daily"], limits={"max": 100})
    await board.submit("A", 500)
    day = stage.clock.today
    stage.clock.advance(days=3)
    await board.reaches("final", "daily", day)
    with refused(409, "period_final"):
        await edit(board, 500, state="counted", score=5)
    assert await summary(board) == [(500, "held")]
    await edit(board, 500, state="counted", score=5, final=[day])
    assert await board.scores(period=day) == [("A", 5)]


async def test_an_edit_that_would_overflow_a_total_is_refused(admin):
    board = await admin.create(keep="sum")
    for amount in (1, 2**53 - 2):
        await board.submit("A", amount)
    with refused(409, "score_overflow"):
        await edit(board, 1, score=2)
    assert await summary(board) == [(2**53 - 2, "counted"), (1, "counted")]


@pytest.mark.parametrize("id", ["nothing", "1.QQ", "1.%FF", "1.AA", "1.", "1.é"])
async def test_an_id_that_names_no_attempt_is_not_found(admin, id):
    board = await admin.create()
    await board.submit("A", 1)
    with refused(404, "not_found"):
        await board.put(f"attempts/{id}", {"state": "withdrawn"})


async def test_a_final_period_follows_only_an_edit_that_names_it(staged, stage):
    board = await staged.create(windows=["all", "daily"])
    for score in (50, 9000):
        await board.submit("A", score)
    day = stage.clock.today
    stage.clock.advance(days=1, hours=1)
    await board.get("periods")
    assert (await edit(board, 9000, state="withdrawn"))["final"] == [day]
    assert [await board.scores(period=period) for period in ("all", day)] == [[("A", 50)], [("A", 9000)]]
    await edit(board, 9000, state="withdrawn", final=[day])
    assert await board.scores(period=day) == [("A", 50)]
