"""Every route and socket op against every kind of caller."""

import json
import re

import pytest

from tests.api.caller import unique
from tests.support.receiver import Receiver

LADDER = ["anyone", "viewer", "player", "submitter", "host", "admin"]
SCORE = {"player": "Walker", "score": 1}
PLAYER = "?player=Walker"
LEAGUE = {"size": 30, "tiers": ["bronze"]}

# The least role that may call it, and its query or its body.
ON_A_BOARD = {
    "GET ": ("anyone", ""),
    "GET /top": ("anyone", ""),
    "GET /rank": ("anyone", PLAYER),
    "GET /around": ("anyone", PLAYER),
    "POST /friends": ("anyone", {"players": ["Walker"]}),
    "GET /search": ("anyone", "?q=Walker"),
    "GET /history": ("anyone", PLAYER),
    "GET /histogram": ("anyone", ""),
    "GET /groups": ("anyone", ""),
    "GET /league": ("anyone", PLAYER),
    "GET /parts": ("anyone", PLAYER),
    "GET /periods": ("anyone", ""),
    "GET /events": ("anyone", ""),
    "GET /replay": ("anyone", PLAYER),
    "GET /export": ("viewer", ""),
    "POST /scores": ("player", SCORE),
    "PUT /members": ("player", [{"player": "Walker", "groups": []}]),
    "PUT /replay": ("player", PLAYER + "&key=1"),
    "GET /players": ("submitter", ""),
    "GET /log": ("submitter", ""),
    "POST /log/{id}/undo": ("submitter", ""),
    "PUT ": ("host", {"title": "Cup"}),
    "POST /results": ("host", [SCORE]),
    "POST /import": ("host", SCORE),
    "GET /imports": ("host", ""),
    "PUT /imports/{id}": ("host", {}),
    "POST /imports/{id}/undo": ("host", ""),
    "POST /results/look-up": ("host", ["Walker"]),
    "GET /results/imported": ("host", ""),
    "POST /typed-score": ("submitter", {"text": "1"}),
    "POST /seasons": ("host", {"end": "S1"}),
    "POST /rounds": ("host", {"after": "round-1"}),
    "PUT /league": ("host", {"player": "Walker", "tier": "bronze"}),
    "PUT /teams": ("host", [{"player": "Walker", "team": "red"}]),
    "GET /held": ("host", ""),
    "POST /held/{id}": ("host", {"decision": "reject"}),
    "GET /attempts": ("host", PLAYER),
    "PUT /attempts/{id}": ("host", {"state": "withdrawn"}),
    "POST /corrections": ("host", SCORE),
    "POST /adjustments": ("host", {"player": "Walker", "amount": 1, "reason": "Fair play"}),
    "DELETE /adjustments/{id}": ("host", ""),
    "POST /players": ("host", [{"player": "Walker", "name": "Ada"}]),
    "POST /bans": ("host", {"player": "B"}),
    "DELETE /bans": ("host", "?player=B"),
    "POST /freeze": ("host", ""),
    "POST /reveal": ("host", {}),
    "GET /reveal": ("anyone", ""),
    "POST /thaw": ("host", ""),
    "GET /status": ("host", ""),
    "DELETE /players": ("host", PLAYER),
    "DELETE ": ("host", ""),
}
ELSEWHERE = {
    "GET /healthz": ("anyone", ""),
    "GET /readyz": ("anyone", ""),
    "GET /v1/boards": ("anyone", ""),
    "GET /v1/families": ("anyone", ""),
    "GET /v1/players": ("anyone", PLAYER + "&boards={board}"),
    "POST /v1/guests": ("anyone", {"secret": "sixteen letters or more"}),
    "GET /v1/session": ("viewer", ""),
    "POST /v1/scores": ("player", [SCORE | {"board": "{board}"}]),
    "PUT /v1/players": ("player", {"player": "Walker", "name": "Walker"}),
    "GET /v1/players/search": ("host", "?q=Walker"),
    "POST /v1/players/merge": ("host", {"from": "nobody", "into": "nobody else"}),
    "POST /v1/tokens": ("host", {"role": "viewer", "boards": ["{board}"], "ttl": 60}),
    "GET /v1/tokens": ("host", ""),
    "DELETE /v1/tokens/{id}": ("host", ""),
    "POST /v1/qr": ("host", {"text": "https://scores.example/host"}),
    "GET /v1/events": ("host", ""),
    "GET /v1/webhooks": ("host", ""),
    "PUT /v1/webhooks/{id}": ("host", {"url": "{receiver}", "boards": ["{board}"]}),
    "GET /v1/webhooks/{id}/secret": ("host", ""),
    "POST /v1/webhooks/{id}/test": ("host", ""),
    "GET /v1/webhooks/{id}/deliveries": ("host", ""),
    "DELETE /v1/webhooks/{id}": ("host", ""),
    "GET /v1/kafka-topics/{id}": ("submitter", ""),
    "PUT /v1/kafka-topics/{id}": ("submitter", {"revision": 1}),
    "GET /metrics": ("admin", ""),
    "GET /v1/players/export": ("admin", "?player=nobody"),
    "DELETE /v1/players": ("admin", "?player=nobody"),
}
BOARD_ROUTES = {route.replace(" ", " /v1/boards/{board}"): rule for route, rule in ON_A_BOARD.items()}
ROUTES = ELSEWHERE | BOARD_ROUTES
OPS = [
    ("anyone", {"op": "subscribe", "view": "top"}),
    ("anyone", {"op": "subscribe", "view": "around", "player": "Walker"}),
    ("anyone", {"op": "subscribe", "view": "friends", "players": ["Walker"]}),
    ("anyone", {"op": "subscribe", "view": "events"}),
    ("player", {"op": "submit", "scores": [SCORE]}),
]


