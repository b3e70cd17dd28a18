"""Limits and bad input: the contract's error, naming the cause, with nothing applied."""

import functools

import msgpack
import pytest

from tests.api.caller import Board, refused, shows

GOOD = {"player": "A", "score": 1}
MSGPACK = {"Content-Type": "application/msgpack", "Accept": "application/msgpack"}


def nested(levels):
    return functools.reduce(lambda inner, _: {"a": inner}, range(levels), 1)


BAD_SUBMISSIONS = {
    "player": ["", None, "x" * 129, "é" * 65, "a\0b", True, 1.5, ["A"], {}],
    "score": [None, "", "12", True, [1], 1.5, 2**53, -(2**53), 10**30, 1e300],
    "name": ["x" * 513, "a\0", ["Ada"], True],
    "subscores": [[1], 5, "1"],
    "groups": ["eu", [f"g{n}" for n in range(9)], ["x" * 129], [["eu"]], ["a\0"]],
    "meta": ["red", [1], {"a": "x" * 1017}, nested(9)],
    "at": [
        "today",
        "2024-05-01T10:00:00",
        "2024-02-30T10:00:00Z",
        "1969-12-31T23:59:59Z",
        "2200-01-01T00:00:00Z",
        5,
    ],
    "id": ["x" * 129, ["m1"], 1.5],
    "scoer": [1],
}

BAD_SETTINGS = {
    "title": ["x" * 513, 5],
    "public": ["yes"],
    "order": ["up"],
    "keep": ["worst"],
    "decimals": [-1, 7, 1.5],
    "subscores": [[{"name": f"s{n}"} for n in range(5)], [{}], [{"name": "a"}] * 2, [{"name": "rank"}]],
    "windows": [[], ["hourly"], ["all", "all"], "all"],
    "timezone": ["Mars/Olympus", "Europe", "../UTC"],
    "season": [
        {"every": "PT0S"},
        {"every": "soon"},
        {"cron": "61 * * * *"},
        {"cron": "* * * * *", "every": "P1D"},
    ],
    "grace": ["5m", "-PT5M", "P", "P9999Y"],
    "dedupe_for": ["forever"],
    "shards": [0, 257],
    "limits": [{"min": 5, "max": 1}, {"per_minute": 0}, {"max_gain": -1}, {"most": 1}, {"max": 1e300}],
    "max_attempts": [0],
    "opens_at": ["2024-05-01", "9999-12-31T23:59:59Z"],
    "pubilc": [True, None],
}

BAD_QUERIES = [
    ("top", "limit", ["0", "1001", "ten", "1.5"]),
    ("top", "start", ["0", "-1", "9" * 30]),
    ("top", "after", ["nonsense", "é"]),
    ("top", "min_score", ["low", "nan", "inf"]),
    ("top", "window", ["hourly", "weekly"]),
    ("top", "period", ["yesterday", "2027-02-30", "2027-W01", "0000-01-01"]),
    ("top", "group", ["x" * 129, "a\0"]),
    ("top", "audience", ["hosts"]),
    ("rank", "player", ["", "x" * 129, "a\0"]),
    ("rank", "score", ["high", "nan", "1e400"]),
    ("around", "radius", ["-1", "101"]),
    ("search", "q", ["", "a\0"]),
    ("history", "after", ["nonsense", "9" * 30]),
    ("histogram", "buckets", ["0", "201"]),
    ("top", "min_score", ["sNaN", "NaN", "Infinity"]),
    ("export", "format", ["pdf"]),
]


@pytest.mark.parametrize("field", BAD_SUBMISSIONS)
async def test_a_malformed_submission_refuses_its_whole_array(admin, field):
    board = await admin.create()
    for value in BAD_SUBMISSIONS[field]:
        with refused(422, "invalid", field):
            await board.post("scores", GOOD | {field: value})
        with refused(422, "invalid", field, "[3]"):
            await board.post("scores", [GOOD] * 3 + [GOOD | {field: value}])
    assert await board.entries() == []


