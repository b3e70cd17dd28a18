"""Settings from the environment. An empty variable counts as unset."""

import os
import re
from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from typing import Annotated, Any, NamedTuple
from urllib.parse import urlsplit

import msgspec

from live.errors import Misconfigured, quoted
from live.settings import Settings


def _number(kind: type, **bounds: Any) -> Callable[[str], Any]:
    return lambda text: msgspec.convert(text, Annotated[kind, msgspec.Meta(**bounds)], strict=False)


def _matching(pattern: str) -> Callable[[str], str]:
    return lambda text: msgspec.convert(text, Annotated[str, msgspec.Meta(pattern=rf"\A(?:{pattern})\Z")])


def _url(pattern: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        _ = urlsplit(text).port  # Raises unless it is a port number.
        return _matching(pattern)(text)

    return parse


def _seconds(text: str) -> float:
    seconds = msgspec.convert(text, timedelta, strict=False).total_seconds()
    if not 0 <= seconds <= 100 * 366 * 86400:
        raise ValueError(text)
    return seconds


class Variable(NamedTuple):
    name: str
    expected: str
    parse: Callable[[str], Any]
    secret: bool = False

    def read(self) -> Any:
        text = os.environ.get(self.name)
        return self.check(text) if text else None

    def check(self, text: str) -> Any:
        try:
            return self.parse(text)
        except ValueError:
            got = "" if self.secret else f", got {quoted(text)}"
            raise Misconfigured(f"{self.name}: expected {self.expected}{got}") from None


_DURATION = "seconds or an ISO 8601 duration such as P7D, from 0 to 100 years"
_RATE = "a number a second, above 0"
_HOST = r"(\[[^]]+]|[^:/?@,]*)(:\d+)?"

VARIABLES = {
    "redis_url": Variable(
        "REDIS_URL",
        "a redis://, rediss:// or unix:// URL with one host and port",
        _url(r"(rediss?|unix)://.+"),
        secret=True,
    ),
    "database_url": Variable(
        "DATABASE_URL",
        "a postgres://, postgresql:// or sqlite:/// URL",
        _matching(rf"postgres(ql)?://(.*@)?{_HOST}(,{_HOST})*([/?].*)?|sqlite:///.+"),
        secret=True,
    ),
    "api_key": Variable("LIVE_API_KEY", "printable ASCII without spaces", _matching(r"[!-~]+"), secret=True),
    "token_secret": Variable(
        "LIVE_TOKEN_SECRET", "32 characters or more", _matching(r"(?s:.{32,})"), secret=True
    ),
    "metrics_token": Variable(
        "LIVE_METRICS_TOKEN", "printable ASCII without spaces", _matching(r"[!-~]+"), secret=True
    ),
    "archive_url": Variable(
        "LIVE_ARCHIVE_URL", "a folder or an s3:// URL", _matching(r"(s3|file)://.+|(?!.*://).+"), secret=True
    ),
    "public_url": Variable(
        "LIVE_PUBLIC_URL",
        "an address with no path, such as https://scores.example.com",
        lambda text: _url(r"https?://[^\s/?#@]+")(text.removesuffix("/")),
    ),
    "linger": Variable(
        "LIVE_LINGER_MS",
        "milliseconds from 0 to 5000",
        lambda text: _number(float, ge=0, le=5000)(text) / 1000,
    ),
    "archive_after": Variable("LIVE_ARCHIVE_AFTER", _DURATION, _seconds),
    "trail_for": Variable("LIVE_TRAIL_FOR", _DURATION, _seconds),
    "events_for": Variable("LIVE_EVENTS_FOR", _DURATION, _seconds),
    "replay_bytes": Variable("LIVE_REPLAY_BYTES", "a whole number, 0 or more", _number(int, ge=0)),
    "max_sockets": Variable("LIVE_MAX_SOCKETS", "a whole number above 0", _number(int, ge=1)),
    "proxy_hops": Variable("LIVE_PROXY_HOPS", "a whole number, 0 or more", _number(int, ge=0)),
    "player_rate": Variable("LIVE_PLAYER_RATE", _RATE, _number(float, gt=0, le=1e12)),
    "address_rate": Variable("LIVE_ADDRESS_RATE", _RATE, _number(float, gt=0, le=1e12)),
}
"""By the field of `Settings` that each one sets."""

LOG_LEVEL = Variable(
    "LIVE_LOG_LEVEL", "debug, info, warning or error", _matching(r"(?i:debug|info|warning|error)")
)
REDIS_TLS_VERIFY = Variable("LIVE_REDIS_TLS_VERIFY", "true or false", _number(bool))
DATABASE_POOL = Variable("LIVE_DATABASE_POOL", "a whole number, 6 or more", _number(int, ge=6))


def from_environment() -> Settings:
    """`redis_url`, `database_url` and `api_key` are empty where the data dir is to supply them."""
    values = {field: value for field, variable in VARIABLES.items() if (value := variable.read()) is not None}
    settings = replace(Settings(redis_url="", database_url="", api_key=""), **values)
    if not _verifies_certificate(settings.redis_url) and settings.redis_url.startswith("rediss:"):
        settings = replace(settings, redis_url=_with_option(settings.redis_url, "ssl_cert_reqs=none"))
    if (size := DATABASE_POOL.read()) and settings.database_url.startswith("postgres"):
        settings = replace(settings, database_url=_with_option(settings.database_url, f"pool_size={size}"))
    return settings


def _verifies_certificate(redis_url: str) -> bool:
    """Heroku's own Redis has a self-signed certificate. Other providers' have names of their own."""
    if (chosen := REDIS_TLS_VERIFY.read()) is not None:
        return bool(chosen)
    url = urlsplit(redis_url)
    bare_ec2 = re.fullmatch(r"ec2-[\d-]+\.([\w-]+\.compute|compute-1)\.amazonaws\.com", url.hostname or "")
    return not ("DYNO" in os.environ and bare_ec2 and "ssl_" not in url.query)


def _with_option(url: str, option: str) -> str:
    """A `?` before the `@` is part of the password."""
    return url + ("&" if "?" in re.sub(r"://[^:/?]*:[^@]*@", "", url) else "?") + option


def require_lasting_state(settings: Settings) -> None:
    """Each Heroku dyno has a disk of its own, which is wiped at least once a day."""
    missing = [
        VARIABLES[f].name for f in ("redis_url", "database_url", "api_key") if not getattr(settings, f)
    ]
    if missing and "DYNO" in os.environ:
        raise Misconfigured(
            f"a dyno's disk is neither kept nor shared, so set {' and '.join(missing)}: "
            "add the heroku-redis and heroku-postgresql add-ons, and choose a key with `heroku config:set`"
        )