async def attempt(caller, route, board, id="0" * 22, receiver=""):
    """The status, and the body of a refusal with the board's name taken out."""
    method, path = route.split(" ")
    _, extra = ROUTES[route]
    query, body = (
        (extra, None) if isinstance(extra, str) else ("", json.dumps(extra).replace("{board}", board))
    )
    body = (
        "ghost"
        if route.endswith("/replay") and method == "PUT"
        else body and body.replace("{receiver}", receiver)
    )
    url = caller.url + (path + query).format(board=board, id=id)
    async with caller.http.stream(method, url, content=body, headers=caller.headers) as answer:
        refusal = (await answer.aread()).decode().replace(board, "") if answer.is_error else ""
    if route.endswith(("/parts", "/rounds", "/teams", "/adjustments")) and answer.status_code == 409:
        return 200, ""  # Let in, to learn that the board is of another kind.
    if route.endswith("/adjustments/{id}") and '"not_found"' in refusal:
        return 200, ""  # Likewise, so it has none.
    return answer.status_code, refusal


async def ids_for(board, caller):
    """For each route that takes an id, one that the caller could act on if their role allowed it."""
    await board.submit("cheat", 99)
    author = board.using(caller.token) if caller.role == "submitter" else board
    logged = await author.post("scores", {"player": "typo", "score": 1}, log=True)
    token = await board.caller.post("/v1/tokens", {"role": "viewer", "boards": [board.name], "name": "Guest"})
    return {
        "/log/": logged["log_id"],
        "/held/": (await board.get("held"))["held"][0]["id"],
        "/attempts/": (await board.get("attempts", player="typo"))["attempts"][0]["id"],
        "/imports/": "7",
        "/tokens/": token["id"],
        "/webhooks/": board.name,
        "/kafka-topics/": "0" * 32,
    }


async def caller_of(role, admin, board):
    if role in ("anyone", "admin"):
        caller = admin.using(admin.token if role == "admin" else None)
    else:
        caller = await admin.grant(role, board.name, **{"player": "Walker"} if role == "player" else {})
    caller.role = role
    return caller


