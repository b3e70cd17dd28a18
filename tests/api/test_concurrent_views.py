"""Views that are opened and kept while several clients write at once."""

import asyncio

import pytest

from tests.api.agreement import Audience
from tests.api.games import RULES, Game


@pytest.mark.parametrize("seed", range(len(RULES)))
async def test_a_snapshot_and_its_diffs_equal_a_fresh_read(anywhere, seed):
    game = Game(seed)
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
