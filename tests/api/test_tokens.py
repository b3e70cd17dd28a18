import asyncio
import time
from datetime import timedelta

import jwt
import pytest

from tests.api.caller import Board, Refused, from_now, instant, refused, shows, unique
from tests.support.waiting import until


@pytest.fixture
def admin(call, workers):
    return call(workers)


@pytest.fixture
def sign(shared_state):
    """Makes a token as a game's backend does."""

    def sign(secret=shared_state["LIVE_TOKEN_SECRET"], algorithm="HS256", **claims):
        claims = {"role": "viewer", "boards": ["*"], "exp": int(time.time()) + 600} | claims
        return jwt.encode({k: v for k, v in claims.items() if v is not None}, secret, algorithm)

    return sign


async def test_a_token_describes_its_holder(admin):
    request = {"role": "player", "boards": ["track-*"], "player": "p1", "name": "Ada", "ttl": "PT2H"}
    made = await admin.post("/v1/tokens", request)
    assert abs(instant(made["expires_at"]) - instant(from_now(hours=2))) < timedelta(minutes=5)
    del request["ttl"]
    session = request | {"id": made["id"], "expires_at": made["expires_at"], "public_url": None}
    assert await admin.using(made["token"]).get("/v1/session") == session


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"role": "admin"}, "role"),
        ({"role": "player"}, "player"),
        ({"boards": ["a*b"]}, "boards"),
        ({"ttl": 0}, "ttl"),
        ({"ttl": "P2Y"}, "ttl"),
        ({"ttl": "soon"}, "ttl"),
        ({"name": "a\0"}, "name"),
    ],
)
async def test_a_bad_request_for_a_token_is_refused(admin, fields, named):
    with refused(422, "invalid", named):
        await admin.post("/v1/tokens", {"role": "viewer", "boards": ["*"]} | fields)


async def test_a_prefix_reaches_only_boards_that_start_with_it(admin):
    prefix = unique("track")
    for suffix in ("", "-1", "s"):
        await admin.create(prefix + suffix)
    by_prefix, by_name = await admin.grant("viewer", f"{prefix}-*"), await admin.grant("viewer", prefix)
    assert await Board(by_prefix, f"{prefix}-1").scores() == await Board(by_name, prefix).scores() == []
    for caller, suffix in [(by_prefix, ""), (by_prefix, "s"), (by_name, "-1")]:
        with refused(404, "unknown_board"):
            await Board(caller, prefix + suffix).scores()


async def test_a_backend_signs_tokens_of_its_own_and_they_can_be_revoked(admin, sign):
    board, id = await admin.create(player_submit=True), unique("jti")
    player = board.using(sign(role="player", sub="A", groups=["eu"], jti=id))
    assert (await player.submit("A", 1, groups=["eu"]))["status"] == "applied"
    assert await admin.delete(f"/v1/tokens/{id}") == {"revoked": True}
    with refused(401, "token_revoked"):
        await player.scores()


@pytest.mark.parametrize(
    "claims",
    [
        {"secret": "another secret of thirty-two bytes"},
        {"secret": None, "algorithm": "none"},
        {"exp": None},
        {"role": "admin"},
        {"role": None},
        {"role": "player"},
        {"boards": None},
        {"boards": "*"},
    ],
    ids=str,
)
async def test_a_token_that_is_wrongly_signed_or_incomplete_is_refused_even_on_a_public_board(
    admin, sign, claims
):
    board = await admin.create(public=True)
    with refused(401, "unauthorized"):
        await board.using(sign(**claims)).scores()


async def test_a_token_may_name_this_audience_and_start_a_moment_ahead(admin, sign):
    for claims in {"aud": "live"}, {"aud": ["shop", "live"]}, {"nbf": time.time() + 30}:
        assert (await admin.using(sign(**claims)).get("/v1/session"))["role"] == "viewer"
    for claims, reason in ({"aud": "shop"}, "aud is 'shop'"), ({"nbf": time.time() + 500}, "nbf is"):
        with refused(401, "unauthorized", reason):
            await admin.using(sign(**claims)).get("/v1/session")


async def test_a_player_submits_only_as_themself_where_it_is_allowed(admin):
    board = await admin.create()
    player = await board.seen_by("player", player="A", groups=["eu"])
    with refused(403, "forbidden", "player_submit"):
        await player.submit("A", 1)
    await board.update(player_submit=True)
    mine = {"player": "A", "score": 9}
    async with player.caller.socket() as socket:
        for field, value in [("player", "B"), ("at", "2024-05-01T10:00:00Z"), ("groups", ["eu", "us"])]:
            item = mine | {field: value}
            with refused(403, "forbidden", field):
                await player.post("scores", item)
            with refused(403, "forbidden", field):
                await player.caller.post("/v1/scores", [i | {"board": board.name} for i in (mine, item)])
            assert (await socket.request(op="submit", board=board.name, scores=[item]))["code"] == "forbidden"
    await player.submit("A", 1, groups=["eu"])
    assert await board.scores() == await board.scores(group="eu") == [("A", 1)]