async def test_the_walk_leaves_out_no_route(admin):
    paths = (await admin.using(None).get("/openapi.json"))["paths"]
    described = {f"{method.upper()} {path}" for path, methods in paths.items() for method in methods}
    assert {re.sub(r"\{(?!board)\w+\}", "{id}", route) for route in described} == set(ROUTES)


@pytest.mark.parametrize("role", LADDER)
async def test_a_role_may_do_what_it_is_meant_to_and_no_more(admin, role):
    board = await admin.create(
        public=True, player_submit=True, windows=["all", "season"], limits={"max": 9}, league=LEAGUE
    )
    await board.update(replays={"top": 9})
    await board.upload("Walker", (await board.submit("Walker", 1))["replay_key"], b"ghost")
    caller = await caller_of(role, admin, board)
    ids = await ids_for(board, caller)

    def expected(least):
        return 200 if LADDER.index(role) >= LADDER.index(least) else 401 if role == "anyone" else 403

    async with caller.socket() as socket:
        for least, message in [("anyone", {"op": "ping"}), *OPS]:
            answer = await socket.request(
                **message | ({} if message["op"] == "ping" else {"board": board.name})
            )
            assert answer.get("code") == {401: "unauthorized", 403: "forbidden"}.get(expected(least)), message
    statuses = {}
    async with Receiver() as receiver:
        for route in ROUTES:
            id = next((id for part, id in ids.items() if part in route), None)
            statuses[route], _ = await attempt(caller, route, board.name, id, receiver.url_by_name)
    assert statuses == {route: expected(least) for route, (least, _) in ROUTES.items()}


@pytest.mark.parametrize("outsider", ["anyone", "guest", "viewer", "player", "submitter", "host"])
async def test_to_an_outsider_a_private_board_is_one_that_does_not_exist(admin, outsider):
    board, missing = await admin.create(player_submit=True), unique("board")
    await board.submit("Walker", 0)
    if outsider == "guest":
        caller = admin.using((await admin.post("/v1/guests", {"secret": unique("secret")}))["token"])
    else:
        caller = await caller_of(outsider, admin, await admin.create())
    for route in [*BOARD_ROUTES, "POST /v1/scores", "GET /v1/players"]:
        status, body = await attempt(caller, route, board.name)
        assert status in (401, 403, 404), route
        assert (status, body) == await attempt(caller, route, missing), route
    async with caller.socket() as socket:
        for _, message in OPS:
            codes = {(await socket.request(board=name, **message))["code"] for name in (board.name, missing)}
            assert codes in ({"unknown_board"}, {"unauthorized"}, {"forbidden"}), message
    assert await board.scores() == [("Walker", 0)]


async def test_a_host_of_another_board_is_only_a_spectator_on_a_public_one(admin):
    board = await admin.create(public=True, player_submit=True, windows=["weekly"], league=LEAGUE)
    await board.update(replays={"top": 1})
    await board.upload("Walker", (await board.submit("Walker", 0))["replay_key"], b"ghost")
    host = await admin.grant("host", "elsewhere")
    statuses = {route: (await attempt(host, route, board.name))[0] for route in BOARD_ROUTES}
    del statuses["GET /v1/boards/{board}/export"]
    assert statuses == {route: 200 if ROUTES[route][0] == "anyone" else 403 for route in statuses}


async def test_a_wrong_key_opens_nothing(admin):
    board = await admin.create(public=True)
    caller = admin.using(admin.token[:-1])
    for route in ROUTES.keys() - {"GET /healthz", "GET /readyz", "POST /v1/guests"}:
        assert (await attempt(caller, route, board.name))[0] == 401, route
    async with admin.using(None).socket() as socket:
        assert (await socket.request(op="auth", token=caller.token))["code"] == "unauthorized"
