"""What the Python, JavaScript and C# clients must all do."""

import asyncio
import json
import re
from decimal import Decimal

import pytest
from aiohttp import test_utils, web
from websockets.asyncio.server import serve

from live.client.codec import encode
from tests.client.games import ROOT, TIMEOUT, Refused, mono, run
from tests.support.process import free_port
from tests.support.waiting import until

CASES = json.loads((ROOT / "clients/protocol-cases.json").read_text(), parse_float=Decimal)["cases"]
OPEN_TO_GUESTS = {"guests": True, "player_submit": True}
only_csharp = pytest.mark.parametrize(
    "program", [pytest.param("mono", marks=pytest.mark.outside)], indirect=True
)


async def player_token(client, board, player, **options):
    return await client.create_token("player", [f"{board}*"], player=player, **options)


def as_sent(message):
    """The cases leave out what would be the same in every message."""
    for row in message.get("rows", []) + message.get("put", []):
        row["at"] = "2027-01-02T10:00:00.123456Z"
    return encode(message | {"view": 1}).decode()


async def test_the_protocol_cases(start_game):
    subscribed = asyncio.get_running_loop().create_future()

    async def accept(socket):
        subscribed.set_result((socket, json.loads(await socket.recv()).get("ref")))
        await socket.wait_closed()

    async with serve(accept, "127.0.0.1", port := free_port(), close_timeout=0):
        game = await start_game(f"http://127.0.0.1:{port}")
        await game("watch", board="arena")
        socket, ref = await asyncio.wait_for(subscribed, TIMEOUT)
        for case in CASES:
            print(case["name"])
            for step in case["steps"]:
                await socket.send(as_sent(step["message"] | {"ref": ref}))
                await game.sees(**{field: value for field, value in step.items() if field != "message"})
                ref = None
        await game.quit()


async def test_a_guest_plays_and_reads_as_the_same_player_in_each_run(start_game, proxy, client, board):
    await client.put_board(board, keep="sum", decimals=2, **OPEN_TO_GUESTS)
    await client.submit(board, "a+b &é", 9, groups=["eu"])
    first = await start_game(proxy.origin, guest=True)
    assert await first("rank", board=board) is None
    proxy.drop_reply(b"/scores")
    assert await first("submit", board=board, score=1.25, name="Ada") == ["duplicate", Decimal("1.25"), None]
    player = await first("player")
    await first.quit()

    game = await start_game(proxy.origin, guest=True)
    assert await game("submit", board=board, score=1) == ["applied", Decimal("2.25"), None]
    await until(lambda: has_history(client, board, player, 2))
    assert await game("read", board=board, friend="a+b &é") == {
        "top": [[1, "a+b &é"]],
        "around": [[2, player]],
        "friends": [[1, "a+b &é"]],
        "search": [[2, player]],
        "prospect": 2,
        "standing": 2,
        "history": 2,
        "buckets": 2,
        "group": "eu",
        "period": "all",
        "keep": "sum",
    }
    with pytest.raises(Refused, match="unknown_board"):
        await game("rank", board="no-such-board")


async def test_a_subscore_may_be_missing(start_game, server, client, board):
    subscores = [{"name": "time", "order": "asc"}, {"name": "kills"}]
    await client.put_board(board, subscores=subscores, **OPEN_TO_GUESTS)
    await client.submit(board, "slow", 1, subscores=[999, 0])
    game = await start_game(server.url, guest=True)
    assert await game("race_a_tie", board=board, subscores=[None, 5]) == [[None, 5], 3]


async def has_history(client, board, player, length):
    return len((await client.history(board, player)).changes) == length


async def test_a_view_outlasts_a_cut_and_its_token(start_game, proxy, client, board, tmp_path):
    await client.put_board(board, player_submit=True)
    await client.submit(board, "Zoë", 1)
    old, new, newest = [await player_token(client, board, "Zoë") for _ in range(3)]
    (tmp_path / "token").write_text(old.token)
    game = await start_game(proxy.origin, token_file=True)
    await game("watch", board=board, view="around")
    await game.sees(ranks=[[1, "Zoë"]])

    proxy.cut()
    await client.submit(board, "bo", 2)
    await game.sees(ranks=[[1, "bo"], [2, "Zoë"]])

    (tmp_path / "token").write_text(new.token)
    await client.revoke_token(old.id)
    assert await game("submit", board=board, score=3) == ["applied", 3, None]

    (tmp_path / "token").write_text(newest.token)
    await client.revoke_token(new.id)
    proxy.cut()  # So the view meets the revoked token now, and not at the server's next check.
    await client.submit(board, "bo", 4)
    await game.sees(scores=[4, 3])


async def test_a_player_uploads_a_replay_and_reads_it_back(start_game, server, client, board):
    await client.put_board(board, replays={"top": 1}, **OPEN_TO_GUESTS)
    await client.submit(board, "bo", 5)
    game, ghost = await start_game(server.url, guest=True), [*range(256)]
    assert await game("race", board=board, score=1, ghost=ghost) == [False, False, None]
    assert await game("race", board=board, score=9, ghost=ghost) == [True, True, ghost]
    assert await game("race", board=board, score=2, ghost=[1]) == [False, True, ghost]


