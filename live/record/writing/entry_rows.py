"""From changed rungs to rows of `entries` and of the trail. This is the record's hot path."""

from collections import defaultdict
from operator import itemgetter
from typing import Any

from live.ranking.addresses import Address, is_grouped, stored_id
from live.ranking.effects import Changed, Origin
from live.ranking.names import spelling
from live.ranking.rungs import OFFSET, layout_of
from live.record.rankings import trail
from live.record.sql.database import Bulk, Transaction
from live.record.sql.rows import Rows, delete_rows, in_order

ENTRIES = Bulk("entries", "board, period, player, grp", "score, at, member")
_PERIODS = Bulk("periods", "board, period", "")
_ID_SPELLINGS = Bulk("players", "board, player", "id_key")

_from_bytes = int.from_bytes


class EntryRows:
    def __init__(self, db: Transaction, rows: Rows, trail_span: int) -> None:
        self._db = db
        self._rows = rows
        self._trail_span = trail_span
        self._entries: defaultdict[tuple[int, str], dict[str, tuple[Any, ...]]] = defaultdict(dict)
        """By board and period, then by a text that sorts as player and group do. A removal is only a key."""
        self._trails: defaultdict[int, list[tuple[Any, ...]]] = defaultdict(list)

    def add(self, origin: Origin, changed: Changed, stamp: int) -> None:
        """The changes are recorded at consecutive times from `stamp`."""
        layout, (period, _, public) = layout_of(origin.columns), Address.parse(changed.ladder)
        board, grouped, group = stored_id(origin.board, public), is_grouped(changed.ladder), ""
        sign, result, head, frozen_since = layout.sign, layout.result, layout.head, origin.frozen_since
        entries, units = self._entries[board, period], layout.score
        # Filling the public copy changes nobody's score.
        remember = self._trails[board].append if origin.history and (frozen_since or not public) else None
        if b"" in changed.olds:
            self._rows.put(_PERIODS, (board, period))
        stamps = range(stamp, stamp + len(changed.players))
        for recorded_at, raw, old, new in zip(stamps, changed.players, changed.olds, changed.news):
            key = player = raw.decode()
            if grouped:
                cut = (old or new).index(0)
                group, old, new = (old or new)[:cut].decode(), old[cut + 1 :], new[cut + 1 :]
                key = f"{player}\0{group}"
            if new:
                score, at = (_from_bytes(new[units]) - OFFSET) * sign, _from_bytes(new[result:head]) - OFFSET
                entries[key] = board, period, player, group, score, at, new
                if not old and (spelled := spelling(player)) != player:
                    self._rows.put(_ID_SPELLINGS, (board, player), spelled)
            else:
                score = at = None  # type: ignore[assignment]
                entries[key] = board, period, player, group
            if remember and (reached := new[:head]) != old[:head]:
                before = old[:head] + old[head + len(raw) :]
                remember(
                    (board, player, recorded_at, period, group, score, at, reached, before, frozen_since)
                )

    def write(self) -> None:
        rows = [own[key] for _, own in sorted(self._entries.items()) for key in in_order(own)]
        delete_rows(self._db, ENTRIES, [row for row in rows if len(row) == 4])
        self._db.put(ENTRIES, [row for row in rows if len(row) > 4])
        changes = [row for _, own in sorted(self._trails.items()) for row in in_order(own, itemgetter(1))]
        trail.add(self._db, changes, self._trail_span)
        self._entries.clear()
        self._trails.clear()
