"""A simulated game on the public boards `demo` and `demo-cup`, so that a first look has something to watch.

Every player has a rating that wanders about their own level and is pulled back towards it, and the
board keeps the latest. No lead can grow out of reach, so the top is as lively after a week as after
a minute. Meanwhile the best few play the rounds of a cup, one after another and over and over.
"""

import asyncio
import itertools
import logging
import random
from collections.abc import Iterator
from dataclasses import dataclass

from live.client import Client, LiveError, Submission
from live.client.errors import ignoring

log = logging.getLogger(__name__)

BOARD = "demo"
TITLE = "Demo Arena"
PLAYERS = 300
TICK = 0.4
"""Seconds between matches."""
CUP = "demo-cup"
ROUNDS = {f"demo-round-{n}": title for n, title in enumerate(("Desert", "Harbor", "Glacier", "Jungle"), 1)}
POINTS = (25, 18, 15, 12, 10, 8, 6, 4, 2, 1)
FINALISTS = 12
_TITLES = {BOARD: TITLE, CUP: "Demo Cup", **ROUNDS}
REGIONS = ("Americas", "Asia", "Europe", "Oceania")
_FIRST = (
    "Neon Shadow Turbo Frost Pixel Nova Rogue Cosmic Iron Lucky Silent Hyper Solar Mega Ghost Zen Wild Jade"
)
_SECOND = (
    "Fox Viper Panda Falcon Wizard Otter Ninja Comet Raven Moth Golem Lynx Noodle Knight Yeti Kraken Wasp"
)
_STYLES = ("{}{}", "{}{}", "{}{}", "{}_{}", "{}{}{}", "x{}{}x", "The{}{}")


@dataclass
class _Player:
    id: str
    name: str
    region: str
    level: float
    rating: float

    def result(self) -> Submission:
        return Submission(self.id, round(self.rating), name=self.name, groups=[self.region])


class Game:
    def __init__(self, chance: random.Random) -> None:
        self._chance = chance
        cast = random.Random(0)  # The same players after a restart.
        pairs = [(first, second) for first in _FIRST.split() for second in _SECOND.split()]
        self._players = []
        for index, pair in enumerate(cast.sample(pairs, PLAYERS)):
            name = cast.choice(_STYLES).format(*pair, cast.randrange(7, 100))
            level = 9000 - 25 * index
            rating = chance.gauss(level, 150)
            self._players.append(_Player(f"p{index + 1}", name, cast.choice(REGIONS), level, rating))

    def everyone(self) -> list[Submission]:
        return [player.result() for player in self._players]

    def cup_results(self) -> Iterator[tuple[str, Submission]]:
        """Each finalist's result in the first round, then in the second, and so on without end."""
        finalists = sorted(self._players, key=lambda player: -player.level)[:FINALISTS]
        for board in itertools.cycle(ROUNDS):
            for player in self._chance.sample(finalists, FINALISTS):
                score = round(self._chance.gauss(player.level, 150))
                yield board, Submission(player.id, score, name=player.name)

    def round(self) -> list[Submission]:
        """A few players finish a match. The leaders, whom spectators are looking at, play most often."""
        self._players.sort(key=lambda player: -player.rating)
        playing = [self._chance.choice(self._players[:reach]) for reach in (6, 25, 100, PLAYERS, PLAYERS)]
        for player in playing:
            player.rating += self._chance.gauss(0.1 * (player.level - player.rating), 70)
        return [player.result() for player in playing]


async def play(url: str, key: str) -> None:
    """Play until cancelled."""
    game = Game(random.Random())
    async with Client(url, key, retry_for=5) as client:
        while True:
            try:
                for board in _TITLES:
                    if await _is_taken(client, board):
                        log.warning("the demo will not play: the board %s exists and is not its own", board)
                        return
                await _play_on(client, game)
            except LiveError as error:
                log.warning("the demo is paused", extra={"reason": error.message})
                await asyncio.sleep(5)


async def _is_taken(client: Client, board: str) -> bool:
    with ignoring("unknown_board"):
        return (await client.board(board)).title != _TITLES[board]
    return False


async def _play_on(client: Client, game: Game) -> None:
    # Ids are needed only while a request is being retried, and remembering them costs memory.
    rules = {"public": True, "keep": "latest", "dedupe_for": "PT1M"}
    await client.put_board(BOARD, title=TITLE, windows=["all", "daily"], **rules)
    await client.submit_many(BOARD, game.everyone())
    cup_results = game.cup_results()
    for board, title in ROUNDS.items():
        await client.put_board(board, title=title, **rules)
        await client.submit_many(board, [result for _, result in itertools.islice(cup_results, FINALISTS)])
    made_from = {"boards": [*ROUNDS], "points": POINTS, "best": len(ROUNDS) - 1}
    await client.put_board(CUP, title=_TITLES[CUP], public=True, from_=made_from)
    for board, result in cup_results:
        await client.submit_many(board, [result])
        for _ in range(3):
            await asyncio.sleep(TICK)
            await client.submit_many(BOARD, game.round())
