"""The routes that operators and tools read."""

from openapi_spec_validator import validate

import live
from tests.api.caller import refused


async def test_the_metrics_token_opens_the_metrics_and_nothing_else(admin, server):
    scraper = admin.using(server.env["LIVE_METRICS_TOKEN"])
    board = await admin.create()
    for _ in range(3):
        await board.get("histogram")
    with refused(422, "invalid"):
        await board.get("histogram", buckets=0)
    text = (await scraper.request("GET", "/metrics")).text
    assert 'live_request_seconds_count{route="GET /v1/boards/{board}/histogram"} 4.0' in text
    for path in "/v1/session", "/v1/boards", f"{board.path}/top":
        with refused(401, "unauthorized"):
            await scraper.get(path)


async def test_a_long_poll_is_timed_apart_from_the_requests_that_raise_an_alert(admin):
    board = await admin.create()
    assert (await admin.get("/v1/events", boards=board.name, wait=0.1))["events"] == []
    with refused(422, "invalid"):
        await admin.get("/v1/events", wait=61)
    text = (await admin.request("GET", "/metrics")).text
    assert 'live_long_request_seconds_count{route="GET /v1/events"} 2.0' in text
    assert 'live_request_seconds_count{route="GET /v1/events"}' not in text


async def test_the_description_of_the_api_is_valid(admin):
    document = await admin.get("/openapi.json")
    validate(document)
    assert document["info"]["version"] == live.__version__
