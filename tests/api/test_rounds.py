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


async def paste(board, text, **query):
    answer = await board.caller.request("POST", f"{board.path}/import", content=text, params=query)
    return answer.json()


async def event_of_two_rounds(admin):
    event, first = await event_with_a_round(admin)
    second = Board(admin, (await event.post("rounds", {"after": first.name}))["current"])
    return Board(admin, f"{event.name}.round-*"), first, second


async def test_a_roster_that_is_pasted_late_gives_teams_from_every_round_or_from_the_one_named(admin):
    rounds, first, second = await event_of_two_rounds(admin)
    await first.fill({"Ada": 5, "Ben": 4})
    options = {"roster": True, "teams": True, "family": rounds.name}
    await paste(second, "Name,Team\nAda,Red", **options)
    await paste(second, "Name,Team\nBen,RED", **options, teams_from=second.name)
    await second.fill({"Ada": 2, "Ben": 1})
    assert [await each.scores(group="Red") for each in (first, second)] == [
        [("Ada", 5)],
        [("Ada", 2), ("Ben", 1)],
    ]


async def test_a_results_file_spells_teams_as_the_roster_does_and_its_newcomers_are_in_every_round(admin):
    rounds, first, second = await event_of_two_rounds(admin)
    await rounds.post("players", [{"player": "1", "name": "Ada"}, {"player": "2", "name": "Ben"}])
    await sign(rounds, **{"1": "Red", "2": "Red"})
    await first.fill({"1": 1, "2": 1})
    report = await paste(
        second, "Name,Team,Score\nAda,RED,5\nBen,Blue,4\nCy,blue,3", teams=True, family=rounds.name
    )
    assert report["teams"] == {"Red": 1, "Blue": 2}
    await first.post("scores", {"player": "Cy", "score": 9}, rostered=True)
    for each, sizes in (first, {"Blue": 1, "Red": 2}), (second, {"Blue": 2, "Red": 1}):
        assert {group["group"]: group["total"] for group in (await each.get("groups"))["groups"]} == sizes


async def test_a_player_who_was_banned_and_removed_can_be_pasted_again(admin):
    board = await admin.create()
    await paste(board, "Bib,Name\n7,Ann", roster=True)
    await board.post("bans", {"player": "7"})
    await board.delete("players", player="7", roster=True)
    assert (await paste(board, "Bib,Name\n7,Ann", roster=True))["count"] == 1


async def test_a_team_that_was_changed_on_the_last_round_alone_holds_from_there_on(admin):
    rounds, first, second = await event_of_two_rounds(admin)
    await sign(rounds, a="red")
    await sign(second, a="blue")
    event = Board(admin, first.name.removesuffix(".round-1"))
    third = Board(admin, (await event.post("rounds", {"after": second.name}))["current"])
    for each, team in (first, "red"), (second, "blue"), (third, "blue"):
        await each.submit("a", 1)
        assert [group["group"] for group in (await each.get("groups"))["groups"]] == [team]


async def test_rounds_that_are_listed_by_name_pass_their_roster_on_too(admin):
    name = unique("heat")
    first, second = [await admin.create(f"{name}{number}") for number in (1, 2)]
    event = await admin.create(**{"from": {"boards": [first.name, second.name]}}, current=first.name)
    await first.post("players", [{"player": "a", "name": "Ada"}])
    await event.post("rounds", {"after": first.name})
    assert (await second.submit("a", 1))["name"] == "Ada"


async def test_a_round_that_was_made_early_gets_the_teams_and_the_bans_that_are_meant_for_it(admin):
    event, first = await event_with_a_round(admin)
    rounds, second = Board(admin, f"{event.name}.round-*"), await admin.create(f"{event.name}.round-2")
    await sign(rounds, a="red")
    await rounds.put("teams", [{"player": p, "team": "blue"} for p in "ab"], **{"from": second.name})
    await second.fill({"a": 2, "b": 1, "cheat": 9})
    await first.post("bans", {"player": "cheat"})
    await event.post("rounds", {"after": first.name})
    await second.fill({"a": 3, "b": 2})
    assert await second.scores() == await second.scores(group="blue") == [("a", 3), ("b", 2)]


async def test_the_next_round_keeps_the_bans_of_the_erased_and_the_removed_and_lists_neither_by_name(admin):
    (event, first), erased = await event_with_a_round(admin), unique("cheat")
    for player in erased, "7":
        await first.submit(player, 1)
        await first.post("bans", {"player": player})
    await admin.delete("/v1/players", player=erased)
    await first.delete("players", player="7", roster=True)
    second = Board(admin, (await event.post("rounds", {"after": first.name}))["current"])
    assert (await paste(second, "Bib,Name\n7,Ann", roster=True))["count"] == 1
    for player in erased, "7":
        with refused(403, "banned"):
            await second.submit(player, 1)
    await admin.delete(f"/v1/boards/{event.name}.round-*/bans", player=erased)
    for each in first, second:
        await each.submit(erased, 1)


async def test_a_guest_who_renames_between_rounds_has_the_new_name_in_the_next(admin):
    event, first = await event_with_a_round(admin, guests=True, player_submit=True)
    signed_in = await admin.post("/v1/guests", {"secret": unique("a long secret")})
    guest, player = admin.using(signed_in["token"]), signed_in["player"]
    await Board(guest, first.name).submit(player, 1, name="Old")
    second = (await event.post("rounds", {"after": first.name}))["current"]
    await guest.call("PUT", "/v1/players", {"player": player, "name": "New"})
    assert (await Board(guest, second).submit(player, 1))["name"] == "New"


async def test_a_team_that_everyone_has_left_keeps_its_spelling(admin):
    rounds, _, second = await event_of_two_rounds(admin)
    await sign(rounds, a="Red")
    await rounds.put("teams", [{"player": "a", "team": "Blue"}], **{"from": second.name})
    report = await paste(second, "Name,Team,Score\nCy,RED,9", teams=True, family=rounds.name)
    assert report["teams"] == {"Red": 1}
