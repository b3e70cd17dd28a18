"""A family's roster: what is set on a prefix holds on all of its boards."""

import asyncio
import uuid

import pytest

from tests.api.caller import Board, eventually, refused, unique


@pytest.fixture
async def game(admin):
    return Game(admin)


class Game(Board):
    """A prefix, used as a board is."""

    def __init__(self, admin):
        self.prefix = unique("level") + "-"
        super().__init__(admin, self.prefix + "*")

    async def levels(self, count, start=0, **rules):
        return [await self.caller.create(f"{self.prefix}{start + n}", **rules) for n in range(count)]


async def names(board):
    return {entry["player"]: entry.get("name") for entry in await board.entries()}


async def log(board, **query):
    return [(line["action"], line["player"]) for line in (await board.get("log", **query))["log"]]


async def test_a_ban_holds_where_the_player_has_scored_where_they_have_not_and_on_boards_to_come(anywhere):
    game = Game(anywhere)
    played, other = await game.levels(2)
    outside = await anywhere.create()
    await played.fill({"cheat": 9, "ada": 1})
    for _ in range(2):
        assert await game.post("bans", {"player": "cheat"}) == {"player": "cheat", "banned": True}
    (later,) = await game.levels(1, start=2)

    assert await played.scores() == [("ada", 1)]
    for board in played, other, later:
        with refused(403, "banned"):
            await board.submit("cheat", 5)
        receipt = await board.post("scores", [{"player": "cheat", "score": 5}, {"player": "bo", "score": 0}])
        assert [each["code"] for each in receipt["rejected"]] == ["banned"]
        assert (await board.post("results", [{"player": "cheat", "score": 5}]))["accepted"] == 0
        with refused(403, "banned"):
            await board.post("corrections", {"player": "cheat", "score": 5})
        assert [line["player"] for line in (await board.get("players", banned=True))["players"]] == ["cheat"]
    await outside.submit("cheat", 5)
    assert await log(game) == [("ban", "cheat")]

    with refused(409, "conflict", game.name):
        await played.delete("bans", player="cheat")
    for _ in range(2):
        await game.delete("bans", player="cheat")
    assert await played.scores() == [("cheat", 9), ("ada", 1), ("bo", 0)]
    await later.submit("cheat", 5)
    assert await log(game) == [("unban", "cheat"), ("ban", "cheat")]


async def test_no_score_that_races_with_a_ban_stays_on_a_board(anywhere):
    game = Game(anywhere)
    levels = await game.levels(4)
    for cheat in "abc":

        async def keep_sending(board, cheat=cheat):
            while not (await board.post("scores", [{"player": cheat, "score": 1}]))["rejected"]:
                await board.delete("players", player=cheat) if board is levels[0] else None

        await asyncio.gather(*map(keep_sending, levels), game.post("bans", {"player": cheat}))
        assert [await board.scores() for board in levels] == [[]] * 4


async def test_a_board_that_is_made_during_a_familys_first_ban_has_it_too(game):
    _, *made = await asyncio.gather(
        game.post("bans", {"player": "cheat"}), *(game.levels(1, start=n) for n in range(12))
    )
    for (board,) in made:

        async def accepted(board=board):
            return (await board.post("scores", [{"player": "cheat", "score": 1}]))["accepted"]

        await eventually(accepted, 0)
        await eventually(board.scores, [])


async def test_lifting_a_familys_ban_lifts_those_inside_it_but_not_one_around_it(game):
    (board,) = await game.levels(1, start=10)
    inner = Board(game.caller, game.prefix + "1*")
    await board.submit("A", 1)
    for place in board, inner, game:
        await place.post("bans", {"player": "A"})
    with refused(409, "conflict", game.name):
        await inner.delete("bans", player="A")
    await game.delete("bans", player="A")
    assert await board.scores() == [("A", 1)]
    await board.submit("A", 2)


@pytest.mark.parametrize("on_family", [False, True])
async def test_a_ban_outlasts_an_erasure_and_can_still_be_lifted(anywhere, on_family):
    game, player = Game(anywhere), unique("cheat")
    (board,) = await game.levels(1)
    place = game if on_family else board
    await board.submit(player, 9)
    await place.post("bans", {"player": player})
    assert await anywhere.delete("/v1/players", player=player) == {"boards": 1}

    assert (await anywhere.get("/v1/players/export", player=player))["boards"] == {}
    assert (await board.get("players"))["players"] == []
    await board.reshard(3)
    with refused(403, "banned"):
        await board.submit(player, 9)
    await board.submit("ada", 1)
    await game.delete("bans", player=player)
    await board.submit(player, 2)
    assert await board.scores() == [(player, 2), ("ada", 1)]


