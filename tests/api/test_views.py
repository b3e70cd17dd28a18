"""The socket protocol."""

import asyncio
import json

import pytest
from websockets.exceptions import ConnectionClosed

from tests.api.caller import eventually, ladder, scores, shows, unique
from tests.support.waiting import until
from tests.support.watcher import Watcher


async def test_a_diff_holds_only_what_changed(anywhere):
    board = await anywhere.create()
    await board.fill(ladder(10))
    async with board.watch(limit=5) as view:
        entry = await board.submit("p9", 100)
        await until(lambda: view.rows[0]["player"] == "p9")
        row = {"index": 0, "player": "p9", "score": 100, "at": entry["at"]}
        assert view.messages[1:] == [{"type": "diff", "view": view.id, "remove": ["p5"], "put": [row]}]


async def test_a_shift_in_rank_costs_one_number(anywhere):
    board = await anywhere.create()
    await board.fill(ladder(20))
    async with board.watch("around", player="p10", radius=2) as view:
        await board.submit("p20", 100)
        await eventually(lambda: view.first, 9)
        assert view.messages[1:] == [{"type": "diff", "view": view.id, "first": 9}]


async def test_an_unchanged_view_sends_nothing(anywhere):
    board = await anywhere.create()
    await board.fill(ladder(10))
    async with board.watch(limit=2) as view:
        await board.submit("p1", 1)
        await board.submit("p9", 5)
        await board.submit("p2", 50)
        await shows(view, [("p2", 50), ("p1", 10)])
        assert len(view.messages) == 2


async def test_a_change_of_total_alone_arrives_with_no_further_write(admin):
    board = await admin.create()
    await board.fill(ladder(10))
    async with board.watch(limit=2) as top, board.watch("around", player="p5", radius=1) as around:
        await board.fill({"last": 0})
        await eventually(lambda: (top.total, around.total), (11, 11))


async def test_a_rename_with_a_lower_score_shows_everywhere(anywhere):
    board = await anywhere.create(windows=["all", "season"])
    await board.submit("A", 100, name="Ada", groups=["eu"])
    kinds = [
        {"view": "top"},
        {"view": "top", "group": "eu", "window": "season"},
        {"view": "around", "player": "A"},
        {"view": "friends", "players": ["A"]},
    ]
    async with anywhere.socket() as socket:
        views = [await socket.subscribe(board=board.name, **kind) for kind in kinds]
        assert (await board.submit("A", 1, name="Grace"))["name"] == "Grace"
        await eventually(lambda: [view.rows[0]["name"] for view in views], ["Grace"] * 4)
    assert (await board.entries(group="eu"))[0]["name"] == "Grace"


async def test_around_is_empty_until_the_player_scores_and_again_once_removed(anywhere):
    board = await anywhere.create()
    await board.fill(ladder(3))
    async with board.watch("around", player="me", radius=1) as view:
        assert view.rows == []
        await board.submit("me", 0)
        await shows(view, [("p2", 2), ("p3", 1), ("me", 0)])
        await board.delete("players", player="me")
        await shows(view, [])


async def test_a_client_without_diffs_gets_only_snapshots(admin):
    board = await admin.create()
    async with board.watch(diffs=False) as simple, board.watch() as usual:
        await board.submit("A", 1)
        for view, kind in [(simple, "snapshot"), (usual, "diff")]:
            await shows(view, [("A", 1)])
            assert [message["type"] for message in view.messages] == ["snapshot", kind]


async def test_one_unsubscribe_ends_a_view_that_was_asked_for_twice(admin):
    board = await admin.create()
    async with admin.socket() as socket:
        view, again, witness = [
            await socket.subscribe(board=board.name, view="top", limit=n) for n in (5, 5, 6)
        ]
        assert view.id == again.id != witness.id
        assert (await socket.request(op="unsubscribe", view=view.id))["type"] == "ok"
        for score in (1, 2):
            await board.submit("A", score)
            await shows(witness, [("A", score)])
        assert view.rows == []


async def test_submissions_on_a_socket_apply_in_the_order_sent(anywhere):
    board = await anywhere.create(keep="latest")
    async with anywhere.socket() as socket:
        batches = [[{"player": "A", "score": n}] for n in range(60)]
        answers = await asyncio.gather(
            *(socket.request(op="submit", board=board.name, scores=batch, results=True) for batch in batches)
        )
    assert [scores(answer["results"]) for answer in answers] == [[("A", n)] for n in range(60)]
    assert await board.scores() == [("A", 59)]


