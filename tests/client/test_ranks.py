"""Every client, and the spectator page, shows the ranks and zones that the server decided."""

import pytest

from tests.client.games import Refused
from tests.pages.browser import becomes
from tests.support.spectators import CSharpSpectator, JavaScriptSpectator, PageSpectator, PythonSpectator

CLIENTS = [PythonSpectator, JavaScriptSpectator, pytest.param(CSharpSpectator, marks=pytest.mark.outside)]


async def sees(spectator, handle, field, expected):
    async def column():
        return [row.get(field) for row in await spectator.rows(handle)]

    await becomes(column, expected)


@pytest.mark.parametrize("kind", CLIENTS)
async def test_a_client_holds_views_of_every_kind_at_once(kind, server, client, board):
    lap = {"name": "lap", "order": "asc"}
    await client.put_board(board, ties="shared", windows=["all", "season"], subscores=[lap])
    await client.submit(board, "a", 5, name="Ada", subscores=[1], groups=["eu"])
    await client.submit(board, "b", 0, subscores=[None])
    await client.submit(board, "c", 0, subscores=[None])
    async with kind(server.url, server.key) as spectator:
        page = await spectator.watch(board, "top", start=3, limit=1, window="season", period="S1")
        around = await spectator.watch(board, "around", player="a", radius=0, group="eu")
        friends = await spectator.watch(board, "friends", players=["b", "c"], audience="public")
        assert await spectator.rows(page) == [{"rank": 2, "player": "c", "score": 0, "subscores": [None]}]
        assert await spectator.rows(around) == [
            {"rank": 1, "player": "a", "score": 5, "name": "Ada", "subscores": [1]}
        ]
        await spectator.unwatch(around)
        await client.submit(board, "b", 1, subscores=[None])
        await sees(spectator, page, "rank", [3])
        await sees(spectator, friends, "rank", [1, 2])
        with pytest.raises(Refused, match="unknown_board"):
            await spectator.watch("no-such-board", "top")


@pytest.mark.parametrize("kind", [*CLIENTS, PageSpectator])
async def test_equal_totals_that_the_server_tells_apart_have_different_ranks(kind, server, client, board):
    one, two, points, strokes = [f"{board}.{name}" for name in ("1", "2", "points", "strokes")]
    for source, scores in ((one, {"a": 3, "b": 7, "c": 2}), (two, {"a": 4, "c": 3})):
        await client.put_board(source, order="asc")
        await client.submit_many(source, [{"player": name, "score": n} for name, n in scores.items()])
    await client.put_board(strokes, ties="shared", order="asc", from_={"boards": [one, two]})
    # c wins both rounds, a is second in both, and b is third in the only one that they play.
    await client.put_board(points, ties="shared", from_={"boards": [one, two], "points": [9, 2, 4]})
    async with kind(server.url, server.key) as spectator:
        for total in (points, strokes):
            await sees(spectator, await spectator.watch(total, "top"), "rank", [1, 2, 3])


@pytest.mark.parametrize("kind", [*CLIENTS, PageSpectator])
async def test_a_tie_at_the_edge_of_a_zone_shares_that_zone(kind, server, client, board):
    league = {"size": 4, "tiers": ["low", "high"], "promote": 1}
    await client.put_board(board, ties="shared", keep="latest", windows=["season"], league=league)
    await client.submit_many(board, [{"player": name, "score": 5} for name in "ab"])
    stay = None if kind is PageSpectator else "stay"
    async with kind(server.url, server.key) as spectator:
        cohort = await spectator.watch(board, "top", cohort_of="a")
        await sees(spectator, cohort, "zone", ["promote", "promote"])
        await client.submit(board, "b", 4)
        await sees(spectator, cohort, "zone", ["promote", stay])
        await spectator.unwatch(cohort)