async def test_a_name_shows_on_every_board_and_a_boards_own_goes_first_until_the_next(game):
    played, other = await game.levels(2, player_submit=True)
    await played.submit("7", 1, name="Old")
    for _ in range(2):
        await game.post("players", [{"player": "7", "name": "Ann"}, {"player": "8", "name": "Bo"}])
    (later,) = await game.levels(1, start=2)
    await (await other.seen_by("player", player="7")).submit("7", 1, name="Mine")
    await later.post("corrections", {"player": "7", "score": 1})
    assert [await names(board) for board in (played, other, later)] == [{"7": "Ann"}] * 3
    assert [line["name"] for line in (await later.get("players"))["players"]] == ["Ann", "Bo"]
    assert await log(game, actions="rename") == [("rename", "8"), ("rename", "7")]

    await other.post("players", [{"player": "7", "name": "Annie"}])
    await other.submit("7", 2)
    assert [await names(board) for board in (played, other)] == [{"7": "Ann"}, {"7": "Annie"}]
    await game.post("players", [{"player": "7", "name": "Anna"}])
    assert await names(other) == {"7": "Anna"}


async def test_a_long_roster_reaches_boards_with_fewer_players_and_with_more(anywhere):
    game = Game(anywhere)
    small, large = await game.levels(2)
    await small.fill({"p1": 1, "other": 0})
    await large.fill({f"p{n}": -n for n in range(400)})
    await game.post("players", [{"player": f"p{n}", "name": f"Name {n}"} for n in range(300)])
    await game.put("teams", [{"player": f"p{n}", "team": "Red"} for n in range(30)])
    assert await names(small) == {"p1": "Name 1", "other": None}
    assert await names(large) == {f"p{n}": f"Name {n}" if n < 300 else None for n in range(400)}
    assert [len(await board.scores(group="Red")) for board in (small, large)] == [1, 30]


async def test_a_roster_is_no_board(game):
    await game.post("players", [{"player": "A"}])
    (board,) = await game.levels(1)
    total = await game.caller.create(**{"from": {"boards": [game.name]}})
    assert [source["board"] for source in (await total.get())["sources"]] == [board.name]
    listed = await (await game.caller.grant("viewer", game.name)).get("/v1/boards", after=game.prefix)
    assert [each["board"] for each in listed["boards"] if each["board"].startswith(game.prefix)] == [
        board.name
    ]
    for request in game.get("top"), game.submit("A", 1), game.post("freeze"):
        with refused(422, "invalid", "board"):
            await request
    async with game.caller.socket() as socket:
        assert (await socket.request(op="subscribe", board=game.name, view="top"))["code"] == "invalid"


async def test_a_token_must_reach_the_whole_prefix(game):
    (board,) = await game.levels(1)
    host = Board(await game.caller.grant("host", board.name), game.name)
    for request in host.post("bans", {"player": "A"}), host.get("held"), host.get("log"), host.get("players"):
        with refused(403, "forbidden", game.name):
            await request


async def test_the_roster_goes_with_a_family_that_has_no_boards_left(game):
    (board,) = await game.levels(1)
    await game.post("bans", {"player": "A"})
    await game.delete()
    with refused(403, "banned"):
        await board.submit("A", 1)
    await board.delete()
    await game.delete()
    await (await game.levels(1))[0].submit("A", 1)


async def test_lasting_groups_count_on_every_board_unless_it_has_its_own(game):
    first, second = await game.levels(2, keep="sum", limits={"max": 10})
    await first.put("members", [{"player": "A", "groups": ["old"]}])
    await game.put("members", [{"player": "A", "groups": ["red"]}, {"player": "B", "groups": ["red"]}])
    await second.put("members", [{"player": "B", "groups": []}])
    for board in first, second:
        await board.fill({"A": 2, "B": 1})
    await first.submit("A", 50)
    await game.put("members", [{"player": "A", "groups": ["blue"]}])
    (held,) = (await game.get("held"))["held"]
    await game.post(f"held/{held['id']}", {"decision": "approve"})
    assert [await board.scores(group="red") for board in (first, second)] == [
        [("A", 52), ("B", 1)],
        [("A", 2)],
    ]
    assert await first.scores(group="old") == await first.scores(group="blue") == []


