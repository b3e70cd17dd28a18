"""Hosts' actions where they meet each other: undo, freezes, names, tokens, and two workers at once."""

import asyncio

import pytest

from tests.api.caller import Board, Refused, eventually, from_now, ladder, refused, unique
from tests.faults.probes import verify
from tests.support.waiting import until


async def test_scores_held_by_two_workers_at_once_are_all_kept(call, workers):
    board = await call(workers).create(limits={"max": 10})
    items = [{"player": "A", "score": 11}] * 4000
    answers = await asyncio.gather(*(board.post("scores", items) for _ in range(8)))
    assert answers == [{"accepted": 4000, "rejected": []}] * 8
    assert (await board.get("held", limit=1))["total"] == 32_000
    await board.delete()


async def test_erasing_a_player_who_keeps_submitting_leaves_redis_equal_to_the_record(call, workers):
    admin = call(workers)
    board = await admin.create(limits={"max": 10}, keep="sum", max_attempts=10**6)
    players = [unique("player") for _ in range(6)]

    async def play(player, erasing):
        while not erasing.done():
            items = [{"player": player, "score": n, "name": "Ada", "id": unique("id")} for n in (1, 11)]
            await board.post("scores", items)

    for player in players:
        await board.submit(player, 1)
        erasing = asyncio.create_task(admin.delete("/v1/players", player=player))
        await asyncio.gather(erasing, *(play(player, erasing) for _ in range(6)))
    await verify(workers)


@pytest.mark.parametrize("keep", ["best", "latest", "sum"])
async def test_undo_keeps_a_later_score_that_was_not_logged_and_changed_something(admin, keep):
    board = await admin.create(keep=keep)
    logged = await board.post("scores", {"player": "A", "score": 9000}, log=True)
    await board.submit("A", 90, groups=["eu"])
    await board.post(f"log/{logged['log_id']}/undo")
    assert await board.scores() == [("A", 90)]


async def test_a_ban_and_its_lifting_reach_every_ranking_of_a_player(admin):
    board = await admin.create()
    groups = [f"g{n}" for n in range(448)]
    items = [{"player": "A", "score": 5, "groups": groups[n : n + 8]} for n in range(0, 448, 8)]
    await board.post("scores", items)
    await board.post("bans", {"player": "A"})
    assert (await board.get("groups", limit=1000))["groups"] == []
    await board.delete("bans", player="A")
    assert len((await board.get("groups", limit=1000))["groups"]) == 448


@pytest.mark.parametrize(("score", "status"), [(120, "applied"), (150, "applied"), (170, "held")])
async def test_on_a_frozen_board_a_submitters_gain_is_judged_by_the_public_score(admin, score, status):
    board = await admin.create(limits={"max_gain": 50})
    await board.fill({"improved": 100, "idle": 100})
    await board.post("freeze")
    assert (await board.submit("improved", 140))["status"] == "applied"
    submitter = await board.seen_by("submitter")
    for player in ("idle", "improved"):
        assert await submitter.submit(player, score) == {"player": player, "status": status}


async def test_a_board_with_several_shards_is_frozen_revealed_and_thawed(admin):
    board = await admin.create(public=True, shards=4)
    await board.fill(ladder(20))
    before = await board.entries()
    assert (await board.post("freeze"))["frozen"]
    await board.fill({"p20": 100, "p19": 99, "p18": 98})
    assert await board.anonymous.entries() == before
    assert (await board.get("status"))["hidden"] == 3
    answer = await board.post("reveal", {})
    assert [(step["player"], step["from"]) for step in answer["revealed"]] == [("p20", 20)]
    assert await board.anonymous.scores(limit=2) == [("p20", 100), ("p1", 20)]
    await board.post("thaw")
    assert await board.anonymous.scores(limit=3) == [("p20", 100), ("p19", 99), ("p18", 98)]


async def test_a_board_of_more_than_250_000_entries_freezes(admin):
    board = await admin.create(public=True, windows=["all", "monthly", "season"])
    groups = list("abcdefgh")
    for first in range(0, 9300, 1550):  # Each player is in 27 rankings.
        await board.fill({f"p{n}": n for n in range(first, first + 1550)}, groups=groups)
    await board.update(freeze_at=from_now(seconds=0))

    async def frozen():
        return (await board.get())["frozen"]

    await eventually(frozen, True)
    await board.fill({"p0": 10**6, "late": 10**6}, groups=groups)
    for group in (None, "a", "h"):
        page = await board.anonymous.get("top", limit=1, group=group)
        assert (page["total"], page["entries"][0]["player"]) == (9300, "p9299")
    await board.post("thaw")
    try:
        assert (await board.post("freeze"))["frozen"]
    except (
        Refused
    ) as refusal:  # On a busy machine the copy outlasts the request, and the freeze still follows.
        assert "still being copied" in refusal.message
        await until(frozen, 120)
    assert (await board.anonymous.get("top", limit=1))["total"] == 9301
    await board.delete()