async def test_a_host_makes_no_token_that_outreaches_or_outlasts_their_own(admin):
    host = await admin.grant("host", "cup-*", "final", ttl=3600)
    await host.grant("submitter", "cup-1", "cup-a*", "final", ttl=60)
    for boards in (["*"], ["cup*"], ["final*"], ["cup-1", "other"]):
        with refused(403, "forbidden", "boards"):
            await host.grant("viewer", *boards, ttl=60)
    made = await host.post("/v1/tokens", {"role": "host", "boards": ["final"], "ttl": 7200})
    assert instant(made["expires_at"]) <= instant((await host.get("/v1/session"))["expires_at"])


async def test_a_host_lists_and_revokes_only_named_tokens_within_their_reach(admin):
    board = unique("cup")
    host = await admin.grant("host", board)
    request = {"role": "submitter", "boards": [board]}
    mine = await host.post("/v1/tokens", request | {"name": "Table 1", "ttl": 600})
    wider = await admin.post("/v1/tokens", request | {"name": "Referee", "boards": ["*"]})
    unnamed = await admin.post("/v1/tokens", request)
    listed = request | {"name": "Table 1", "id": mine["id"], "expires_at": mine["expires_at"]}
    assert await host.get("/v1/tokens") == {"tokens": [listed]}
    for other in (wider, unnamed):
        with pytest.raises(Refused):
            await host.delete(f"/v1/tokens/{other['id']}")
        assert (await admin.using(other["token"]).get("/v1/session"))["role"] == "submitter"
    await host.delete(f"/v1/tokens/{mine['id']}")
    assert await host.get("/v1/tokens") == {"tokens": []}


async def test_revoking_a_host_revokes_the_tokens_that_descend_from_theirs(admin):
    made = await admin.post("/v1/tokens", {"role": "host", "boards": [unique("cup")]})
    host = admin.using(made["token"])
    boards = (await host.get("/v1/session"))["boards"]
    descendant = await (await host.grant("host", *boards)).grant("viewer", *boards)
    await admin.delete(f"/v1/tokens/{made['id']}")
    with refused(401, "token_revoked"):
        await descendant.get("/v1/session")


async def test_expiry_ends_a_view_unless_the_token_was_refreshed(staged, stage):
    board = await staged.create()
    brief, lasting = [await board.seen_by("viewer", ttl=ttl) for ttl in (3600, 86400)]
    async with brief.watch() as lapsed, brief.caller.socket() as socket:
        refreshed = await socket.subscribe(board=board.name, view="top")
        await socket.request(op="auth", token=lasting.caller.token)
        stage.clock.advance(hours=2)
        assert (await until(lambda: lapsed.error))["code"] == "token_expired"
        await board.submit("A", 1)
        await shows(refreshed, [("A", 1)])
        assert lapsed.rows == []
    with refused(401, "token_expired"):
        await brief.scores()


async def test_a_revoked_token_loses_its_event_feed_and_cannot_submit_on_its_open_socket(admin):
    board = await admin.create()
    made = await admin.post("/v1/tokens", {"role": "submitter", "boards": [board.name]})
    holder = admin.using(made["token"])
    feed = admin.http.stream("GET", f"{admin.url}{board.path}/events", headers=holder.headers)
    async with holder.socket() as socket, feed as events:
        await admin.delete(f"/v1/tokens/{made['id']}")
        answer = await socket.request(op="submit", board=board.name, scores=[{"player": "A", "score": 1}])
        assert answer["code"] == "token_revoked"
        await asyncio.wait_for(events.aread(), 30)
    assert await board.scores() == []


async def test_a_view_ends_when_its_socket_may_no_longer_read_the_board(admin):
    board = await admin.create(public=True)
    viewer, stranger = await board.seen_by("viewer"), await admin.grant("viewer", "elsewhere")
    async with board.anonymous.watch() as anonymous, viewer.watch() as invited, admin.socket() as socket:
        demoted = await socket.subscribe(board=board.name, view="top")
        await socket.request(op="auth", token=stranger.token)
        await board.update(public=False)
        await board.submit("A", 1)
        await shows(invited, [("A", 1)])
        for view, code in [(anonymous, "unknown_board"), (demoted, "forbidden")]:
            assert (await until(lambda view=view: view.error))["code"] == code
            assert view.rows == []


async def test_a_device_secret_is_always_the_same_guest_and_plays_only_where_guests_may(admin):
    anyone, secret = admin.using(None), unique("device-secret")
    guest, again, other = [
        await anyone.post("/v1/guests", {"secret": s}) for s in (secret, secret, secret + "2")
    ]
    assert guest["player"] == again["player"] != other["player"]
    with refused(422, "invalid", "secret"):
        await anyone.post("/v1/guests", {"secret": "x" * 15})
    board = await admin.create(player_submit=True)
    mine = board.using(guest["token"])
    with refused(404, "unknown_board"):
        await mine.submit(guest["player"], 1)
    await board.update(public=True)
    with refused(403, "forbidden"):
        await mine.submit(guest["player"], 1)
    await board.update(public=False, guests=True)
    with refused(403, "forbidden"):
        await mine.submit(other["player"], 1)
    await mine.submit(guest["player"], 1)
    assert await mine.scores() == [(guest["player"], 1)]
