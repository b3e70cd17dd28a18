"""What a receiver's answer means for the next request. Discord and Slack each have their own ways."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import NamedTuple

from yarl import URL

from live.events.tables.webhook_rows import Format, Webhook

_BAD_REQUEST, _TOO_MANY_REQUESTS = 400, 429
_GONE: dict[Format, tuple[int, ...]] = {
    "json": (410,),  # A backend may well answer 404 or 403 for a while, as during a deployment.
    "discord": (401, 404, 410),  # The address has a wrong token, or its webhook was deleted.
    "slack": (403, 404, 410),  # It was revoked or deleted, or its channel was archived.
}


class Advice(NamedTuple):
    wait: float = 0
    """Seconds for which the receiver is to be left alone, whether or not it took the event."""
    is_rate_limit: bool = False
    """The receiver is well, and has said when it will take the event."""
    is_gone: bool = False
    """Trying again cannot help."""
    is_unwanted: bool = False
    """The chat will never take this message, as when its moderation blocks a name, but may take the next."""


def advice(webhook: Webhook, status: int, headers: Mapping[str, str]) -> Advice:
    """`headers` must ignore the case of names."""
    path = URL(webhook.url).path
    # Discord also takes Slack's format, at a webhook's address with /slack added.
    is_discord = webhook.format == "slack" and re.search(r"/webhooks/.+/slack/?$", path)
    service = "discord" if is_discord else webhook.format
    wait = 0.0 if 200 <= status < 300 else _seconds_in(headers.get("Retry-After", ""))
    if service == "discord":
        if _counts_in_milliseconds(path, headers):
            wait /= 1000
        if headers.get("X-RateLimit-Remaining") == "0":
            wait = max(wait, _seconds_in(headers.get("X-RateLimit-Reset-After", "")))
    is_chat = service != "json"
    return Advice(
        wait,
        is_rate_limit=is_chat and status == _TOO_MANY_REQUESTS and wait > 0,
        is_gone=status in _GONE[service],
        is_unwanted=is_chat and status == _BAD_REQUEST,
    )


def _counts_in_milliseconds(path: str, headers: Mapping[str, str]) -> bool:
    """Discord's Retry-After does before version 8 of its API, and an address with no version means 6.

    Cloudflare, which stands before Discord and bans senders, answers with a page and counts in seconds.
    """
    version = re.search(r"/v(\d{1,3})/webhooks/", path)
    is_from_discord = "json" in headers.get("Content-Type", "") or any(
        name.lower().startswith("x-ratelimit-") for name in headers
    )
    return is_from_discord and not (version and int(version[1]) >= 8)


def _seconds_in(header: str) -> float:
    """The header holds a number or a date. Anything else counts as 0."""
    with suppress(ValueError):
        return max(0.0, float(header))
    with suppress(ValueError, OverflowError):
        return max(0.0, parsedate_to_datetime(header).timestamp() - time.time())
    return 0.0
