"""A guest's secret as a code that a person can type. docs/clients.md gives the format."""

import re
import textwrap
from contextlib import suppress

from live.client.errors import LiveError

_CHECK_PRIME = 268_435_399
"""The largest prime of seven hexadecimal digits."""


def code_of(secret: str) -> str:
    digits = f"1{secret}" if re.fullmatch("[0-9a-f]{32}", secret) else f"2{secret.encode().hex()}"
    return "-".join(textwrap.wrap(f"{digits}{int(digits, 16) % _CHECK_PRIME:07x}".upper(), 5))


def secret_in(code: str) -> str:
    digits = re.sub("[^0-9A-Z]", "", code.upper()).translate(str.maketrans("OIL", "011"))
    with suppress(ValueError):
        body = digits[1:-7]
        # A guest's file cannot keep spaces at a secret's ends, so such a secret must fail the check.
        secret = body.lower() if digits.startswith("1") else bytes.fromhex(body).decode().strip()
        if code_of(secret).replace("-", "") == digits:
            return secret
    raise LiveError("invalid", "the recovery code is mistyped or incomplete")
