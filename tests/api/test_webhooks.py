"""Webhooks, sent to a receiver of the test's own on the loopback address."""

import asyncio
from datetime import timedelta

import pytest
from aiohttp import web
from standardwebhooks import Webhook, WebhookVerificationError

from tests.api.caller import eventually, instant, refused, unique
from tests.api.test_events import either, told  # noqa: F401
from tests.support.receiver import Receiver
from tests.support.waiting import until


class Hook:
    """A webhook on a board of its own, where every score is held and so makes one event."""

    def __init__(self, caller, board):
        self.caller, self.board, self.path = caller, board, f"/v1/webhooks/{board.name}"

    async def put(self, url, **fields):
        return await self.caller.call("PUT", self.path, {"url": url, "boards": [self.board.name], **fields})

    async def info(self):
        listed = (await self.caller.get("/v1/webhooks"))["webhooks"]
        return next((each for each in listed if each["name"] == self.board.name), None)

    async def state(self):
        return (await self.info())["state"]

    async def statuses(self):
        return [each["status"] for each in (await self.caller.get(f"{self.path}/deliveries"))["deliveries"]]

    async def cause(self, *players):
        for player in players:
            await self.board.submit(player, 1)


@pytest.fixture
async def hook(call):
    """Deletes what it made, so that no server goes on calling a port that someone else may get."""
    made = []

    async def hook(admin):
        made.append((admin, Hook(admin, await admin.create(limits={"max": 0}, shards=1))))
        return made[-1][1]

    yield hook
    for admin, each in made:
        await admin.http.delete(admin.url + each.path, headers=admin.headers)


def players(requests):
    return [request.json["data"]["player"] for request in requests]


async def test_events_arrive_signed_in_order_and_again_after_a_failure(either, hook):  # noqa: F811
    hook = await hook(either)
    async with Receiver(500) as receiver:
        secret = (await hook.put(receiver.url, types=["score.held"]))["secret"]
        await hook.cause("a", "b")
        await hook.board.post("freeze")
        await hook.board.post("thaw")
        await hook.cause("c")
        requests = await receiver.got(4)
        await eventually(hook.statuses, [204, 204, 204, 500])
    a, b, c = await told(hook.board, 3, types="score.held")
    assert [Webhook(secret).verify(request.body, request.headers) for request in requests] == [a, a, b, c]
    assert [request.headers["webhook-id"] for request in requests] == [e["id"] for e in (a, a, b, c)]
    with pytest.raises(WebhookVerificationError):
        Webhook(secret).verify(requests[2].body, requests[0].headers)
    info = await hook.info()
    assert (info["state"], info["waiting"], "secret" in info) == ("active", 0, False)


async def test_retry_after_is_respected_and_tries_go_on_through_a_restart_and_for_days(staged, stage, hook):
    hook = await hook(staged)
    async with Receiver(web.Response(status=429, headers={"Retry-After": "7200"}), 503) as receiver:
        await hook.put(receiver.url)
        await hook.cause("a", "b")
        await eventually(hook.state, "failing")
        assert instant((await hook.info())["retry_at"]) > stage.clock.time + timedelta(hours=1.9)
        await asyncio.to_thread(stage.restart)
        assert len(receiver.requests) == 1
        stage.clock.advance(hours=2)
        await eventually(hook.statuses, [503, 429])
        stage.clock.advance(days=3)
        assert players(await receiver.got(4)) == ["a", "a", "a", "b"]


async def test_discord_is_sent_nothing_while_its_allowance_is_used_up(staged, stage, hook):
    paced, other = await hook(staged), await hook(staged)
    used_up = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset-After": "600"}
    async with Receiver(web.Response(status=204, headers=used_up)) as discord, Receiver() as backend:
        await paced.put(discord.url, format="discord")
        await other.put(backend.url, boards=[paced.board.name])
        await paced.cause("a", "b")
        await eventually(paced.statuses, [204])
        await paced.cause("c")
        await eventually(other.statuses, [204] * 3)
        assert (len(discord.requests), await paced.state()) == (1, "active")
        stage.clock.advance(minutes=10)
        await eventually(paced.statuses, [204] * 3)


