"""What some log entries name: all that can differ between a Redis that has them and one that lacks them."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from live.ranking import effects, facts
from live.ranking.addresses import is_grouped, route
from live.ranking.board import decode_board
from live.ranking.effects import Effect
from live.ranking.encoding import read_entry

_HASH_OF = {fact.effect: fact.hash for fact in facts.COLUMNS}


class Put(NamedTuple):
    """A player's rung in one ranking of a ladder. An empty one is no entry."""

    prefix: bytes
    player: bytes
    rung: bytes


class SeenId(NamedTuple):
    route: int
    expires: int
    """0 if the record never took it."""


@dataclass
class BoardDamage:
    entries: defaultdict[str, set[tuple[bytes, bytes]]] = field(default_factory=lambda: defaultdict(set))
    """By ladder, the prefixes of groups and the players in them."""
    facts: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    """By hash, the players."""
    hashes: set[str] = field(default_factory=set)
    """Those that do not go by player. They are small, and are loaded whole."""
    ids: dict[bytes, SeenId] = field(default_factory=dict)
    shards: dict[str, bool] = field(default_factory=dict)
    """The prefixes of those that were touched, and whether each was loaded."""
    layouts: set[object] = field(default_factory=set)
    """The columns that its rungs were written with."""
    copy_was_dropped: bool = False


class Damage:
    def __init__(self) -> None:
        self.boards: defaultdict[int, BoardDamage] = defaultdict(BoardDamage)
        self.board_names: set[str] = set()
        """Those whose documents have changed."""
        self.documents: set[tuple[str, str]] = set()
        """The kind and the name of each other one."""

    def add(self, entries: Iterable[bytes], recorded: bool) -> None:
        """Give those that the record holds last."""
        for entry in entries:
            for _, origin, happened in read_entry(entry):
                for effect in happened:
                    if origin.board:
                        own = self.boards[origin.board]
                        own.layouts.add(origin.columns)
                        _add_to_board(own, effect, recorded)
                    else:
                        self._add(effect)

    def _add(self, effect: Effect) -> None:
        match effect:
            case effects.Touched(board, shard, loaded):
                shards = self.boards[board].shards
                shards[shard] = loaded or shards.get(shard, False)
            case effects.BoardChanged():
                self.board_names.add(decode_board(effect.document).name)
            case effects.BoardDeleted():
                self.board_names.add(effect.name)
            case effects.DocumentChanged():
                self.documents.add((effect.kind, effect.id))
            case _:
                raise TypeError(f"{effect} belongs to no board")


def _add_to_board(own: BoardDamage, effect: Effect, recorded: bool) -> None:
    match effect:
        case effects.Changed(ladder, players, olds, news):
            prefixes = [b""] * len(players)
            if is_grouped(ladder):
                prefixes = [(old or new).partition(b"\0")[0] + b"\0" for old, new in zip(olds, news)]
            own.entries[ladder].update(zip(prefixes, players))
        case effects.Named():
            own.facts["names"].update(map(bytes.decode, effect.players))
        case effects.OfFact():
            own.facts[_HASH_OF[type(effect)]].update(value.player for value in effect.values())
        case effects.Seen(expires, players, digests):
            for player, digest in zip(players, digests):
                own.ids[digest] = SeenId(route(player), expires if recorded else 0)
        case effects.Attempted():
            own.facts["attempts"].add(effect.player)
        case effects.Seated():
            own.facts["seats"].update(effect.players)
        case effects.Begun() | effects.Finished():
            own.facts["jobs"].add(effect.player)
        case effects.Counted():
            own.hashes.add("seated")
        case effects.Held() | effects.Decided():
            own.hashes.add("held")
        case effects.Erased():
            own.hashes.add("held")
            for fact in facts.FACTS:
                if fact.hash:
                    own.facts[fact.hash].add(effect.player)
        case effects.CopyDropped():
            own.copy_was_dropped = True
        case (
            effects.Amended()
            | effects.Revised()
            | effects.Described()
            | effects.Unkept()
            | effects.Noted()
            | effects.Overtaken()
            | effects.Announced()
            | effects.Revealed()
            | effects.Listing()
            | effects.Listed()
        ):
            pass  # Redis holds nothing of these.
        case _:
            raise TypeError(f"no repair knows what {effect} changes")
