"""Freeze, reveal and thaw."""

import asyncio

import pytest

from tests.api.caller import Refused, eventually, ladder, refused, scores, shows, unique
from tests.api.traces import keys_with
from tests.support.waiting import until

SECRET = 777777


@pytest.fixture
async def board(anywhere):
    """Frozen with p1 to p5 in that order."""
    fields = {"public": True, "player_submit": True, "windows": ["all", "season"], "max_attempts": 9}
    board = await anywhere.create(shards=1, **fields)
    await board.fill(ladder(5), groups=["eu"])
    assert (await board.post("freeze"))["frozen"]
    return board


async def score_in_secret(board):
    for player in ("p4", "newcomer"):
        item = {"player": player, "score": SECRET, "name": "Secret", "groups": ["eu", "us"], "meta": {"a": 1}}
        await board.post("scores", item, log=True)
    await board.post("corrections", {"player": "p1", "score": -SECRET})
    await board.post("results", [{"player": "p3", "score": SECRET}])


async def all_that_is_visible(board, **query):
    players = ("p1", "p4", "newcomer")
    scoped = [("top", {}), ("histogram", {}), ("rank", {"score": 100}), ("search", {"q": "p"})]
    scoped += [("search", {"q": text}) for text in ("secret", "new")]
    scoped += [(route, {"player": player}) for route in ("rank", "around", "history") for player in players]
    reads = [
        board.get(),
        board.periods("season"),
        board.get("groups", **query),
        board.caller.get("/v1/players", player="p4", boards=board.name, **query),
    ]
    if not query:
        reads += [board.get("players"), board.get("log"), board.get("held"), board.get("status")]
    for where in ({}, {"group": "eu", "window": "season"}, {"group": "us"}):
        reads += [board.get(route, **fields, **where, **query) for route, fields in scoped]
        reads += [board.post("friends", {"players": players}, **where, **query)]
        reads += [board.export(format, **where, **query) for format in ("csv", "jsonl")]
    answers = await asyncio.gather(*reads, return_exceptions=True)
    assert all(isinstance(answer, dict | str | Refused) for answer in answers), answers
    return [str(answer) for answer in answers]


async def test_no_read_by_anyone_but_a_host_depends_on_a_frozen_score(board):
    others = [await board.seen_by("viewer"), await board.seen_by("submitter")]
    others += [board.anonymous, await board.seen_by("player", player="p2")]
    others.append(board.using((await board.caller.grant("host", "elsewhere")).token))

    async def everything():
        return [
            *[await all_that_is_visible(other) for other in others],
            await all_that_is_visible(board, audience="public"),
        ]

    before = await everything()
    await score_in_secret(board)
    assert await everything() == before
    assert (await (await board.seen_by("host")).scores())[0] == ("p3", SECRET)


async def test_no_push_or_event_depends_on_a_frozen_score(board):
    kinds = [
        {"view": "top"},
        {"view": "top", "group": "us"},
        {"view": "friends", "players": ["p4", "newcomer"]},
    ]
    kinds += [{"view": "around", "player": player} for player in ("p4", "newcomer")] + [{"view": "events"}]
    async with (
        board.anonymous.caller.socket() as public,
        board.caller.socket() as host,
        board.feed() as events,
    ):
        views = [await public.subscribe(board=board.name, **kind) for kind in kinds]
        views += [await host.subscribe(board=board.name, audience="public", **kind) for kind in kinds]
        truth = await host.subscribe(board=board.name, view="top")
        assert views[0].frozen
        await score_in_secret(board)
        await eventually(lambda: truth.entries, await board.entries())
        await board.post("players", [{"player": "p5", "name": "Renamed"}])
        await until(lambda: all(view.rows[-1].get("name") for view in (views[0], views[len(kinds)])))
        for view in views:
            assert all([row["player"] for row in m["put"]] == ["p5"] for m in view.messages[1:]), (
                view.messages
            )
            assert "Secret" not in str(view.messages)
        assert {event["event"] for event in events} <= {"state", "freeze"}
        assert scores(events[0]["entries"]) == list(ladder(5).items())


async def test_a_hosts_view_that_loses_its_rights_loses_the_truth(board):
    viewer = await board.seen_by("viewer")
    async with board.caller.socket() as socket, board.watch() as truth:
        view = await socket.subscribe(board=board.name, view="top")
        await socket.request(op="auth", token=viewer.caller.token)
        await board.submit("p5", SECRET)
        await until(lambda: truth.rows[0]["score"] == SECRET)
        await socket.request(op="ping")
        assert str(SECRET) not in str([row["score"] for row in view.rows])


