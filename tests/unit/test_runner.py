"""The runner of background work. Chores here wait on events, so nothing depends on how fast they run."""

import asyncio
from contextlib import asynccontextmanager

from live import runner
from live.runner import Duty, Runner
from tests.support.waiting import until


class Listed(Duty):
    at_once = 1

    def __init__(self, **chores):
        super().__init__()
        self.share, self.chores = range(1), chores

    async def look(self):
        found, self.chores = self.chores, {}
        return found


@asynccontextmanager
async def running(duty, errors=None):
    task = asyncio.create_task(Runner((errors if errors is not None else []).append).run(duty))
    yield
    task.cancel()
    await asyncio.gather(task, return_exceptions=True)


def steps(name, count, taken):
    async def chore(turn):
        for _ in range(count):
            taken.append(name)
            await asyncio.sleep(0)
            await turn.again()

    return chore


async def test_chores_take_turns(monkeypatch):
    monkeypatch.setattr(runner, "_LONG_STEP", 60)
    taken = []
    async with running(Listed(a=steps("a", 4, taken), b=steps("b", 2, taken))):
        await until(lambda: len(taken) == 6)
    assert "".join(taken) == "ababaa"


async def test_a_new_chore_waits_for_none_whose_steps_are_long(monkeypatch):
    monkeypatch.setattr(runner, "_LONG_STEP", 0)
    begun, taken = [], []

    async def endless(turn):
        await asyncio.sleep(0.001)
        begun.append(turn)
        await turn.again()
        await asyncio.Event().wait()

    duty = Listed(**dict.fromkeys("abcde", endless))
    async with running(duty):
        await until(lambda: len(begun) == 5)
        duty.chores = {"new": steps("new", 1, taken)}
        duty.wanted.set()
        await until(lambda: taken == ["new"])


async def test_a_chore_that_fails_is_complained_of_and_gives_up_its_turn():
    errors, taken = [], []

    async def failing(_):
        raise ValueError("no")

    async with running(Listed(a=failing, b=steps("b", 1, taken)), errors):
        await until(lambda: taken)
    assert [*map(str, errors)] == ["no"]
