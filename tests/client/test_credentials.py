import asyncio
import time

import jwt
import pytest

from live.client import LiveError
from live.client.credentials import Credentials, guest_secret


def issuing(life):
    """Credentials whose every token lasts `life` seconds, and the list of those tokens."""
    issued = []

    async def issue():
        issued.append(jwt.encode({"exp": time.time() + life, "jti": str(len(issued))}, "k" * 32))
        await asyncio.sleep(0)
        return issued[-1]

    return Credentials(issue, timeout=30), issued


async def test_callers_share_one_token_until_most_of_its_life_has_gone(monkeypatch):
    credentials, issued = issuing(1000)
    assert await asyncio.gather(credentials.current(), credentials.current()) == issued * 2
    later = time.time() + 900
    monkeypatch.setattr(time, "time", lambda: later)
    assert await credentials.current() == issued[1]


async def test_a_clock_that_runs_ahead_does_not_fetch_a_token_for_every_request():
    credentials, issued = issuing(-1000)
    assert [await credentials.current() for _ in range(2)] == issued * 2
    assert credentials.renews_after(LiveError("token_expired", ""), issued[0])
    assert await credentials.current() == issued[1]


@pytest.mark.parametrize("failure", [OSError("offline"), LiveError("forbidden", "no", status=403)])
async def test_a_failing_token_function_is_not_taken_for_the_servers_refusal(failure):
    async def fail():
        raise failure

    with pytest.raises(LiveError) as raised:
        await Credentials(fail, timeout=30).current()
    assert (raised.value.status, raised.value.__cause__) == (None, failure)


def test_a_guests_secret_is_made_once_and_is_private(tmp_path):
    file = tmp_path / "saves/guest"
    assert guest_secret(file) == guest_secret(file) != guest_secret(tmp_path / "other")
    assert (file.stat().st_mode & 0o077, list(file.parent.iterdir())) == (0, [file])
