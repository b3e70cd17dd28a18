import asyncio
import random
from collections import defaultdict

from live.errors import Unavailable
from live.ranking.player_commands import Rename
from live.store.keys import Keyspace
from live.store.shard_rules import ShardRules
from live.store.write_queue import FLUSH_COST, SMALL_WRITE, Piece, ShardWrite, Write, WriteQueue
from tests.unit.boards import board_with


def shard_of_new_board():
    return rules_of(board_with())


def rules_of(board):
    return ShardRules(board, Keyspace(1).shards(board.name, board.generation)[0])


def add(queue, shard_rules, size):
    write = Write(asyncio.Future(), 1)
    own = ShardWrite(shard_rules, [Rename("ada", str(number)) for number in range(size)])
    queue.add(write, own, size <= SMALL_WRITE)
    return Piece(write, own, 0, size)


def flush(queue, only_small=False):
    return [*queue.take(only_small).commands]


async def test_a_small_write_goes_before_floods_which_take_turns():
    queue, (one, other, quiet) = WriteQueue(), (shard_of_new_board() for _ in range(3))
    add(queue, one, 5 * FLUSH_COST)
    add(queue, other, 5 * FLUSH_COST)
    assert flush(queue) == [one]
    add(queue, quiet, 1)
    assert [flush(queue) for _ in range(3)] == [[quiet, other], [one], [other]]


async def test_small_writes_do_not_shut_a_large_one_out():
    queue = WriteQueue()
    large = add(queue, shard_of_new_board(), 5 * FLUSH_COST)
    for _ in range(20):
        add(queue, shard_of_new_board(), SMALL_WRITE)
    flush(queue)
    assert queue.has_small_writes
    assert large.shard_write.sent > 0


async def test_large_writes_can_be_left_waiting():
    queue, quiet = WriteQueue(), shard_of_new_board()
    large = add(queue, shard_of_new_board(), SMALL_WRITE + 1)
    add(queue, quiet, 1)
    assert flush(queue, only_small=True) == [quiet]
    assert [*queue.writes()] == [large.write]


async def test_the_rest_of_a_write_that_has_failed_is_not_sent():
    queue, shard_rules = WriteQueue(), shard_of_new_board()
    failed, following = add(queue, shard_rules, 2 * FLUSH_COST), add(queue, shard_rules, 1)
    flush(queue)
    failed.write.count_down(Unavailable("Redis is gone"))
    assert queue.take(False).pieces == [following]
    assert not queue


async def test_each_shards_commands_leave_once_in_order_and_under_their_own_rules():
    rng, queue = random.Random(1), WriteQueue()
    boards = [board_with() for _ in range(5)]
    two_revisions = [rules_of(board) for board in boards * 2]
    added, sent = defaultdict(list), defaultdict(list)

    def take(only_small):
        taken, commands = queue.take(only_small), defaultdict(list)
        assert sum(piece.size for piece in taken.pieces) <= FLUSH_COST * 5 // 4
        assert len({rules.shard.prefix for rules in taken.commands}) == len(taken.commands)
        for piece in taken.pieces:
            own = piece.shard_write.commands[piece.first :][: piece.size]
            commands[piece.shard_write.shard_rules] += own
            sent[piece.shard_write.shard_rules.shard.prefix] += map(id, own)
        assert taken.commands == commands

    kept = []
    for _ in range(200):
        shard_rules, size = rng.choice(two_revisions), rng.choice([1, 1, SMALL_WRITE, FLUSH_COST, 700])
        kept.append(add(queue, shard_rules, size))
        added[shard_rules.shard.prefix] += map(id, kept[-1].shard_write.commands)
        if rng.random() < 0.8:
            take(only_small=rng.random() < 0.2)
    while queue:
        take(only_small=False)
    assert sent == added


async def test_a_write_is_answered_only_when_every_part_is():
    write = Write(asyncio.Future(), 2)
    write.count_down()
    assert not write.future.done()
    write.count_down()
    assert write.future.result() is None