async def test_a_player_joins_open_groups_for_a_whole_family_and_stays_in_their_team(game):
    player = Board(await game.caller.grant("player", game.name, player="A"), game.name)
    joining = [{"player": "A", "groups": ["de"]}]
    with refused(403, "forbidden", "player_submit"):
        await player.put("members", joining)
    rules = {"player_submit": True, "open_groups": ["de", "fr"]}
    await game.caller.call("PUT", game.path, rules | {"most": 5})
    await game.put("members", [{"player": "A", "groups": ["red"]}])
    await player.put("members", joining)
    first, second = await game.levels(2, **rules)
    await Board(player.caller, second.name).put("members", [{"player": "A", "groups": ["fr"]}])
    for board, groups in (first, ["de", "red"]), (second, ["fr", "red"]):
        await board.submit("A", 1)
        assert [each["group"] for each in (await board.get("groups"))["groups"]] == groups


async def test_teams_count_from_every_round_unless_the_host_says_from_when(anywhere):
    game = Game(anywhere)
    first, second = await game.levels(2)
    await first.fill({"A": 3, "B": 1})
    await second.fill({"A": 4})
    await game.put("teams", [{"player": "A", "team": "Red"}])
    assert [await board.scores(group="Red") for board in (first, second)] == [[("A", 3)], [("A", 4)]]

    for _ in range(2):
        await game.put("teams", [{"player": p, "team": "Blue"} for p in "AB"], **{"from": second.name})
    for board in first, second, *await game.levels(1, start=2):
        await board.fill({"A": 9, "B": 8})
        in_teams = [await board.scores(group=team) for team in ("Red", "Blue")]
        assert in_teams == ([[("A", 9)], []] if board is first else [[], [("A", 9), ("B", 8)]])
    with refused(422, "invalid", "from"):
        await game.put("teams", [], **{"from": "elsewhere"})


@pytest.mark.parametrize("on_family", [False, True])
async def test_results_that_a_ban_took_out_come_back_in_the_team_given_meanwhile(game, on_family):
    (board,) = await game.levels(1, keep="sum")
    place = game if on_family else board
    await place.put("teams", [{"player": "A", "team": "Red"}])
    for score in 3, 4:
        await board.submit("A", score)
    await place.post("bans", {"player": "A"})
    await place.put("teams", [{"player": "A", "team": "Blue"}])
    await place.delete("bans", player="A")
    assert [await board.scores(group=team) for team in ("Red", "Blue")] == [[], [("A", 7)]]
    await board.post("corrections", {"player": "A", "withdraw": True})
    assert [await board.scores(group=team) for team in ("Red", "Blue")] == [[], [("A", 3)]]


async def test_a_name_that_holds_on_all_boards_puts_nobody_on_the_roster_of_one(game):
    (first,), admin = await game.levels(1), game.caller
    event = await admin.create(current=first.name, **{"from": {"boards": [game.name]}})
    entrant, stranger = unique("entrant"), unique("stranger")
    await first.submit(entrant, 1)
    for player in entrant, stranger:
        await admin.call("PUT", "/v1/players", {"player": player, "name": "Ann"})
    second = Board(admin, (await event.post("rounds", {"after": first.name}))["current"])
    assert [line["player"] for line in (await second.get("players"))["players"]] == [entrant]
    await second.post("scores", {"player": entrant, "score": 1}, rostered=True)
    with refused(409, "not_on_roster"):
        await second.post("scores", {"player": stranger, "score": 1}, rostered=True)


async def test_a_removed_player_leaves_every_board_and_a_form_that_is_still_open_is_refused(game):
    first, second = await game.levels(2, windows=["all", "daily"])
    await game.post("players", [{"player": "7", "name": "Ann"}])
    await first.post("scores", {"player": "7", "score": 1, "id": "one"}, log=True, rostered=True)
    assert await second.delete("players", player="7", roster=True) == {"removed": 0, "families": [game.name]}
    assert await game.delete("players", player="7", roster=True) == {"removed": 2}
    assert await game.delete("players", player="7", roster=True) == {"removed": 0}
    for board in first, second:
        with refused(409, "not_on_roster"):
            await board.post("scores", {"player": "7", "score": 1}, log=True, rostered=True)
        assert await board.scores() == (await board.get("players"))["players"] == []
    assert [line["board"] for line in (await game.get("log", actions="remove"))["log"]] == [
        game.name,
        second.name,
    ]


