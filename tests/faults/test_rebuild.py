"""All that a board knows comes back from the record, and goes when the board is deleted."""

import pytest

from tests.faults.probes import PATIENCE, insist, verify
from tests.support.waiting import until

NOON = "2020-01-01T12:00:00Z"


@pytest.fixture
async def api(site):
    async with site.server.client() as api:
        yield api


async def wipe(site, api, path, reads):
    """Wipes Redis, and checks that each of `reads` answers as it did before."""

    async def answers():
        return {route: await insist(api, "GET", path + route) for route in reads}

    before = await answers()
    site.redis.call("FLUSHALL")
    assert await answers() == before
    await verify(site.server)
    return before


async def outcome(api, path, **submission):
    answer = await insist(api, "POST", f"{path}/scores", [submission], results="true")
    [result] = answer["results"]
    return result.get("code", result["status"])


async def test_tie_order_names_meta_groups_and_seen_ids_survive_a_rebuild(site, api, board, rng):
    path = f"/v1/boards/{board}"
    await insist(api, "PUT", path, {"keep": "latest", "windows": ["all", "season"], "shards": 3})
    players = [*(f"p{number}" for number in range(30)), "Zoë", "zoe", "𝒵", "a b", "{x}"]
    rng.shuffle(players)
    scores = [
        {"player": player, "score": 7, "name": f"Näme {player}", "meta": {"car": [player]}, "id": "first"}
        | {"groups": [rng.choice(["east", "wést"])]}
        for player in players
    ]
    await insist(api, "POST", f"{path}/scores", scores)
    await insist(api, "DELETE", f"{path}/players", player=players[1])

    reads = ["", "/top", "/top?window=season", "/top?group=wést", "/groups", "/search?q=name", "/players"]
    before = await wipe(site, api, path, reads)

    assert [entry["player"] for entry in before["/top"]["entries"]] == players[:1] + players[2:]
    assert await outcome(api, path, player=players[0], score=9, id="first") == "duplicate"
    assert await outcome(api, path, player=players[0], score=9, at=NOON) == "unchanged"


async def test_bans_held_scores_attempts_and_revocations_survive_a_rebuild(site, api, board):
    path = f"/v1/boards/{board}"
    await insist(api, "PUT", path, {"limits": {"max": 100}, "max_attempts": 2})
    scores = [("ada", 10), ("ada", 20), ("bob", 30), ("cy", 40), ("cy", 999)]
    await insist(
        api, "POST", f"{path}/scores", [{"player": player, "score": score} for player, score in scores]
    )
    await insist(api, "POST", f"{path}/bans", {"player": "bob"})
    revoked, kept = [
        await insist(api, "POST", "/v1/tokens", {"role": "viewer", "boards": [board]}) for _ in "12"
    ]
    await insist(api, "DELETE", f"/v1/tokens/{revoked['id']}")

    before = await wipe(site, api, path, ["/top", "/held", "/players", "/log", "/status"])

    assert await outcome(api, path, player="ada", score=50) == "no_attempts_left"
    assert await outcome(api, path, player="bob", score=50) == "banned"
    for token, status in ((revoked, 401), (kept, 200)):
        response = await api.get(f"{path}/top", headers={"Authorization": f"Bearer {token['token']}"})
        assert response.status_code == status
    [held] = before["/held"]["held"]
    await insist(api, "POST", f"{path}/held/{held['id']}", {"decision": "approve"})
    await insist(api, "DELETE", f"{path}/bans", player="bob")
    entries = (await insist(api, "GET", f"{path}/top"))["entries"]
    assert [(entry["player"], entry["score"]) for entry in entries] == [("cy", 999), ("bob", 30), ("ada", 20)]


async def test_a_freeze_and_half_its_reveal_survive_a_rebuild(site, api, board):
    path = f"/v1/boards/{board}"

    async def submit(**scores):
        items = [{"player": player, "score": score, "name": str(score)} for player, score in scores.items()]
        await insist(api, "POST", f"{path}/scores", items)

    async def public():
        entries = (await insist(api, "GET", f"{path}/top", audience="public"))["entries"]
        return {entry["player"]: entry["score"] for entry in entries}

    await insist(api, "PUT", path, {})
    await submit(ada=30, bob=20, cy=10)
    await insist(api, "POST", f"{path}/freeze")
    await submit(ada=31, bob=50, cy=40)
    await insist(api, "POST", f"{path}/reveal", {})

    await wipe(site, api, path, ["", "/top", "/top?audience=public", "/status", "/reveal"])

    assert await public() == {"cy": 40, "ada": 30, "bob": 20}
    step = await insist(api, "POST", f"{path}/reveal", {})
    assert ([each["player"] for each in step["revealed"]], step["remaining"]) == (["bob"], 1)
    await insist(api, "POST", f"{path}/thaw")
    await wipe(site, api, path, ["", "/top?audience=public"])
    assert await public() == {"bob": 50, "cy": 40, "ada": 31}


async def test_a_deleted_board_leaves_no_key_in_redis_and_no_rebuild_brings_it_back(site, api, board):
    def keys():
        """The keys of every board, apart from those that expire by themselves."""
        found = site.redis.call("KEYS", "live:{*}:*:*")
        return {key for key in found if site.redis.call("TTL", key) == -1}

    path = f"/v1/boards/{board}"
    before = keys()
    rules = {
        "windows": ["all", "daily", "season"],
        "limits": {"max": 100, "per_minute": 5},
        "max_attempts": 3,
    }
    await insist(api, "PUT", path, rules | {"shards": 4})
    scores = [
        {"player": f"p{n}", "score": n, "name": "N", "meta": {"n": n}, "groups": [f"g{n % 7}"], "id": "a"}
        for n in range(110)
    ]
    await insist(api, "POST", f"{path}/scores", scores)
    await insist(api, "POST", f"{path}/bans", {"player": "p1"})
    await insist(api, "PUT", path, {"shards": 1})
    await insist(api, "POST", f"{path}/freeze")
    await insist(api, "POST", f"{path}/scores", {"player": "p2", "score": 99})
    made = keys() - before
    assert made

    await insist(api, "DELETE", path)

    await until(lambda: not keys() - before, PATIENCE)
    site.redis.call("FLUSHALL")
    await verify(site.server)
    assert (await api.get(path)).status_code == 404