async def test_a_player_joins_a_clan_and_follows_their_cohort(start_game, server, client, board):
    league = {"size": 2, "tiers": ["low", "high"], "promote": 1}
    rules = {"keep": "sum", "windows": ["season"], "open_groups": ["owls"], "league": league}
    await client.put_board(board, **rules, **OPEN_TO_GUESTS)
    await client.submit_many(board, [{"player": name, "score": 5} for name in ("a", "b", "c")])
    game = await start_game(server.url, guest=True)
    player = await game("player")
    assert await game("read_league", board=board) is None
    await game("watch", board=board, cohort_of=player)
    await game.sees(ranks=[])

    await game("join", board=board, group="owls")
    await game("submit", board=board, score=9)
    await game("rename", name="Ada")
    await game.sees(ranks=[[1, player], [2, "c"]], names=["Ada", None], zones=["promote", "stay"])
    assert (await client.rank(board, player, group="owls")).score == 9
    assert await game("read_league", board=board) == {
        "seat": ["low", (await client.league(board, "c")).cohort, 1, "promote"],
        "answered": "promote",
        "cohort": [[1, player], [2, "c"]],
    }
    await client.end_season(board, "S1")
    await game.sees(period="S2", ranks=[])


async def test_a_player_reads_a_total_over_a_family(start_game, server, client, board):
    family, (one, two, three) = f"{board}.*", [f"{board}.{level}" for level in (1, 2, 3)]
    await client.put_board(family, most=3, decimals=1, player_submit=True)
    await client.put_board(board, from_={"boards": [family], "best": 1}, decimals=1)
    await client.submit(one, "ada", 1)
    await client.submit(two, "ada", 1)
    await client.submit(three, "bo", 2)
    game = await start_game(server.url, token=(await player_token(client, board, "ada")).token)
    await game("watch", board=board)
    await game("submit", board=one, score=2.5)

    parts = {one: Decimal("2.5"), two: 1}
    await game.sees(parts=[parts, {three: 2}])
    assert await game("read_total", board=board, family=family) == {
        "parts": parts,
        "dropped": [two],
        "second": [two, 1, True],
        "levels": {one: 1, two: 1, three: None},
    }


async def test_a_host_gives_a_penalty_and_reads_why_an_equal_total_is_ahead(
    start_game, server, client, board
):
    one, two = f"{board}.1", f"{board}.2"
    await client.put_board(f"{board}.*", most=2)
    await client.submit(one, "ada", 5)
    await client.submit(two, "bo", 6)
    await client.put_board(board, from_={"boards": [f"{board}.*"], "missing": 0, "tiebreak": ["latest"]})
    game = await start_game(server.url, token=(await client.create_token("host", [board])).token)
    await game("watch", board=board)
    await game("penalise", board=board, player="bo")
    await game.sees(parts=[{one: 0, two: 6, board: -1}, {one: 5, two: 0}])
    assert await game("read_leader", board=board) == ["bo", "latest", [one], "Late"]


async def test_standings_on_all_boards_are_read_to_the_last_page(start_game, client, board):
    entry = {"player": "ada", "score": 1, "at": "2027-01-02T10:00:00Z", "period": "all", "total": 9}
    pages = {
        None: {"boards": {"a": entry | {"rank": 1, "percentile": 100}}, "next": "a"},
        "a": {"boards": {"b": entry | {"rank": 2, "percentile": 90}}},
    }

    async def answer(request):
        return web.json_response({"player": "ada"} | pages[request.query.get("after")])

    app = web.Application()
    app.router.add_get("/v1/players", answer)
    async with test_utils.TestServer(app) as paging:
        token = (await player_token(client, board, "ada")).token
        game = await start_game(f"http://127.0.0.1:{paging.port}", token=token)
        assert await game("standings") == {"a": 1, "b": 2}
        await game.quit()


@only_csharp
async def test_csharp_keeps_every_digit(start_game, server, client, board):
    exact = Decimal("9007199254.740991")
    await client.put_board(board, decimals=6, **OPEN_TO_GUESTS)
    game = await start_game(server.url, guest=True)
    await game("watch", board=board)
    assert await game("submit", board=board, score=exact) == ["applied", exact, None]
    await game.sees(scores=[exact])
    await client.put_board(f"{board}-whole", **OPEN_TO_GUESTS)
    assert await game("submit", board=f"{board}-whole", score=2**53 - 1) == ["applied", 2**53 - 1, None]


@only_csharp
async def test_csharp_waits_for_a_board_and_notices_silence(start_game, proxy, client, board):
    game = await start_game(proxy.origin, timeout=2)
    await game("watch", board=board)
    await until(lambda: "unknown_board" in game.errors[0], TIMEOUT)
    await client.put_board(board, public=True)
    await game.sees(ranks=[], connected=True)
    proxy.swallow()
    await client.submit(board, "a", 1)
    await game.sees(ranks=[[1, "a"]], connected=True)
    assert "unavailable" in game.errors[0]


def test_unity_finds_a_meta_file_for_every_file_of_the_package():
    """In a package that comes from Git, Unity ignores a file without one."""
    files = {str(file) for file in (ROOT / "clients/unity").rglob("*")}
    metas = {file for file in files if file.endswith(".meta")}
    assert {f"{file}.meta" for file in files - metas} == metas


@pytest.mark.outside
def test_the_csharp_manuals_example_compiles():
    folder = mono()[-1].parent
    (example,) = re.findall(r"```csharp\n(.*?)```", (ROOT / "docs/csharp-client.md").read_text(), re.DOTALL)
    (folder / "Example.cs").write_text(example)
    run("mcs", "-warnaserror", "-target:library", "-r:Live.dll", "Example.cs", cwd=folder)
    assert (folder / "Example.dll").exists()