async def test_a_malformed_item_for_one_board_applies_nothing_to_another(anywhere):
    laps, kills = await anywhere.create(decimals=1), await anywhere.create()
    items = [{"board": board.name, "player": "A", "score": 1.5} for board in (laps, kills)]
    with refused(422, "invalid", "[1]", "decimals"):
        await anywhere.post("/v1/scores", items)
    with refused(422, "invalid", "[1]", "board"):
        await anywhere.post("/v1/scores", [items[0], GOOD])
    with refused(422, "invalid", "board"):
        await kills.post("scores", GOOD | {"board": laps.name})
    assert await laps.entries() == await kills.entries() == []


async def test_every_limit_can_be_reached(anywhere):
    board = await anywhere.create(windows=["all", "daily", "weekly", "monthly", "season"])
    fields = {"name": "é" * 256, "meta": {"a": "x" * 1016}}
    entry = await board.submit("é" * 64, 1, groups=[str(n) * 128 for n in range(8)], id="x" * 128, **fields)
    assert entry.items() >= fields.items()
    assert (await board.submit("B", 1, meta=nested(8), at="1970-01-01T00:00:00Z"))["meta"] == nested(8)
    await board.fill(dict.fromkeys(map(str, range(10_000)), 0))
    assert len(await board.entries(limit=1000)) == 1000
    assert len((await board.get("around", player="500", radius=100))["entries"]) == 201
    assert (await board.post("friends", {"players": list(range(1000))}))["total"] == 1000


async def test_an_array_or_body_past_its_limit_is_too_large(admin):
    board = await admin.create(public=True)

    async def unannounced():
        for _ in range(17):
            yield b" " * 2**20

    with refused(413, "too_large"):
        await board.post("scores", [GOOD] * 10_001)
    for content in (b" " * (2**24 + 1), unannounced()):
        with refused(413, "too_large"):
            await admin.request("POST", f"{board.path}/scores", content=content)
    with refused(413, "too_large"):
        await admin.using(None).request("POST", f"{board.path}/friends", content=b" " * (2**18 + 1))
    with refused(422, "invalid", "players"):
        await board.post("friends", {"players": list(range(1001))})
    with refused(422, "invalid", "boards"):
        await admin.get("/v1/players", player="A", boards=",".join(f"b{n}" for n in range(101)))
    assert await board.entries() == []


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"null",
        b"player=A&score=1",
        b'[{"player": "A", "score": 1}',
        b'[{"player": "A", "score": 1}, 7]',
        b'{"player": "A"}',
        b'{"player": "A", "score": NaN}',
        b'{"player": "A", "score": 1e999999999999999999999}',
        b'{"player": "\xff", "score": 1}',
        b'{"player": "\\ud800", "score": 1}',
        pytest.param(b'{"player": "A", "score": ' + b"9" * 5000 + b"}", id="long"),
        pytest.param(b'{"player": "A", "score": 1, "meta": ' + b"[" * 100_000, id="deep"),
    ],
)
async def test_a_body_that_is_no_submission_is_refused(admin, body):
    board = await admin.create()
    for headers in ({}, {"Content-Type": "application/msgpack"}):
        with refused(422, "invalid"):
            await admin.request("POST", f"{board.path}/scores", content=body, headers=headers)
    assert await board.entries() == []


@pytest.mark.parametrize("field", BAD_SETTINGS)
async def test_a_bad_setting_is_named_and_creates_nothing(admin, board, field):
    board = Board(admin, board)
    for value in BAD_SETTINGS[field]:
        with refused(422, "invalid", field):
            await board.update(**{field: value})
    with refused(404, "unknown_board"):
        await board.get()


@pytest.mark.parametrize("name", ["-a", "a b", "é", "a*", "{a}", "x" * 65])
async def test_a_bad_board_name_is_refused(admin, name):
    with refused(422, "invalid", "board"):
        await admin.create(name)


@pytest.mark.parametrize(("route", "field", "values"), BAD_QUERIES)
async def test_a_bad_parameter_is_named(admin, route, field, values):
    board = await admin.create(windows=["all", "daily"])
    await board.submit("A", 1)
    needed = {"player": "A"} if route in ("around", "history") else {}
    for value in values:
        with refused(422, "invalid", field):
            await board.get(route, **needed, **{field: value})


