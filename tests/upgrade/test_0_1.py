"""What version 0.1 stored opens whole. Every migration has to pass this."""

import httpx

from tests.api.caller import Board, Caller, refused
from tests.faults.probes import verify
from tests.support.server import Server
from tests.upgrade.attempts import check_attempts, make_attempts
from tests.upgrade.contents import GROUP, META, fill, read_everything


async def test_what_it_stored_reads_the_same_and_can_be_acted_on(released, env, tmp_path):
    old = released("0.1")
    async with httpx.AsyncClient(timeout=60, verify=False, trust_env=False) as http:
        with old:
            admin = Caller(http, old.url, old.key)
            kept = await fill(admin, old)
            await make_attempts(admin)
            before = await read_everything(admin)
        with Server(tmp_path, env=env) as new:
            admin = Caller(http, new.url, new.key)
            after = await read_everything(admin)
            for request, answer in before.items():
                assert without_new_fields(after[request], answer) == answer, request
            await verify(new)
            points = Board(admin, "points")
            await check_ids_and_attempts(points)
            await check_tokens(points, kept)
            await check_undo(points, kept)
            await check_bans_and_held_scores(points)
            await check_finale(Board(admin, "finale"), kept)
            await check_archive(Board(admin, "past"))
            await check_attempts(admin)
            await verify(new)


def without_new_fields(new, old):
    if isinstance(new, dict) and isinstance(old, dict):
        return {key: without_new_fields(new[key], old[key]) for key in old if key in new}
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return [*map(without_new_fields, new, old)]
    return new


async def scores_of(board, player):
    """On the whole board, and in the group."""
    return [dict(await board.scores(group=group)).get(player) for group in (None, GROUP)]


async def check_ids_and_attempts(points):
    assert (await points.submit("p1", 12, id="match-1"))["status"] == "duplicate"
    assert (await points.submit("p4", 500, id="match-2"))["status"] == "duplicate"
    assert (await points.submit("p1", 1, id="match-2"))["score"] == 13
    with refused(409, "no_attempts_left"):
        await points.submit("p2", 1)


async def check_tokens(points, kept):
    for name in ("Former", "unnamed"):
        with refused(401, "token_revoked"):
            await points.using(kept.tokens[name]).get("top")
    scorekeeper = points.using(kept.tokens["Scorekeeper"])
    with refused(403, "forbidden"):
        await scorekeeper.post(f"log/{kept.log_ids['p2']}/undo")
    await scorekeeper.post(f"log/{kept.log_ids['own']}/undo")
    assert await scores_of(points, "own") == [None, None]


async def check_undo(points, kept):
    for player in ("p2", "p2", "p7"):
        assert await points.post(f"log/{kept.log_ids[player]}/undo") == {"undone": True}
    assert await scores_of(points, "p2") == [11 + 7, 11]
    assert (await points.submit("p2", 1))["score"] == 19


async def check_bans_and_held_scores(points):
    with refused(403, "banned"):
        await points.submit("p3", 1)
    await points.delete("bans", player="p3")
    assert await scores_of(points, "p3") == [10, 10]

    await points.submit("p8", 800)
    held = {each["player"]: each for each in (await points.get("held"))["held"]}
    assert list(held) == ["p4", "p5", "p8"]
    approved = await points.post(f"held/{held['p4']['id']}", {"decision": "approve"})
    assert (approved["at"], approved["meta"]) == (held["p4"]["at"], META)
    assert await scores_of(points, "p4") == [509, 509]
    await points.post(f"held/{held['p5']['id']}", {"decision": "reject"})
    assert await scores_of(points, "p5") == [8, 8]
    assert [line["action"] for line in (await points.get("log", limit=2))["log"]] == ["reject", "approve"]


async def check_finale(finale, kept):
    public = finale.anonymous
    await finale.submit("p4", 45)
    assert await public.scores() == [("p6", 60), ("p3", 4), ("p4", 3), ("p5", 2)]
    [step] = (await finale.post("reveal", {}))["revealed"]
    assert (step["player"], step["from"], step["entry"]["name"]) == ("p5", 4, "Secret")
    for player in ("p1", "p2"):
        await finale.delete("bans", player=player)
    assert await public.scores() == [("p6", 60), ("p5", 50), ("p1", 6), ("p2", 5), ("p3", 4), ("p4", 3)]
    await finale.post(f"log/{kept.log_ids['p3']}/undo")
    await finale.post("thaw")
    assert await public.scores() == [("p6", 60), ("p5", 50), ("p4", 45), ("p1", 6), ("p2", 5), ("p3", 4)]


async def check_archive(past):
    assert await past.delete("players", player="p1") == {"removed": 4}
    assert await past.scores(period="S1", limit=1) == [("p2", 4)]
    assert (await past.submit("p5", 1))["score"] == 1