async def test_a_player_sees_their_own_score_but_no_rank(board):
    player, keeper = await board.seen_by("player", player="p4"), await board.seen_by("submitter")
    answer = await player.submit("p4", 50)
    assert (answer["score"], "rank" in answer) == (50, False)
    mine = await player.get("rank", player="p4")
    assert (mine["score"], mine["frozen"]) == (50, True)
    assert not mine.keys() & {"rank", "percentile"}
    await board.submit("newcomer", 1)
    assert await player.get("rank", player="p4") == mine
    assert (await board.submit("p5", 60))["rank"] == 1
    [result] = (await keeper.post("scores", [{"player": "p3", "score": 9}], results=True, log=True))[
        "results"
    ]
    assert "rank" not in result
    assert [line["id"] for line in (await keeper.get("log"))["log"]] == [result["log_id"]]


async def test_a_scorekeeper_cannot_read_a_frozen_score_by_submitting_for_its_player(board):
    keeper = await board.seen_by("submitter")
    await board.submit("p4", SECRET)
    assert (await keeper.submit("p4", 0)).get("score") != SECRET


async def test_a_hosts_renames_bans_and_removals_show_at_once_and_reveal_no_score(board):
    await board.fill({"p1": SECRET, "p2": SECRET, "p3": SECRET})
    async with board.anonymous.watch() as view:
        await board.post("players", [{"player": "p1", "name": "Ada"}])
        await board.post("bans", {"player": "p2"})
        await board.delete("players", player="p3")
        await shows(view, [("p1", 5), ("p4", 2), ("p5", 1)])
        await board.delete("bans", player="p2")
        await shows(view, [("p1", 5), ("p2", 4), ("p4", 2), ("p5", 1)])
        assert view.rows[0]["name"] == "Ada"
    assert (await board.scores())[:2] == [("p1", SECRET), ("p2", SECRET)]


async def test_a_ban_that_spans_a_thaw_and_a_freeze_is_lifted_to_the_right_scores(board):
    await board.submit("p5", 50)
    await board.post("bans", {"player": "p5"})
    await board.post("thaw")
    await board.post("freeze")
    await board.delete("bans", player="p5")
    assert (await board.scores())[0] == (await board.anonymous.scores())[0] == ("p5", 50)


async def test_a_freeze_in_the_midst_of_writes_cuts_each_player_at_one_point(admin):
    board = await admin.create(public=True, keep="sum", windows=["all", "season"])
    sent, frozen = dict.fromkeys("ABCD", 0), asyncio.Event()

    async def write(player):
        while not frozen.is_set():
            sent[player] = (await board.submit(player, 1))["score"]
        await board.submit(player, 1000)

    async def freeze():
        await until(lambda: min(sent.values()) >= 3)
        before = dict(sent)
        await board.post("freeze")
        frozen.set()
        return before, await board.anonymous.scores()

    (before, shown), *_ = await asyncio.gather(freeze(), *map(write, sent))
    assert await board.anonymous.scores() == await board.anonymous.scores(window="season") == shown
    assert all(before[player] <= dict(shown)[player] <= sent[player] for player in sent)
    assert dict(await board.scores()) == {player: score + 1000 for player, score in sent.items()}


async def test_a_reveal_works_up_from_the_lowest_place(board):
    await board.fill({"p2": 30, "p4": 20, "p5": 10, "newcomer": 0})
    await board.submit("p4", 0, name="Ada")
    assert (await board.get("status"))["hidden"] == 4
    async with board.anonymous.watch() as view, board.anonymous.feed() as events:
        steps = []
        for remaining in (3, 2, 1, 0):
            answer = await board.post("reveal")
            steps += answer["revealed"]
            assert answer["remaining"] == remaining
            await eventually(lambda: view.entries, await board.anonymous.entries())
        moves = [(step["player"], step["from"], step["entry"]["rank"]) for step in steps]
        assert moves == [("newcomer", None, 6), ("p5", 5, 1), ("p4", 5, 1), ("p2", 4, 1)]
        assert steps[2]["entry"]["name"] == "Ada"
        expected = [{"event": "reveal"} | step for step in steps]
        await eventually(lambda: [event for event in events if event["event"] == "reveal"], expected)
        assert view.entries == await board.entries()
    assert await board.post("reveal") == {"revealed": [], "remaining": 0}


