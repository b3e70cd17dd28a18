"""Seeded games under every combination of rules, held to a plain sorted list."""

import asyncio
import os
from datetime import timedelta

import pytest

from tests.api.agreement import Audience, check_every_read
from tests.api.caller import ranks, scores
from tests.api.games import GROUPS, PLAYERS, RULES, Game
from tests.support.model import Model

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


@pytest.mark.parametrize("seed", SEEDS[::2])
async def test_arrays_of_only_players_and_scores_count_as_if_sent_one_by_one(anywhere, seed):
    """They take a shorter path through the server, on which a player's submissions may merge."""
    game = Game(seed)
    rules = {field: game.fields[field] for field in ("keep", "order", "ties")}
    board, model, arrival = await anywhere.create(**rules), Model(**rules), game.midnight
    for _ in range(12):
        items = [
            {"player": game.pick(*PLAYERS), "score": game.number(0)} for _ in range(game.pick(1, 30, 200))
        ]
        assert await board.post("scores", items) == {"accepted": len(items), "rejected": []}
        for item in items:
            arrival += timedelta(microseconds=1)
            model.submit(item | {"at": arrival.isoformat()})
        entries = await board.entries()
        assert (ranks(entries), scores(entries)) == (ranks(model.entries()), scores(model.entries()))
        player = game.pick(*entries)["player"]
        await board.delete("players", player=player)
        model.remove(player)
