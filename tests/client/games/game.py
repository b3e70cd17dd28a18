"""The game of the Python client. Its one argument is the folder in which it saves."""

import asyncio
import sys
from contextlib import aclosing
from pathlib import Path

from live.client import Client, LiveError, format_rank
from live.client.codec import decode, encode

FOLDER = Path(sys.argv[1])


def say(**what):
    sys.stdout.buffer.write(encode(what) + b"\n")
    sys.stdout.flush()


def ranks(page):
    return [[entry.rank, entry.player] for entry in page.entries]


def summary(outcome):
    warning = [outcome.warning.code, outcome.warning.message] if outcome.warning else []
    return [outcome.status, outcome.score, outcome.code, *warning]


async def token_in_file():
    return (FOLDER / "token").read_text()


def shown(view):
    entries = view.entries
    fields = {field: getattr(view, field) for field in ("first", "total", "period", "frozen", "stale")}
    return fields | {
        "ranks": ranks(view),
        "scores": [entry.score for entry in entries],
        "names": [entry.name for entry in entries],
        "zones": [entry.zone for entry in entries],
        "subscores": [entry.subscores or [] for entry in entries],
        "parts": [entry.parts or {} for entry in entries],
        "dropped": [entry.dropped or [] for entry in entries],
        "shown": [format_rank(entry, view.percentile) for entry in entries],
        "ranges": [entry.rank_range or [] for entry in entries],
    }


async def follow(views, handle):
    try:
        async with aclosing(views):
            async for view in views:
                say(view=shown(view), handle=handle)
    except LiveError as error:
        say(error=error.code, handle=handle)


class Game:
    def __init__(self):
        self.watching = {}

    async def connect(self, url, guest=False, token=None, token_file=False, retry_for=30):
        guest_file = FOLDER / "guest" if guest else None
        token = token_in_file if token_file else token
        self.client = Client(url, token, guest_file=guest_file, retry_for=retry_for)

    async def player(self):
        return await self.client.player()

    async def recovery_code(self):
        return self.client.recovery_code()

    async def recover(self, code):
        return await self.client.recover(code)

    async def erase(self):
        await self.client.erase_guest()

    async def standings(self):
        return {board: own.rank for board, own in (await self.client.standings()).items()}

    async def submit(self, board, score, name=None):
        return summary(await self.client.submit(board, score=score, name=name))

    async def race_a_tie(self, board, subscores):
        outcome = await self.client.submit(board, score=1, subscores=subscores)
        return [outcome.subscores, (await self.client.rank_of_score(board, 1, subscores)).rank]

    async def rank(self, board):
        return (standing := await self.client.rank(board)) and standing.rank

    async def read(self, board, friend):
        client = self.client
        return {
            "top": ranks(await client.top(board, 1, group="eu")),
            "around": ranks(await client.around(board, radius=0)),
            "friends": ranks(await client.friends(board, [friend])),
            "search": ranks(await client.search(board, "ad")),
            "prospect": (await client.rank_of_score(board, 7)).rank,
            "standing": (await client.standings(boards=[board]))[board].rank,
            "history": len((await client.history(board)).changes),
            "buckets": len((await client.histogram(board, 2)).buckets),
            "group": (await client.groups(board)).groups[0].group,
            "period": (await client.periods(board)).periods[0].period,
            "keep": (await client.board(board)).keep,
        }

    async def join(self, board, group):
        await self.client.set_members(board, {await self.client.player(): [group]})

    async def rename(self, name):
        await self.client.rename(name)

    async def race(self, board, score, ghost):
        kept = await self.client.upload_replay(
            board, await self.client.submit(board, score=score), bytes(ghost)
        )
        replay = await self.client.replay(board)
        return [kept, (await self.client.rank(board)).replay, replay and [*replay]]

    async def read_league(self, board):
        seat = await self.client.league(board)
        return seat and {
            "seat": [seat.tier, seat.cohort, seat.rank, seat.zone],
            "answered": (await self.client.submit(board, score=0)).league.zone,
            "cohort": ranks(await self.client.top(board, cohort_of=await self.client.player())),
        }

    async def read_total(self, board, family):
        entry, first = await self.client.rank(board), await self.client.parts(board, limit=1)
        (part,) = (await self.client.parts(board, after=first.next)).parts
        levels = await self.client.standings(boards=family)
        return {
            "parts": entry.parts,
            "dropped": entry.dropped,
            "second": [part.board, part.value, part.dropped],
            "levels": {name: own and own.rank for name, own in levels.items()},
        }

    async def penalise(self, board, player):
        await self.client.adjust(board, player, -1, "Late")

    async def read_leader(self, board):
        leader = (await self.client.top(board)).entries[0]
        part = (await self.client.parts(board, leader.player)).parts[0]
        return [leader.player, leader.ahead_by, leader.missed, part.reason]

    async def watch(self, board, handle=0, view="top", player=True, players=None, **options):
        views = self.client.watch(
            board, around=player if view == "around" else None, friends=players, **options
        )
        self.watching[handle] = asyncio.create_task(follow(views, handle))

    async def unwatch(self, handle):
        self.watching.pop(handle).cancel()

    async def open_queue(self):
        self.queue = self.client.open_queue(FOLDER / "queue", lambda left: say(settled=summary(left.outcome)))

    async def add(self, board, score, name=None, wait=False):
        outcome = self.queue.add(board, score, name=name)
        return summary(await outcome) if wait else None

    async def flush(self):
        await self.queue.flush()

    async def waiting(self):
        return len(self.queue)


async def main():
    game = Game()
    while line := await asyncio.to_thread(sys.stdin.buffer.readline):
        command = decode(line, dict)
        try:
            say(answer=await getattr(game, command.pop("do"))(**command))
        except LiveError as error:
            say(refusal=error.code)
    await game.client.close()


asyncio.run(main())
