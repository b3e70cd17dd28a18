"""Seeded games under every combination of rules, held to a plain sorted list."""

import asyncio
import os

import pytest

from tests.api.agreement import Audience, check_every_read
from tests.api.games import GROUPS, RULES, Game

# GAMES=500 plays more of them.
SEEDS = range(int(os.environ.get("GAMES", len(RULES))))


@pytest.mark.parametrize("seed", SEEDS)
async def test_any_mix_of_submissions_reads_as_a_sorted_list(anywhere, seed):
    game = Game(seed)
    board = await anywhere.create(**game.fields)
    await game.play(board, moves=12)
    await check_every_read(board, game)
    await check_every_read(board, game, game.pick(*game.days), game.pick(None, *GROUPS))


@pytest.mark.parametrize("seed", SEEDS)
async def test_a_snapshot_and_its_diffs_equal_a_fresh_read(anywhere, seed):
    game = Game(seed + 100 * len(RULES))
    board = await anywhere.create(**game.fields)
    audience = Audience(board, game)
    async with anywhere.socket() as text, anywhere.socket(msgpack=True) as binary:
        await audience.join(text, 20)
        await asyncio.gather(game.play(board, moves=4), audience.join(binary, 20))
        await audience.check()
        for _ in range(5):
            await game.play(board, moves=1)
            await audience.check()
        assert any(message["type"] == "diff" for message in text.messages)