async def test_every_event_reaches_discord_through_a_rate_limit_given_in_milliseconds(admin, hook):
    hook = await hook(admin)
    limited = web.json_response({"retry_after": 1800}, status=429, headers={"Retry-After": "1800"})
    async with Receiver(*[204] * 5, limited) as discord:
        await hook.put(discord.url, format="discord")
        await hook.cause(*range(11))
        await eventually(hook.statuses, [204] * 6 + [429] + [204] * 5)


@pytest.mark.parametrize(("format", "sent"), [("json", "aab"), ("discord", "ab"), ("slack", "ab")])
async def test_after_a_400_a_backend_is_tried_again_and_a_chat_gets_the_next_event(admin, hook, format, sent):
    hook = await hook(admin)
    async with Receiver(400) as receiver:
        await hook.put(receiver.url, format=format)
        await hook.cause("a", "b")
        await eventually(hook.statuses, [204] * (len(sent) - 1) + [400])
    players_by_id = {event["id"]: event["data"]["player"] for event in await told(hook.board, 2)}
    assert [players_by_id[request.headers["webhook-id"]] for request in receiver.requests] == [*sent]
    assert await hook.state() == "active"


async def test_a_chat_hears_nothing_of_a_concealed_board_and_a_backend_all(admin, hook):
    chat, other = await hook(admin), await hook(admin)
    path = f"/v1/boards/{chat.board.name}"
    async with Receiver() as discord, Receiver() as backend:
        await chat.put(discord.url, format="discord")
        await other.put(backend.url, boards=[chat.board.name])
        await admin.call("PUT", path, {"concealed": True})
        await chat.cause("hidden")
        await backend.got(1)
        await admin.call("PUT", path, {"concealed": False})
        await chat.cause("shown")
        assert players(await backend.got(2)) == ["hidden", "shown"]
        assert "shown" in (await discord.got(1))[0].json["content"]


@pytest.mark.parametrize(("format", "status"), [("json", 410), ("discord", 404), ("slack", 404)])
async def test_a_webhook_that_is_gone_stops_until_it_is_set_again(admin, hook, format, status):
    hook = await hook(admin)
    async with Receiver(status) as receiver:
        secret = (await hook.put(receiver.url, format=format))["secret"]
        await hook.cause("a")
        await eventually(hook.state, "gone")
        await hook.cause("missed")
        await told(hook.board, 2)
        assert (await hook.put(receiver.url))["secret"] == secret
        await hook.cause("b")
        assert players((await receiver.got(3))[1:]) == ["a", "b"]


async def test_a_receiver_that_hangs_delays_neither_the_feed_nor_another_webhook(admin, hook):
    stuck, healthy, answer = await hook(admin), await hook(admin), asyncio.Future()
    async with Receiver(answer) as hanging, Receiver() as receiver:
        await stuck.put(hanging.url)
        await healthy.put(receiver.url, boards=[stuck.board.name])
        await stuck.cause("a")
        await hanging.got(1)
        await stuck.cause("b")
        assert players(await receiver.got(2)) == ["a", "b"]
        assert (await stuck.statuses(), (await stuck.info())["waiting"]) == ([], 2)
        answer.set_result(200)
        assert players(await hanging.got(2)) == ["a", "b"]


async def test_a_test_says_how_it_went_and_follows_no_redirect(admin, hook):
    hook = await hook(admin)
    async with Receiver(204, web.Response(status=307, headers={"Location": "/elsewhere"})) as receiver:
        await hook.put(receiver.url, format="discord")
        good, moved = [await admin.post(f"{hook.path}/test") for _ in range(2)]
    assert (good["ok"], moved["ok"], moved["status"]) == (True, False, 307)
    assert ["test" in request.json["content"] for request in receiver.requests] == [True, True]
    assert await hook.statuses() == [307, 204]
    assert await admin.delete(hook.path) == {"deleted": True}
    with refused(404, "not_found", hook.board.name):
        await hook.statuses()


