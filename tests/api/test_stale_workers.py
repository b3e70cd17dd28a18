"""A worker whose cached board is older than what another worker has made of it."""

from tests.api.caller import Board
from tests.support.server import Server


async def test_a_freeze_or_a_thaw_is_carried_out_by_a_worker_that_missed_the_last_one(
    call, workers, shared_state, tmp_path
):
    with Server(tmp_path, env=shared_state) as behind:
        stale = await call(behind).create()
        board = Board(call(workers), stale.name)
        await board.submit("ada", 1)

        await board.post("freeze")
        await stale.post("thaw")
        assert not (await board.get())["frozen"]

        await stale.post("freeze")
        await board.post("thaw")
        await stale.post("freeze")
        await board.submit("ada", 99)
        assert await board.scores(audience="public") == [("ada", 1)]
