"""How the answers of a backend, Discord and Slack are read. Nothing is sent."""

import time
from email.utils import formatdate

import pytest
from multidict import CIMultiDict

from live.events.tables.webhook_rows import Webhook
from live.events.webhooks.answers import Advice, advice

COPIED = "/api/webhooks/1/token"
JSON = {"content-type": "application/json"}


def advised(format, status, headers=(), path=COPIED):
    webhook = Webhook("hook", f"https://localhost{path}", [], ["cup"], format, "secret", [])
    return advice(webhook, status, CIMultiDict(headers))


@pytest.mark.parametrize(("header", "wait"), [("90", 90), ("", 0), ("soon", 0), ("-5", 0), ("nan", 0)])
def test_a_backends_retry_after_is_in_seconds(header, wait):
    assert advised("json", 429, JSON | {"Retry-After": header}) == Advice(wait)


def test_retry_after_may_be_a_date():
    later = formatdate(time.time() + 7200, usegmt=True)
    assert advised("json", 503, {"Retry-After": later}).wait == pytest.approx(7200, abs=600)


@pytest.mark.parametrize(
    ("format", "path", "headers", "wait"),
    [
        ("discord", COPIED, JSON, 1.8),
        ("discord", COPIED, {"x-ratelimit-scope": "shared"}, 1.8),
        ("discord", "/api/v6/webhooks/1/token?thread_id=2", JSON, 1.8),
        ("discord", "/api/v10/webhooks/1/token", JSON, 1800),
        ("discord", COPIED, {"content-type": "text/html"}, 1800),  # A ban by Cloudflare.
        ("slack", f"{COPIED}/slack", JSON, 1.8),
        ("slack", "/services/T1/B1/token", JSON, 1800),
    ],
)
def test_the_unit_of_a_rate_limit_depends_on_who_gives_it(format, path, headers, wait):
    assert advised(format, 429, headers | {"retry-after": "1800"}, path) == Advice(wait, is_rate_limit=True)


def test_a_429_that_names_no_time_is_a_failure_like_any_other():
    assert advised("discord", 429, JSON) == Advice()


@pytest.mark.parametrize(("remaining", "wait"), [("1", 0), ("0", 1.5)])
def test_discord_is_left_alone_once_its_allowance_is_used_up(remaining, wait):
    headers = {"x-ratelimit-remaining": remaining, "x-ratelimit-reset-after": "1.5"}
    assert advised("discord", 204, headers) == Advice(wait)


def test_the_limit_of_a_channel_outlasts_the_allowance_of_its_webhook():
    headers = {"x-ratelimit-remaining": "0", "x-ratelimit-reset-after": "2", "retry-after": "43000"}
    assert advised("discord", 429, headers).wait == 43


def test_a_backend_that_took_the_event_is_not_kept_waiting():
    headers = {"x-ratelimit-remaining": "0", "x-ratelimit-reset-after": "2", "retry-after": "60"}
    assert advised("json", 202, headers) == Advice()


@pytest.mark.parametrize(
    ("format", "statuses"), [("json", [410]), ("discord", [401, 404, 410]), ("slack", [403, 404, 410])]
)
def test_only_an_answer_that_will_not_change_stops_a_webhook(format, statuses):
    assert [status for status in range(200, 600) if advised(format, status).is_gone] == statuses