async def test_a_reveal_skips_ahead_by_steps_or_to_a_place(admin):
    board = await admin.create(public=True, keep="sum")
    await board.fill({player: score * 10 for player, score in ladder(8).items()})
    await board.post("freeze")
    await board.fill(dict.fromkeys(ladder(8), 1) | {"p6": 100})

    async def revealed(**body):
        return [step["player"] for step in (await board.post("reveal", body))["revealed"]]

    assert await revealed(steps=2) == ["p8", "p7"]
    assert await revealed(until=3) == []  # p6 would land on the podium.
    status = await board.get("status")
    assert status["next"] == {"player": "p6", "name": None, "from": 6, "to": 1}
    assert status["last"] == (await board.anonymous.get("reveal"))["last"]
    assert (status["last"]["player"], status["last"]["place"]) == ("p7", 7)
    assert await revealed(remaining=6) == ["p6"]
    assert await board.post("reveal", {"remaining": 6}) == {"revealed": [], "remaining": 5, "repeated": True}
    assert await revealed(until=3) == ["p5", "p4", "p3"]
    assert (await board.anonymous.scores())[:4] == [("p6", 130), ("p1", 80), ("p2", 70), ("p3", 61)]


async def test_a_thaw_shows_everything_and_a_second_freeze_starts_from_there(board):
    await score_in_secret(board)
    await board.post("freeze")
    assert await board.anonymous.scores() == list(ladder(5).items())
    async with board.anonymous.watch() as view, board.anonymous.feed() as events:
        assert not (await board.post("thaw"))["frozen"]
        thawed = await board.entries()
        await eventually(lambda: (view.frozen, view.entries), (False, thawed))
        assert await board.anonymous.get("history", player="p4") == await board.get("history", player="p4")
        with refused(409, "conflict"):
            await board.post("reveal")
        await board.post("freeze")
        await board.submit("p5", 2 * SECRET)
        await eventually(lambda: (view.frozen, view.entries), (True, thawed))
        await eventually(
            lambda: [e["event"] for e in events if e["event"] in ("thaw", "freeze")][-2:], ["thaw", "freeze"]
        )
    assert await board.anonymous.entries() == thawed
    assert (await board.anonymous.get("search", q="secret"))["total"] == 2


async def test_a_board_of_fifty_thousand_entries_freezes(admin):
    board = await admin.create(public=True)
    for batch in range(5):
        await board.fill({f"p{n}": -n for n in range(batch * 10_000, (batch + 1) * 10_000)})
    await board.post("freeze")
    await board.submit("p49999", 1)
    assert (await board.anonymous.get("rank", player="p49999"))["rank"] == 50_000
    [step] = (await board.post("reveal"))["revealed"]
    assert (step["from"], step["entry"]["rank"]) == (50_000, 1)
    await board.delete()


async def test_an_overflow_does_not_tell_a_submitter_a_frozen_total(admin):
    board, most = await admin.create(keep="sum", max_attempts=5), 2**53 - 1
    await board.post("freeze")
    await board.fill({"high": SECRET, "low": 0})
    submitter = await board.seen_by("submitter")

    async def probe(player):
        minus = await submitter.post("scores", {"player": player, "score": -1}, log=True)
        amount = {"player": player, "score": most - 5, "id": "probe"}
        answers = [await submitter.post("scores", amount, log=True) for _ in range(2)]
        answers += [await submitter.post("scores", [{"player": player, "score": n}]) for n in (most, 6, 0)]
        answers += (await submitter.get("log", player=player))["log"]
        told = ("status", "held", "accepted", "undone")
        return minus["status"], [{field: answer.get(field) for field in told} for answer in answers]

    assert await probe("high") == await probe("low")
    held = (await board.get("held"))["held"]
    assert [(each["player"], each["reason"]) for each in held] == [("high", "overflow")] * 2 + [
        ("low", "overflow")
    ]


async def test_nor_does_an_undo(admin):
    board = await admin.create(keep="sum")
    await board.post("freeze")
    await board.submit("ada", 2**53 - 1)
    submitter = await board.seen_by("submitter")
    minus, _ = [await submitter.post("scores", {"player": "ada", "score": n}, log=True) for n in (-1, 1)]
    assert await submitter.post(f"log/{minus['log_id']}/undo") == {"undone": True}


@pytest.mark.parametrize("route", ["bans", "players"])
async def test_the_last_step_goes_with_its_player(board, route):
    await board.submit("p5", 9)
    await board.post("reveal")
    assert (await board.anonymous.get("reveal"))["last"]["player"] == "p5"
    await (board.post(route, {"player": "p5"}) if route == "bans" else board.delete(route, player="p5"))
    assert await board.anonymous.get("reveal") == {"last": None}


async def test_nothing_is_hidden_in_an_archived_period(staged, stage):
    board, ada, day = await staged.create(windows=["daily"]), unique("ada"), stage.clock.today
    await board.submit(ada, 1)
    stage.clock.advance(days=9)
    await until(lambda: not keys_with(stage, ada))
    await board.post("freeze")
    assert (await board.get("status", period=day))["hidden"] == 0
    assert await board.post("reveal", period=day) == {"revealed": [], "remaining": 0}
