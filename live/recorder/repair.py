"""What puts a Redis right that differs from the record only in what some log entries name."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial

from live.batching import in_parts
from live.ranking.addresses import Address, by_shard, ladder_name
from live.ranking.board import Board
from live.ranking.damage import BoardDamage, Damage, SeenId
from live.record import boards, documents
from live.record.sql.database import Transaction
from live.record.upkeep import contents
from live.store.keys import CONTROL, Keyspace, Shard
from live.store.loading import Contents

Step = Callable[[Contents], int]
"""Adds to a batch, and returns about how many rows that was."""

_AT_ONCE = 1000


def mending(db: Transaction, keyspace: Keyspace, damage: Damage) -> Iterator[Contents]:
    """Loading these any number of times leaves the same."""
    current, batch, rows = boards.by_ids(db, damage.boards), Contents(), 0
    for board, own in damage.boards.items():
        for step in _steps(db, keyspace, board, current.get(board), own):
            rows += step(batch)
            if rows >= _AT_ONCE:
                yield batch
                batch, rows = Contents(), 0
    named = boards.documents_named(db, damage.board_names)
    for name in damage.board_names:
        if name in named:
            batch.add_board(keyspace, name, named[name])
        else:
            batch.remove("HDEL", keyspace.home(name).prefix + "boards", [name])
    for kind, name in damage.documents:
        if document := documents.one(db, kind, name):
            batch.add_document(kind, name, document)
        else:
            batch.remove("HDEL", CONTROL.prefix + kind, [name])
    yield batch


def _steps(
    db: Transaction, keyspace: Keyspace, board_id: int, board: Board | None, damage: BoardDamage
) -> Iterator[Step]:
    if board is None:
        yield partial(_close, board_id, damage.shards)
        return
    mender = _BoardMender(db, board, keyspace.shards(board.name, board.generation))
    in_use = {shard.prefix for shard in mender.shards}
    if damage.copy_was_dropped or damage.layouts - {board.layout.columns}:
        yield partial(_close, board_id, {*in_use, *damage.shards})
        return
    wholesale = [prefix for prefix, loaded in damage.shards.items() if loaded or prefix not in in_use]
    yield partial(_close, board_id, wholesale)
    yield partial(mender.state, damage)
    for ladder, entries in damage.entries.items():
        yield from (partial(mender.entries, ladder, some) for some in in_parts([*entries], _AT_ONCE))
    for name, players in damage.facts.items():
        yield from (partial(mender.facts, name, some) for some in in_parts([*players], _AT_ONCE))
    yield from (partial(mender.ids, some) for some in in_parts([*damage.ids.items()], _AT_ONCE))


def _close(board: int, prefixes: Collection[str], batch: Contents) -> int:
    """Such shards are loaded whole later, or dropped if the board no longer has them."""
    for prefix in prefixes:
        batch.close_shard(prefix, board)
    return len(prefixes)


class _BoardMender:
    def __init__(self, db: Transaction, board: Board, shards: Sequence[Shard]) -> None:
        self.shards = shards
        self._db = db
        self._board = board
        stored = boards.periods(db, board.id)
        self._archived = {period.name for period in stored if board.has_archived(period.name)}

    def state(self, damage: BoardDamage, batch: Contents) -> int:
        for shard in self.shards:
            for name in "locks", *damage.hashes:
                batch.drop(shard.prefix + name)
            batch.remove("HDEL", shard.state, ["plain", "unkept"])
            if shard.prefix in damage.shards:
                batch.revise_shard(shard.prefix, self._board.revision)
                self._drop_archived(shard, batch)
        for name in damage.hashes:
            batch.add_facts(self.shards, name, contents.some_facts(self._db, self._board, name))
        return 3 * len(self.shards)

    def _drop_archived(self, shard: Shard, batch: Contents) -> None:
        for period in self._archived:
            for key in shard.ladders(period):
                batch.drop(key)
            for public in (False, True) if self._board.generation.exact_top else ():
                batch.drop_band(shard.prefix + ladder_name(period, False, public))

    def entries(self, ladder: str, wanted: Sequence[tuple[bytes, bytes]], batch: Contents) -> int:
        if Address.parse(ladder).period not in self._archived:
            found = contents.some_entries(self._db, self._board.id, ladder, wanted)
            batch.put_entries(self._board, self.shards, ladder, found)
        return len(wanted)

    def facts(self, name: str, players: Sequence[str], batch: Contents) -> int:
        for shard, own in by_shard(players, len(self.shards)).items():
            for key in name, f"~{name}":
                batch.remove("HDEL", self.shards[shard].prefix + key, [players[index] for index in own])
        if name in contents.HASHES:
            batch.add_facts(self.shards, name, contents.some_facts(self._db, self._board, name, players))
        return len(players)

    def ids(self, ids: Sequence[tuple[bytes, SeenId]], batch: Contents) -> int:
        for digest, (route, expires) in ids:
            if expires:
                batch.add_ids(self.shards, expires, [(route, digest)])
            else:
                batch.remove("ZREM", self.shards[route % len(self.shards)].prefix + "seen", [digest])
        return len(ids)