async def test_submissions_on_a_socket_keep_their_order_while_a_family_makes_their_board(anywhere):
    prefix = unique("level")
    await anywhere.call("PUT", f"/v1/boards/{prefix}-*", {"most": 5, "keep": "latest"})
    async with anywhere.socket() as socket:

        async def submit(board, score):
            await asyncio.sleep(score / 2000)
            sent.append(score)
            item = {"player": "A", "score": score}
            return await socket.request(op="submit", board=board, scores=[item], results=True)

        for level in range(5):
            sent = []
            answers = await asyncio.gather(*(submit(f"{prefix}-{level}", n) for n in range(100)))
            assert [scores(answers[n]["results"]) for n in sent] == [[("A", n)] for n in sent]


async def test_a_submission_on_a_socket_is_answered_as_over_http(admin):
    board = await admin.create(max_attempts=1)
    items = [{"board": board.name, "player": "A", "score": n} for n in (1, 2)]
    async with admin.socket() as socket:
        answer = await socket.request(op="submit", scores=items, ref="mine")
    assert (answer["type"], answer["ref"], answer["accepted"]) == ("ok", "mine", 1)
    assert [(item["index"], item["code"]) for item in answer["rejected"]] == [(1, "no_attempts_left")]


async def test_auth_takes_effect_before_the_next_message(admin):
    board = await admin.create()
    viewer = await admin.grant("viewer", board.name)
    async with admin.using(None).socket() as socket:
        answer, view = await asyncio.gather(
            socket.request(op="auth", token=viewer.token), socket.subscribe(board=board.name, view="top")
        )
        assert (answer["role"], view.error) == ("viewer", None)


async def test_a_header_on_the_handshake_signs_in(admin, server):
    board = await admin.create()
    async with Watcher(server.ws_url, additional_headers=admin.headers) as socket:
        assert (await socket.subscribe(board=board.name, view="top")).error is None


async def test_a_socket_holds_a_hundred_views(admin):
    board = await admin.create()
    async with admin.socket() as socket:
        views = await asyncio.gather(
            *(socket.subscribe(board=board.name, view="around", player=f"p{n}") for n in range(101))
        )
        [error] = [view.error for view in views if view.error]
        assert "100" in error["message"]
        await socket.request(op="unsubscribe", view=next(view.id for view in views if not view.error))
        assert (await socket.subscribe(board=board.name, view="top")).error is None


@pytest.mark.parametrize(
    ("message", "named"),
    [
        ({"op": "dance"}, "dance"),
        ({"op": "subscribe", "view": "bottom"}, "bottom"),
        ({"op": "subscribe", "view": "top", "limit": 1001}, "limit"),
        ({"op": "subscribe", "view": "top", "window": "daily"}, "daily"),
        ({"op": "subscribe", "view": "around"}, "player"),
        ({"op": "subscribe", "view": "around", "player": "A", "radius": 101}, "radius"),
        ({"op": "subscribe", "view": "friends", "players": ["A"] * 1001}, "players"),
        ({"op": "submit", "scores": [{"player": "A", "score": 1}, {"player": "B", "score": "x"}]}, "score"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_a_bad_message_gets_an_error_and_the_socket_goes_on(admin, message, named):
    board = await admin.create()
    async with admin.socket() as socket:
        answer = await socket.request(board=board.name, **message)
        assert (answer["type"], answer["code"]) == ("error", "invalid")
        assert named in answer["message"]
        assert (await socket.subscribe(board=board.name, view="top")).total == 0


@pytest.mark.parametrize(("trusted", "most"), [(True, 2**20), (False, 2**18)])
async def test_a_frame_past_the_limit_closes_the_socket(admin, trusted, most):
    async with (admin if trusted else admin.using(None)).socket() as socket:
        await socket.socket.send(json.dumps({"op": "ping", "ref": "big"}).ljust(most))
        await until(lambda: {"type": "ok", "ref": "big"} in socket.messages)
        with pytest.raises(ConnectionClosed):
            await socket.socket.send(json.dumps({"op": "ping"}).ljust(most + 1))
            await socket.request(op="ping")
    assert socket.socket.close_code == 1009