async def test_held_scores_the_log_and_attempts_of_all_boards_are_one_list_each(game):
    levels = await game.levels(20, limits={"max": 100})
    sent = [(board, score) for score in (1, 101) for board in levels[::-1]]
    for board, score in sent:
        await board.post("scores", {"player": "A", "score": score}, log=True)
    expected = [(board.name, score) for board, score in sent]

    async def listed(route, **query):
        pages = await game.pages(route, limit=3, **query)
        return [(each["board"], each["score"]) for page in pages for each in page[route]]

    assert await listed("held") == expected[20:]
    assert (await game.get("held", limit=1))["total"] == 20
    assert await listed("log") == await listed("attempts", player="A") == expected[::-1]

    attempt = (await game.get("attempts", player="A"))["attempts"][-1]
    await game.put(f"attempts/{attempt['id']}", {"score": 7})
    line = next(line for line in (await game.get("log"))["log"] if line["score"] == 1)
    await game.post(f"log/{line['id']}/undo")
    assert [await board.scores() for board in (levels[-1], levels[0])] == [[("A", 7)], []]
    with refused(404, "not_found"):
        await levels[0].put(f"attempts/{attempt['id']}", {"score": 8})


async def test_a_familys_log_keeps_a_frozen_boards_new_lines_from_scorekeepers(game):
    frozen, other = await game.levels(2)
    await frozen.post("freeze")
    for board, player in (other, "shown"), (frozen, "hidden"):
        await board.post("scores", {"player": player, "score": 1}, log=True)
    assert await log(Board(await game.caller.grant("submitter", game.name), game.name)) == [
        ("score", "shown")
    ]


async def test_a_name_chosen_before_the_first_score_is_used_where_the_board_allows_it(game):
    plain, strict = *await game.levels(1), *await game.levels(1, start=1, names={"deny": ["ass"]})
    alone = await game.caller.create()
    own = await game.caller.grant("player", game.prefix + "*", alone.name, player="A")
    await own.call("PUT", "/v1/players", {"player": "A", "name": "Cassie"})
    for board, name in (plain, "Cassie"), (strict, None), (alone, "Cassie"):
        assert (await board.submit("A", 1)).get("name") == name


async def new_guest(admin):
    guest = await admin.using(None).post("/v1/guests", {"secret": uuid.uuid4().hex})
    return guest["player"], admin.using(guest["token"])


async def test_a_guests_name_follows_them_to_each_board_and_they_can_erase_only_themself(admin):
    first, second = [await admin.create(guests=True, player_submit=True) for _ in range(2)]
    (player, guest), (other, _) = await new_guest(admin), await new_guest(admin)
    await guest.call("PUT", "/v1/players", {"player": player, "name": "Ada"})
    for board in first, second:
        assert (await Board(guest, board.name).submit(player, 1))["name"] == "Ada"

    signed_in = await admin.grant("player", "*", player=player)
    for caller, whom in (guest, other), (signed_in, player), (await admin.grant("host", "*"), player):
        with refused(403, "forbidden"):
            await caller.delete("/v1/players", player=whom)
    assert await guest.delete("/v1/players", player=player) == {"boards": 2}
    assert (await admin.get("/v1/players/export", player=player))["boards"] == {}


async def test_a_player_is_found_on_all_that_the_caller_may_read(game):
    player, admin = unique("p"), game.caller
    shown, frozen = await game.levels(2, public=True)
    (private,) = await game.levels(1, start=2)
    await frozen.post("freeze")
    for board in shown, frozen, private:
        await board.submit(player, 1)
    await game.post("players", [{"player": player, "name": f"Zoë {player}"}])

    for stranger in admin.using(None), (await new_guest(admin))[1]:
        page = await stranger.get("/v1/players", player=player, after=game.prefix)
        assert [*page["boards"]] == [shown.name]
    found = await admin.get("/v1/players", player=player)
    assert [entry["rank"] for entry in found["boards"].values()] == [1, 1, 1]
    assert found["families"] == [game.name]

    host, stranger = await admin.grant("host", game.name), await admin.grant("host", unique("other"))
    for text in player, "ZOE", player[:-2].upper():
        assert await host.get("/v1/players/search", q=text) == {
            "players": [{"player": player, "name": f"Zoë {player}"}],
            "more": False,
        }
        assert (await stranger.get("/v1/players/search", q=text))["players"] == []


async def test_a_guest_pages_through_the_boards_that_guests_may_read_and_learns_of_no_other(staged):
    for prefix, rules in ("open-", {"guests": True}), ("secret-", {}):
        await staged.call("PUT", f"/v1/boards/{prefix}*", rules | {"most": 1001})
        await staged.post(
            "/v1/scores", [{"board": f"{prefix}{n:04}", "player": "A", "score": 1} for n in range(1001)]
        )
    _, guest = await new_guest(staged)
    first = await guest.get("/v1/players", player="A")
    second = await guest.get("/v1/players", player="A", after=first["next"])
    assert [*first["boards"], *second["boards"]] == [f"open-{n:04}" for n in range(1001)]
    assert "next" not in second