async def name_of(board, player):
    return (await board.get("rank", player=player)).get("name")


async def test_a_hosts_name_for_a_player_gives_way_only_to_a_hosts_or_a_submitters(admin):
    board = await admin.create(player_submit=True)
    player, submitter = await board.seen_by("player", player="A"), await board.seen_by("submitter")
    await player.submit("A", 1, name="Ada")
    await player.submit("A", 2, name="Rude")
    assert await name_of(board, "A") == "Rude"
    await board.post("players", [{"player": "A", "name": "Polite"}])
    await player.submit("A", 3, name="Rude")
    assert (await board.scores(), await name_of(board, "A")) == ([("A", 3)], "Polite")
    await board.reshard(2)
    await player.submit("A", 4, name="Rude")
    assert await name_of(board, "A") == "Polite"
    await board.post("players", [{"player": "A", "name": "Kind"}])
    assert await name_of(board, "A") == "Kind"
    await submitter.submit("A", 5, name="Ada")
    assert await name_of(board, "A") == "Ada"


@pytest.mark.parametrize(
    ("sent", "kept"),
    [
        ("   ", "Ada"),
        ("\u202e\t", "Ada"),
        ("B\x07e\x1ba\x7f", "Bea"),
        ("\u202eBe\u202d\u2066a\u2069", "Bea"),
        ("علي 👩\u200d🚀", "علي 👩\u200d🚀"),
    ],
)
async def test_a_blank_name_is_unset_and_control_characters_are_dropped(admin, sent, kept):
    board = await admin.create()
    await board.submit("A", 1, name="Ada")
    await board.submit("A", 2, name=sent)
    assert await name_of(board, "A") == kept


async def test_control_characters_are_dropped_from_a_hosts_name_too(admin):
    board = await admin.create()
    await board.submit("A", 1)
    await board.post("players", [{"player": "A", "name": "\u202eA\x07da"}])
    assert await name_of(board, "A") == "Ada"


async def token_names(admin):
    return [token["name"] for token in (await admin.get("/v1/tokens"))["tokens"]]


@pytest.mark.parametrize("has_scored", [True, False])
async def test_erasing_a_player_ends_their_named_token(admin, has_scored):
    board, player, other = await admin.create(player_submit=True), unique("player"), unique("other")
    theirs = await board.seen_by("player", player=player, name=player)
    others = await board.seen_by("player", player=other, name=other)
    if has_scored:
        await theirs.submit(player, 1)
    await admin.delete("/v1/players", player=player)
    assert {player, other} & set(await token_names(admin)) == {other}
    with refused(401, "token_revoked"):
        await theirs.submit(player, 2)
    await others.submit(other, 3)
    assert await board.scores() == [(other, 3)]


async def test_deleting_a_board_ends_the_named_tokens_for_exactly_that_board(admin):
    board, name = await admin.create(), unique("Scorekeeper")
    scorekeeper = await board.seen_by("submitter", name=name)
    by_prefix = await admin.grant("submitter", f"{board.name}*", name="Series")
    for_two = await admin.grant("submitter", board.name, "another", name="Two boards")
    await board.delete()
    await admin.create(board.name)
    with refused(401, "token_revoked"):
        await scorekeeper.submit("A", 1)
    assert name not in await token_names(admin)
    await Board(by_prefix, board.name).submit("B", 2)
    await Board(for_two, board.name).submit("C", 1)
    assert await board.scores() == [("B", 2), ("C", 1)]


async def test_an_amount_past_the_limits_is_held_whatever_the_hidden_total(admin):
    board = await admin.create(keep="sum", limits={"max": 100})
    await board.post("freeze")
    await board.submit("ada", 50)
    submitter = await board.seen_by("submitter")
    assert (await submitter.submit("ada", 2**53 - 1))["status"] == "held"


async def test_a_host_pins_a_name_on_every_board_and_can_hand_it_back(admin):
    board, ada = await admin.create(player_submit=True), unique("ada")
    player = await board.seen_by("player", player=ada)

    async def name_after_submitting(score):
        await player.submit(ada, score, name="Rude")
        return (await board.get("rank", player=ada))["name"]

    assert await name_after_submitting(1) == "Rude"
    await admin.call("PUT", "/v1/players", {"player": ada, "name": "Ada"})
    assert await name_after_submitting(2) == "Ada"
    await board.post("players", [{"player": ada}])
    assert await name_after_submitting(3) == "Rude"
