"""A clock that steps ahead, steps back or stands still."""

from datetime import timedelta

from tests.api.caller import Board, instant, refused, unique


async def test_refused_arrays_do_not_move_the_time(staged, stage):
    with stage.clock.stopped():
        closes_at = stage.clock.time + timedelta(milliseconds=10)
        board = await staged.create(guests=True, player_submit=True, closes_at=closes_at.isoformat())
        guest = await staged.post("/v1/guests", {"secret": unique("secret")})
        items = [{"player": guest["player"], "score": 1}] * 4000
        for _ in range(4):
            with refused(429, "rate_limited"):
                await Board(staged.using(guest["token"]), board.name).post("scores", items)
        assert instant((await board.submit("A", 1))["at"]) < closes_at


async def test_two_workers_at_the_same_instant_give_different_ids(staged, stage):
    board = await staged.create(limits={"max": 10})
    with stage.clock.stopped():
        for _ in range(2):
            stage.restart()
            await board.post("scores", [{"player": "A", "score": 11}] * 50)
            await board.post("scores", [{"player": "A", "score": 1}] * 50, log=True)
    for listing in ("held", "log"):
        assert len({line["id"] for line in (await board.get(listing, limit=1000))[listing]}) == 100


async def test_after_a_step_ahead_is_corrected_today_is_open_and_takes_scores(staged, stage):
    board, today = await staged.create(windows=["daily"]), stage.clock.today
    await board.submit("A", 1)
    stage.clock.advance(days=2)
    await board.submit("B", 2)
    await board.reaches("final", "daily", today)
    stage.clock.step_back(days=2)
    before = stage.clock.time
    answer = await board.submit("C", 3)
    assert answer["status"] == "applied"
    assert before <= instant(answer["at"]) < before + timedelta(hours=1)
    assert await board.scores() == [("C", 3), ("A", 1)]
    assert (await board.periods("daily"))[today]["state"] == "open"
    stage.clock.advance(days=1)
    await board.reaches("final", "daily", today)


async def test_after_a_step_ahead_is_corrected_latest_takes_new_scores(staged, stage):
    board = await staged.create(keep="latest")
    stage.clock.advance(days=2)
    await board.submit("A", 1)
    stage.clock.step_back(days=2)
    for score in (2, 3):
        answer = await board.submit("A", score)
        assert (answer["status"], await board.scores()) == ("applied", [("A", score)])
        assert instant(answer["at"]) < stage.clock.time + timedelta(hours=1)


async def test_after_a_step_back_and_a_restart_latest_takes_new_scores(staged, stage):
    board = await staged.create(keep="latest")
    for score, minutes in enumerate((2, 120)):
        await board.submit("A", 100)
        stage.clock.step_back(minutes=minutes)
        stage.restart()
        assert (await board.submit("A", score))["status"] == "applied"
        assert await board.scores() == [("A", score)]
