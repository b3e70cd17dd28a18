"""One of everything that the released version stores, and every read of it."""

import json
from dataclasses import dataclass, field

import redis

from tests.api.caller import Board, from_now, ladder
from tests.faults.probes import redis_url_of
from tests.support.waiting import until

META = {"car": "red", "laps": [1, 2]}
GROUP = "лига 1"


@dataclass
class Kept:
    """What a client kept from before the upgrade."""

    log_ids: dict[str, str] = field(default_factory=dict)
    """By player."""
    tokens: dict[str, str] = field(default_factory=dict)


async def fill(admin, server):
    kept = Kept()
    await _past(admin)
    await _laps(admin)
    await _points(admin, kept)
    await _finale(admin, kept)
    for name in ("Scorekeeper", "Former"):
        token = await admin.post("/v1/tokens", {"role": "submitter", "boards": ["points"], "name": name})
        kept.tokens[name] = token["token"]
    await admin.delete(f"/v1/tokens/{token['id']}")
    token = await admin.post("/v1/tokens", {"role": "viewer", "boards": ["*"]})
    kept.tokens["unnamed"] = token["token"]
    await admin.delete(f"/v1/tokens/{token['id']}")
    scorekeeper = Board(admin.using(kept.tokens["Scorekeeper"]), "points")
    kept.log_ids["own"] = await _log(scorekeeper, "own", 4)
    with redis_url_of(server) as url, redis.Redis.from_url(url) as client:
        await until(lambda: not client.keys("*:S1:order"))
    return kept


async def _log(board, player, score, **fields):
    return (await board.post("scores", {"player": player, "score": score, **fields}, log=True))["log_id"]


async def _past(admin):
    """Its first season is archived."""
    board = await admin.create("past", windows=["season", "all"], grace="PT0S", keep="latest")
    await board.fill(ladder(5), groups=[GROUP], meta=META)
    await board.post("seasons", {"end": "S1"})
    await board.submit("p5", 7, name="Zoë")


async def _laps(admin):
    subscores = [{"name": "penalty", "order": "asc"}, {"name": "speed", "decimals": 1}]
    rules = {"order": "asc", "decimals": 3, "format": "time", "ties": "shared", "subscores": subscores}
    board = await admin.create("laps", title="Laps", windows=["all", "daily"], grace="P30D", **rules)
    await board.submit("p1", 83.456, subscores=[2, 301.5], name="Ada", meta=META, at=from_now(days=-2))
    await board.submit("p2", 83.456, subscores=[2, 301.5], groups=[GROUP])
    await board.submit("p3", 83.456)
    await board.submit("p4", 70, subscores=[0, -1.5])
    await board.post("corrections", {"player": "p4", "score": 90})
    await board.post("results", [{"player": "😀", "score": 80, "subscores": [1, 1]}])


async def _points(admin, kept):
    rules = {"keep": "sum", "limits": {"max": 100}, "max_attempts": 3, "shards": 3}
    board = await admin.create("points", **rules)
    await board.fill(ladder(12), groups=[GROUP], id="match-1")
    await board.post("players", [{"player": "p1", "name": "Ada"}, {"player": "absent", "name": "Abe"}])
    kept.log_ids["p2"] = await _log(board, "p2", 50, groups=[GROUP])
    await _log(board, "p2", 7)
    await board.post(f"log/{await _log(board, 'p6', 60)}/undo")
    await board.post("bans", {"player": "p3"})
    await board.submit("p4", 500, groups=[GROUP], meta=META, id="match-2")
    await board.submit("p5", 600)
    kept.log_ids["p7"] = await _log(board, "p7", 700)
    await board.delete("players", player="p12")


async def _finale(admin, kept):
    """Frozen, with one player revealed and three hidden."""
    board = await admin.create("finale", public=True)
    await board.fill(ladder(6), groups=[GROUP])
    await board.post("bans", {"player": "p1"})
    await board.post("freeze")
    await board.post("bans", {"player": "p2"})
    await board.submit("p6", 60, groups=[GROUP])
    await board.submit("p5", 50, name="Secret", groups=[GROUP])
    await board.submit("p4", 40)
    kept.log_ids["p3"] = await _log(board, "p3", 30)
    await board.post("reveal", {})


async def read_everything(admin):
    """Each answer, under a description of its request."""
    answers = {path: await admin.get(path) for path in ("/v1/boards", "/v1/tokens")}
    for player in ("p1", "p2", "p3", "p4", "p5"):
        answers[f"export of {player}"] = await admin.get("/v1/players/export", player=player)
    for name in ("past", "laps", "points", "finale"):
        board = Board(admin, name)
        for route in ("", "held", "log", "players", "status"):
            answers[f"{name}/{route}"] = await board.get(route)
        for window in answers[f"{name}/"]["windows"]:
            for period, facts in (await board.periods(window)).items():
                entries = await board.entries(period=period)
                if entries:  # Which empty periods are listed depends on the time of day.
                    answers[f"{name} {period}"] = facts["starts_at"], facts["ends_at"]
                    answers |= await _read_period(board, period=period)
    answers["states"] = [
        period["state"] for period in (await Board(admin, "past").periods("season")).values()
    ]
    return answers | await _read_period(Board(admin, "finale"), audience="public")


async def _read_period(board, **where):
    reads = [
        ("top", {}),
        ("top", {"group": GROUP}),
        ("around", {"player": "p4", "radius": 1}),
        ("rank", {"score": 5}),
        ("search", {"q": "a"}),
        ("history", {"player": "p4"}),
        ("histogram", {"buckets": 3}),
        ("groups", {}),
    ]
    label = f"{board.name} {where}"
    answers = {f"{label} {route} {query}": await board.get(route, **query, **where) for route, query in reads}
    answers[f"{label} friends"] = await board.post("friends", {"players": ["p2", "p5"]}, **where)
    answers[f"{label} export"] = [*map(json.loads, (await board.export("jsonl", **where)).splitlines())]
    return answers
