"""Starting an event's next round, and putting players in teams."""

import asyncio

from tests.api.caller import Board, eventually, refused, unique


async def event_with_a_round(admin, **settings):
    name = unique("cup")
    first = await admin.create(f"{name}.round-1", **settings)
    made_from = {"from": {"boards": [f"{name}.round-*"]}, "current": first.name}
    return await admin.create(name, **made_from), first


async def sign(board, **teams):
    body = [{"player": player, "team": team} for player, team in teams.items()]
    assert await board.caller.call("PUT", f"{board.path}/teams", body) == {"accepted": len(body)}


async def test_the_next_round_has_the_settings_and_the_roster_but_no_scores_and_no_clock(admin):
    event, first = await event_with_a_round(admin, keep="sum", max_attempts=2, limits={"max": 9})
    await first.post("players", [{"player": "a", "name": "Ada"}, {"player": "c", "name": "Cheat"}])
    await first.fill({"a": 5, "unnamed": 4})
    await sign(first, a="red")
    await first.post("bans", {"player": "c"})
    await first.update(closes_at="2020-01-01T00:00:00Z")
    host = event.using((await admin.grant("host", f"{event.name}*")).token)

    second = Board(admin, (await host.post("rounds", {"after": first.name}))["current"])
    changed = {"board": f"{event.name}.round-2", "title": "Round 2", "closes_at": None}
    assert await second.get() == await first.get() | changed
    assert (await second.get("players"))["players"] == [
        {"player": "a", "name": "Ada", "banned": False, "attempts": 0, "groups": ["red"]},
        {"player": "c", "name": "Cheat", "banned": True, "attempts": 0},
        {"player": "unnamed", "name": "unnamed", "banned": False, "attempts": 0},
    ]
    await second.submit("a", 3)
    await eventually(event.scores, [("a", 8), ("unnamed", 4)])


async def test_requests_that_name_the_same_round_start_one_between_them(admin):
    event, first = await event_with_a_round(admin)
    answers = await asyncio.gather(*(event.post("rounds", {"after": first.name}) for _ in range(4)))
    (second,) = {answer["current"] for answer in answers}
    await event.post("rounds", {"after": second, "title": "Final"})
    late = await event.post("rounds", {"after": first.name})
    assert late["current"] == f"{event.name}.round-3"
    assert [source["title"] for source in late["sources"]] == ["", "Round 2", "Final"]


async def test_a_round_that_was_left_half_made_is_finished(admin):
    event, first = await event_with_a_round(admin)
    await first.post("players", [{"player": "a", "name": "Ada"}])
    second = await admin.create(f"{event.name}.round-2")
    assert (await event.post("rounds", {"after": first.name}))["current"] == second.name
    assert [line["name"] for line in (await second.get("players"))["players"]] == ["Ada"]


async def test_a_round_that_cannot_follow_is_refused_with_the_reason(admin):
    event, first = await event_with_a_round(admin)
    with refused(403, "forbidden", first.name):
        await (await event.seen_by("host")).post("rounds", {"after": first.name})
    with refused(409, "conflict", "no current round"):
        await first.post("rounds", {"after": first.name})
    with refused(422, "invalid", "number"):
        await event.post("rounds", {"after": "final"})
    await event.update(**{"from": {"boards": [first.name]}})
    with refused(422, "invalid", "from.boards"):
        await event.post("rounds", {"after": first.name})


async def test_a_player_takes_their_result_to_their_team(admin):
    board = await admin.create(keep="sum")

    async def teams():
        return [await board.scores(group=team) for team in ("red", "blue")]

    await board.submit("a", 5)
    await sign(board, a="red", b="red")
    await board.fill({"a": 2, "b": 1})
    assert await teams() == [[("a", 7), ("b", 1)], []]
    await sign(board, a="blue", b=None)
    assert await teams() == [[], [("a", 7)]]

    logged = await board.post("scores", {"player": "c", "score": 5}, log=True)
    await sign(board, c="red")
    await board.post("corrections", {"player": "c", "score": 3})
    assert await teams() == [[("c", 3)], [("a", 7)]]
    await board.post(f"log/{logged['log_id']}/undo")
    assert await teams() == [[], [("a", 7)]]


async def test_an_import_sets_teams_only_when_asked_to(admin):
    board = await admin.create()

    async def imported(text, **query):
        answer = await admin.request("POST", f"{board.path}/import", content=text, params=query)
        lines = (await board.get("players"))["players"]
        return answer.json()["teams"], {line["player"]: line.get("groups") for line in lines}

    assert await imported("Name,Club\nAda,Red", roster=True) == ({}, {"Ada": None})
    both = "Name,Club\nAda,Red\nBen,Red\nCy,"
    assert await imported(both, roster=True, teams=True) == (
        {"Red": 2},
        {"Ada": ["Red"], "Ben": ["Red"], "Cy": None},
    )
    _, teams = await imported("Name,Team,Score\nAda,Blue,5\nBen,,4", teams=True)
    assert teams == {"Ada": ["Blue"], "Ben": ["Red"], "Cy": None}
    assert [await board.scores(group=team) for team in ("Red", "Blue")] == [[("Ben", 4)], [("Ada", 5)]]


async def test_only_a_name_that_a_host_gave_is_kept_from_its_player_in_later_rounds(admin):
    event, first = await event_with_a_round(admin, player_submit=True)
    await first.post("players", [{"player": "a", "name": "Ada"}])
    await first.submit("b", 1, name="Ben")
    await first.submit("c", 1)
    second = (await event.post("rounds", {"after": first.name}))["current"]
    third = Board(admin, (await event.post("rounds", {"after": second}))["current"])
    for player in "abc":
        await (await third.seen_by("player", player=player)).submit(player, 1, name="New")
    assert [line["name"] for line in (await third.get("players"))["players"]] == ["Ada", "New", "New"]


async def test_the_row_that_an_erased_player_left_is_not_taken_into_the_next_round(staged, stage):
    event, first = await event_with_a_round(staged, windows=["all", "daily"])
    day, ada = stage.clock.today, unique("ada")
    await first.fill({ada: 2, "bob": 1})
    stage.clock.advance(days=1)
    await first.reaches("final", "daily", day)
    await staged.delete("/v1/players", player=ada)
    second = Board(staged, (await event.post("rounds", {"after": first.name}))["current"])
    assert [line["player"] for line in (await second.get("players"))["players"]] == ["bob"]


async def test_a_concealed_round_is_kept_from_spectators_and_viewers_but_takes_scores(admin):
    board = await admin.create(public=True, concealed=True)
    await (await board.seen_by("submitter")).submit("ada", 1)
    audience = board.anonymous, await board.seen_by("viewer")
    for reader in audience:
        with refused(404, "unknown_board"):
            await reader.scores()
    await board.update(concealed=False)
    assert [await reader.scores() for reader in audience] == [[("ada", 1)]] * 2
