"""A view of a board that has closed stays on its last period."""

from contextlib import AsyncExitStack
from datetime import timedelta

import httpx
import pytest

from tests.faults.probes import metrics
from tests.support.waiting import until

VIEWS, DAYS = 20, 10


@pytest.mark.parametrize("window", ["all", "weekly"])
async def test_it_is_not_read_again_at_every_tick(staged, stage, window):
    """A daily view that turns shows that the server has looked at its clock."""

    async def reads_after(days):
        for _ in range(days):
            stage.clock.advance(days=1)
            await until(lambda: daily.period == stage.clock.today)
        return (await metrics(api))["live_push_lag_seconds_count"]

    # Its grace keeps it out of the archive, which views do read now and then.
    closes_at = stage.clock.time + timedelta(hours=1)
    closed = await staged.create(windows=[window], closes_at=closes_at.isoformat(), grace="P30D")
    api = httpx.AsyncClient(
        base_url=stage.url, headers={"Authorization": f"Bearer {stage.key}"}, trust_env=False
    )
    async with api, AsyncExitStack() as stack:
        daily = await stack.enter_async_context((await staged.create(windows=["daily"])).watch())
        for limit in range(1, VIEWS + 1):
            await stack.enter_async_context(closed.watch(limit=limit))
        once_closed = await reads_after(1)
        assert DAYS <= await reads_after(DAYS) - once_closed < VIEWS * DAYS / 2