async def test_a_removal_that_names_nobody_removes_nobody(admin):
    board = await admin.create()
    await board.submit("A", 1, groups=["eu"])
    for query, named in [
        ({}, "player"),
        ({"player": ""}, "player"),
        ({"player": "A", "gruop": "eu"}, "gruop"),
    ]:
        with refused(422, "invalid", named):
            await board.delete("players", **query)
    assert await board.scores() == [("A", 1)]


async def test_a_repeated_parameter_is_refused(admin):
    board = await admin.create()
    await board.fill({"A": 2, "B": 1})
    for method, route in ("DELETE", "players"), ("GET", "rank"):
        with refused(422, "invalid", "player", "twice"):
            await admin.request(method, f"{board.path}/{route}?player=A&player=B")
    assert await board.scores() == [("A", 2), ("B", 1)]


async def test_an_unknown_route_or_method_has_the_same_shape_of_error(admin):
    board = await admin.create()
    with refused(404, "not_found"):
        await board.get("bottom")
    with refused(405, "method_not_allowed"):
        await board.delete("top")


async def test_messagepack_carries_what_json_does(admin):
    board = await admin.create(decimals=2, subscores=[{"name": "kills"}])

    async def send(method, route, body=None):
        content = body and msgpack.packb(body)
        answer = await admin.request(method, board.path + route, content=content, headers=MSGPACK)
        assert answer.headers["Content-Type"] == "application/msgpack"
        return msgpack.unpackb(answer.content)

    item = {"player": "é", "score": 1.25, "subscores": [3], "name": "Zoë", "meta": {"a": [0.5, None, 2**63]}}
    assert await send("PUT", "", {"title": "Arena", "limits": {"max": 9.5}}) == await board.get()
    async with admin.socket(msgpack=True) as socket:
        assert socket.socket.subprotocol == "live.v1.msgpack"
        view = await socket.subscribe(board=board.name, view="top")
        assert (await send("POST", "/scores", item)).items() >= item.items()
        assert await send("POST", "/scores", [GOOD]) == {"accepted": 1, "rejected": []}
        await socket.request(op="submit", board=board.name, scores=[{"player": "B", "score": 0.5}])
        await shows(view, [("é", 1.25), ("A", 1), ("B", 0.5)])
        assert view.entries == await board.entries()
    for route in ("top", "histogram", "groups"):
        assert await send("GET", f"/{route}") == await board.get(route)
    for route in ("rank", "around", "history"):
        assert await send("GET", f"/{route}?player=é") == await board.get(route, player="é")


@pytest.mark.parametrize(
    "fields",
    [
        {"score": float("nan")},
        {"score": float("inf")},
        {"player": b"A"},
        {"meta": {"a": b"bytes"}},
        {"meta": {1: 2}},
        {"meta": {"a": float("nan")}},
        {"meta": {"a": msgpack.ExtType(5, b"x")}},
    ],
    ids=str,
)
async def test_messagepack_cannot_store_what_json_could_not_give_back(admin, fields):
    board = await admin.create(decimals=2)
    body = msgpack.packb(GOOD | fields)
    url = f"{admin.url}{board.path}/scores"
    answer = await admin.http.post(url, content=body, headers=admin.headers | MSGPACK)
    error = msgpack.unpackb(answer.content)["error"]
    assert (answer.status_code, error["code"]) == (422, "invalid")
    assert next(iter(fields)) in error["message"]


@pytest.mark.parametrize(
    ("route", "field"),
    [("top", "min_score"), ("histogram", "max_score"), ("rank", "score"), ("top", "window")],
)
async def test_null_in_a_query_is_refused_by_name(admin, route, field):
    board = await admin.create()
    with refused(422, "invalid", field):
        await board.get(route, **{field: "null"})


async def test_a_player_or_a_group_may_be_called_null(admin):
    board = await admin.create()
    await board.submit("null", 1, groups=["null"])
    assert (await board.get("rank", player="null", group="null"))["rank"] == 1