async def test_a_host_reaches_no_private_address_by_number_or_by_name(admin, hook):
    hook = await hook(admin)
    hook.caller = await admin.grant("host", hook.board.name)
    async with Receiver() as receiver:
        with refused(422, "invalid", "https"):
            await hook.put(receiver.url)
        with refused(422, "invalid", "private"):
            await hook.put(receiver.url.replace("http:", "https:"))
        await hook.put(receiver.url_by_name)
        assert "not public" in (await hook.caller.post(f"{hook.path}/test"))["error"]
        assert "not public" in (await admin.post(f"{hook.path}/test"))["error"]
        await hook.cause("a")
        await eventually(hook.state, "failing")
        assert receiver.connections == 0

        hook.caller = admin
        await hook.put(receiver.url_by_name.replace("https:", "http:"))
        assert players(await receiver.got(1)) == ["a"]


async def test_a_host_manages_only_webhooks_of_their_own_and_revoking_them_stops_those(admin, hook):
    theirs, admins = await hook(admin), await hook(admin)
    link = await admin.post("/v1/tokens", {"role": "host", "boards": [theirs.board.name], "name": "Sam"})
    host = theirs.caller = admin.using(link["token"])
    async with Receiver() as receiver:
        await admins.put(receiver.url, boards=[theirs.board.name])
        with refused(403, "forbidden", "*"):
            await theirs.put(receiver.url_by_name, boards=["*"])
        made = await theirs.put(receiver.url_by_name, boards=[])
        assert made["boards"] == [theirs.board.name]
        assert [each["name"] for each in (await host.get("/v1/webhooks"))["webhooks"]] == [theirs.board.name]
        with refused(409, "conflict", "someone else"):
            await host.call("PUT", admins.path, {"url": receiver.url_by_name})
        for method, route in ("DELETE", ""), ("POST", "/test"), ("GET", "/deliveries"):
            with refused(404, "not_found"):
                await host.call(method, admins.path + route)

        await admin.delete(f"/v1/tokens/{link['id']}")
        theirs.caller = admin
        await eventually(theirs.state, "revoked")
        assert (await theirs.put(receiver.url))["secret"] != made["secret"]


async def test_an_erased_player_is_not_named_in_what_was_waiting(admin, hook):
    hook, player, answer = await hook(admin), unique("player"), asyncio.Future()
    async with Receiver(answer) as receiver:
        await hook.put(receiver.url)
        await hook.cause("a", player)
        await told(hook.board, 2)
        await admin.delete("/v1/players", player=player)
        answer.set_result(200)
        assert players(await receiver.got(2))[1].startswith("erased-")


async def test_the_log_names_a_failing_webhook_but_neither_its_url_nor_its_secret(admin, server, hook):
    hook, start = await hook(admin), len(server.log)
    async with Receiver(500) as receiver:
        secret = (await hook.put(receiver.url))["secret"]
        await hook.cause("a")
        await until(lambda: "a webhook failed" in server.log[start:])
        await hook.put(receiver.url.replace("http:", "https:"))
        assert not (await admin.post(f"{hook.path}/test"))["ok"]
    assert hook.board.name in server.log[start:]
    for private in "private-path", f":{receiver.port}", secret.removeprefix("whsec_"):
        assert private not in server.log[start:]


async def test_deleting_a_board_deletes_the_webhooks_that_hosts_set_for_it_alone(admin, hook):
    theirs, admins = await hook(admin), await hook(admin)
    theirs.caller = await admin.grant("host", theirs.board.name, ttl=60)
    async with Receiver() as receiver:
        await theirs.put(receiver.url_by_name)
        await admins.put(receiver.url, boards=[theirs.board.name])
        await theirs.board.delete()
        theirs.caller = await (await admin.create(theirs.board.name)).caller.grant("host", theirs.board.name)
        assert await theirs.info() is None
        assert await admins.state() == "active"


async def test_a_dry_run_writes_nothing_and_the_secret_can_be_read_again(admin, hook):
    hook = await hook(admin)
    body = {"url": f"{admin.url}/hook", "boards": [hook.board.name]}
    assert (await admin.call("PUT", hook.path, body, check=True))["secret"] == ""
    assert await hook.info() is None
    made = await hook.put(body["url"])
    await admin.call("PUT", hook.path, body | {"format": "slack"}, check=True)
    assert (await hook.info())["format"] == "json"
    assert await admin.get(f"{hook.path}/secret") == {"secret": made["secret"]}
