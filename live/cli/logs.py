"""Logs: one JSON object a line on stderr, or plain text on a terminal, with secrets taken out."""

import json
import logging
import os
import re
import sys
from datetime import UTC, datetime
from urllib.parse import unquote

from live.cli.config import LOG_LEVEL

_PASSWORD = r"(?<=://)[^\s/:@]*:(\S+)(?=@)|(?<=password=)([^\s&]+)"
_TOKEN = r"eyJ[\w-]+\.[\w-]+\.[\w-]+"
_SECRET_VARIABLES = (
    "LIVE_API_KEY",
    "LIVE_TOKEN_SECRET",
    "LIVE_METRICS_TOKEN",
    "AWS_SECRET_ACCESS_KEY",
    "AWS_SESSION_TOKEN",
)
_STANDARD = {*vars(logging.makeLogRecord({})), "message", "color_message"}
_secrets: set[str] = set()


def hide(*secrets: str) -> None:
    """Keeps these out of the logs. A very short one would blank ordinary words, and so give itself away."""
    _secrets.update(secret for secret in secrets if len(secret) >= 8)


def redact(text: str) -> str:
    for secret in sorted(_secrets, key=len, reverse=True):
        text = text.replace(secret, "***")
    return re.sub(f"{_PASSWORD}|{_TOKEN}", "***", text)


class _Formatter(logging.Formatter):
    def __init__(self, role: str, plain: bool) -> None:
        super().__init__()
        self.role = role
        self.plain = plain

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC)
        level = record.levelname.lower()
        message = redact(record.getMessage())
        fields = {
            name: value if isinstance(value, int | float | None) else redact(str(value))
            for name, value in vars(record).items()
            if name not in _STANDARD
        }
        trace = redact(self.formatException(record.exc_info)) if record.exc_info else ""
        if self.plain:
            pairs = (f"{name}={value!r}" for name, value in fields.items())
            line = " ".join([f"{time.astimezone():%H:%M:%S} {level} {self.role}: {message}", *pairs])
            return f"{line}\n{trace}".rstrip()
        head = {
            "time": time.isoformat(timespec="milliseconds"),
            "level": level,
            "process": self.role,
            "pid": record.process,
            "logger": record.name,
            "message": message,
        }
        return json.dumps(head | fields | head | ({"exception": trace} if trace else {}))


def configure(role: str) -> None:
    """Libraries log only warnings: below that, some of them print what clients send."""
    for name in ("REDIS_URL", "DATABASE_URL", "LIVE_ARCHIVE_URL"):
        for found in re.findall(_PASSWORD, os.environ.get(name, "")):
            hide(*found, *map(unquote, found))
    hide(*(os.environ.get(name, "") for name in _SECRET_VARIABLES))
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(role, plain=sys.stderr.isatty()))
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.getLogger("live").setLevel((LOG_LEVEL.read() or "info").upper())
    logging.captureWarnings(True)
    sys.excepthook = lambda *error: logging.getLogger(__name__).critical("crashed", exc_info=error)
