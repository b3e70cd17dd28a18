import random
from collections import defaultdict

from live.errors import Unavailable
from live.ranking.commands import Submit
from live.store.keys import Keyspace
from live.store.terms import Terms
from live.store.write_queue import FLUSH_COST, SMALL_WRITE, Part, Write, WriteQueue
from tests.unit.boards import board_with


def shard_of_new_board():
    return terms_of(board_with())


def terms_of(board):
    return Terms(board, Keyspace(1).shards(board.name, board.generation)[0])


def add(queue, terms, size):
    part = Part(terms, [Submit("ada", 0, score) for score in range(size)])
    part.write = Write(1)
    queue.add(part, size <= SMALL_WRITE)
    return part


def flush(queue, only_small=False):
    return [taken.terms for taken in queue.take(only_small)]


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
    assert large.sent > 0


async def test_large_writes_can_be_left_waiting():
    queue, quiet = WriteQueue(), shard_of_new_board()
    large = add(queue, shard_of_new_board(), SMALL_WRITE + 1)
    add(queue, quiet, 1)
    assert flush(queue, only_small=True) == [quiet]
    assert [*queue.parts()] == [large]


async def test_the_rest_of_a_write_that_has_failed_is_not_sent():
    queue, terms = WriteQueue(), shard_of_new_board()
    failed, following = add(queue, terms, 2 * FLUSH_COST), add(queue, terms, 1)
    flush(queue)
    failed.write.count_down(Unavailable("Redis is gone"))
    assert [taken.sources for taken in queue.take(False)] == [[(following, 0)]]
    assert not queue


async def test_each_shards_commands_leave_once_in_order_and_under_their_own_terms():
    rng, queue = random.Random(1), WriteQueue()
    boards = [board_with() for _ in range(5)]
    two_revisions = [terms_of(board) for board in boards * 2]
    added, sent = defaultdict(list), defaultdict(list)

    def take(only_small):
        slices = queue.take(only_small)
        assert sum(len(taken.commands) for taken in slices) <= FLUSH_COST * 5 // 4
        assert len({taken.terms.shard.prefix for taken in slices}) == len(slices)
        for taken in slices:
            assert all(part.terms is taken.terms for part in taken.parts)
            assert taken.commands == [part.commands[index] for part, index in taken.sources]
            sent[taken.terms.shard.prefix] += taken.sources

    for _ in range(200):
        terms, size = rng.choice(two_revisions), rng.choice([1, 1, SMALL_WRITE, FLUSH_COST, 700])
        part = add(queue, terms, size)
        added[terms.shard.prefix] += [(part, index) for index in range(size)]
        if rng.random() < 0.8:
            take(only_small=rng.random() < 0.2)
    while queue:
        take(only_small=False)
    assert sent == added


async def test_a_write_is_answered_only_when_every_part_is():
    write = Write(2)
    write.count_down()
    assert not write.future.done()
    write.count_down()
    assert write.future.result() is None
