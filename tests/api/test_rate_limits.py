import asyncio

import pytest

from tests.api.caller import Refused, unique
from tests.support.server import Server
from tests.support.waiting import until


@pytest.fixture(scope="module")
def strict(tmp_path_factory):
    """Behind one proxy; bursts of 10 for a player and of 20 for an address."""
    env = {"LIVE_PLAYER_RATE": 1, "LIVE_ADDRESS_RATE": 1, "LIVE_PROXY_HOPS": 1}
    with Server(tmp_path_factory.mktemp("strict"), env=env) as server:
        yield server


async def allowed(request, most=200):
    """How many times in a row the request passes before it is limited."""
    for count in range(most):
        try:
            await request(count)
        except Refused as refusal:
            assert (refusal.status, refusal.code) == (429, "rate_limited")
            return count
    return most


async def test_a_player_is_limited_alone_with_any_token_and_not_for_long(call, strict):
    board = await call(strict).create(player_submit=True, keep="sum")
    id = unique("player")
    tokens = [await board.seen_by("player", player=id) for _ in range(30)]
    count = await allowed(lambda n: tokens[n % 30].submit(id, 1))
    assert 10 <= count < 200
    assert await board.scores() == [(id, count)]
    other = await board.seen_by("player", player="other")
    assert await allowed(lambda _: other.get("top"), 5) == 5
    await until(lambda: allowed(lambda _: tokens[0].submit(id, 1), 1))


async def test_each_item_and_each_socket_message_counts(call, strict):
    board = await call(strict).create(player_submit=True, keep="sum")
    id = unique("player")
    player, items = await board.seen_by("player", player=id), [{"player": id, "score": 1}] * 8
    async with player.caller.socket() as socket:
        answers = await asyncio.gather(
            *(socket.request(op="submit", board=board.name, scores=items) for _ in range(9))
        )
    limited = [answer for answer in answers if answer["type"] == "error"]
    assert 5 <= len(limited) < 9
    assert all(answer["code"] == "rate_limited" and answer["retry_after"] > 0 for answer in limited)
    assert await board.scores() == [(id, 8 * (9 - len(limited)))]


async def test_anonymous_clients_are_limited_by_the_address_that_the_proxy_saw(call, strict):
    admin = call(strict)
    board = await admin.create(public=True)

    def read_from(forwarded):
        headers = {"X-Forwarded-For": forwarded}
        return admin.using(None).request("GET", f"{board.path}/top", headers=headers)

    assert 20 <= await allowed(lambda n: read_from(f"198.51.100.{n}, 192.0.2.1")) < 200
    assert await allowed(lambda _: read_from("192.0.2.2"), 10) == 10


async def test_new_guests_at_one_address_share_its_limit(call, strict):
    admin, headers = call(strict), {"X-Forwarded-For": "192.0.2.3"}
    board = await admin.create(guests=True)

    async def read_as_a_new_guest(_):
        guest = await admin.post("/v1/guests", {"secret": unique("secret")})
        await admin.using(guest["token"]).request("GET", f"{board.path}/top", headers=headers)

    assert await allowed(read_as_a_new_guest) < 200


async def test_trusted_callers_are_not_limited(call, strict):
    board = await call(strict).create()
    submitter = await board.seen_by("submitter")
    assert await allowed(lambda n: submitter.submit("A", n), 50) == 50


async def test_a_venue_full_of_phones_behind_one_address_is_not_limited_by_default(admin):
    board = await admin.create(public=True)
    async with admin.using(None).socket() as socket:
        views = await asyncio.gather(*(socket.subscribe(board=board.name, view="top") for _ in range(3000)))
    assert not any(view.error for view in views)


def from_address(caller, address, method, path, **options):
    return caller.request(method, path, headers={"X-Forwarded-For": address}, **options)


async def test_a_viewer_is_limited_by_address_whatever_port_the_proxy_adds(call, strict):
    board = await call(strict).create()
    viewer, path = (await board.seen_by("viewer")).caller, f"{board.path}/rank?score=1"
    assert 20 <= await allowed(lambda n: from_address(viewer, f"192.0.2.4:{5000 + n}", "GET", path)) < 200
    assert await allowed(lambda _: from_address(viewer, "192.0.2.5", "GET", path), 5) == 5


async def test_a_read_costs_its_rows_times_the_shards(call, strict):
    """The burst is 4,000 rows."""
    plain, sharded = [await call(strict).create(public=True, shards=shards) for shards in (1, 10)]
    anyone = call(strict).using(None)
    assert await allowed(lambda _: from_address(anyone, "192.0.2.6", "GET", f"{plain.path}/top"), 15) == 15
    assert 4 <= await allowed(lambda _: from_address(anyone, "192.0.2.7", "GET", f"{sharded.path}/top")) < 15


async def test_an_address_signs_in_only_so_many_guests(call, strict):
    def sign_in(_):
        body = {"secret": unique("secret")}
        return from_address(call(strict).using(None), "192.0.2.8", "POST", "/v1/guests", json=body)

    assert 10 <= await allowed(sign_in) < 20
