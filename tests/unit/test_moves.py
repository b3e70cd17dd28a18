"""An array's events, when its pieces reach the tables in several batches."""

from contextlib import closing
from itertools import count

import pytest

from live.events.tables.moves import Moves
from live.ranking.effects import Changed, Listed, Listing
from live.ranking.rungs import pack
from live.record.migrate import migrate
from live.record.sql.database import Record
from tests.unit.boards import board_with

BOARD = board_with(notify={"top": 3})


@pytest.fixture
def batch(tmp_path):
    """Takes marks and first scores, and gives who is told of as the leader or as overtaken."""
    times = count(1)

    def batch(*effects, must_be_told=False):
        moves = Moves(BOARD, must_be_told)
        for effect in effects:
            if isinstance(effect, Listing | Listed):
                moves.take_mark(effect)
                continue
            (player, score), at = effect, next(times)
            rung = pack([-score, at]) + player.encode()
            sql = "INSERT INTO entries (board, period, player, grp, score, at, member) VALUES (?,?,?,?,?,?,?)"
            db.run(sql, BOARD.id, "all", player, "", score, at, rung)
            moves.take(Changed("all", [player.encode()], [b""], [rung]), at, times, 0)
        told = [notice.data for notice in moves.notices(db)]
        return [(data["player"], data["rank"]) if "by" in data else data["entry"]["player"] for data in told]

    with closing(Record(f"sqlite:///{tmp_path}/live.db")) as record:
        migrate(record)
        with record.transaction(write=True) as db:
            db.run("INSERT INTO notifying VALUES (?)", BOARD.id)
            yield batch


def test_a_score_before_an_unfinished_array_is_told_as_if_that_had_not_begun(batch):
    assert batch(("ann", 10), Listing(7), ("bob", 20), Listed(0)) == ["ann"]
    assert batch(Listing(7), ("cy", 5), Listed(1)) == ["bob", ("ann", 2)]


def test_an_array_is_told_once_it_has_ended_on_every_shard(batch):
    assert batch(Listing(7), ("ann", 10), Listed(2)) == []
    assert batch(Listing(7), ("bob", 20), Listed(2)) == ["bob"]


def test_an_array_that_has_lost_its_sender_is_told_as_far_as_it_came(batch):
    assert batch(Listing(7), ("ann", 10), ("bob", 20), Listed(0)) == []
    assert batch(must_be_told=True) == ["bob"]
