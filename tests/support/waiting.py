"""Waiting for a condition, never for a fixed time."""

import asyncio
import inspect
import time

POLL = 0.02


async def until(predicate, timeout=20):
    """Calls `predicate`, plain or async, until its value is true, and returns that value."""
    deadline = time.monotonic() + timeout
    while True:
        value = predicate()
        if inspect.isawaitable(value):
            value = await value
        if value:
            return value
        _check(deadline, predicate, timeout)
        await asyncio.sleep(POLL)


def wait_until(predicate, timeout=20):
    """As `until`, but blocking."""
    deadline = time.monotonic() + timeout
    while not (value := predicate()):
        _check(deadline, predicate, timeout)
        time.sleep(POLL)
    return value


def _check(deadline, predicate, timeout):
    if time.monotonic() > deadline:
        raise TimeoutError(f"still false after {timeout} s: {getattr(predicate, '__code__', predicate)}")
