"""From changed rungs to rows of `entries` and of the trail. This is the record's hot path."""

from collections import defaultdict
from itertools import repeat
from operator import itemgetter
from typing import Any

from live.ranking.addresses import Address, is_grouped, stored_id
from live.ranking.attempts import read_sent
from live.ranking.effects import Changed, Described, Origin
from live.ranking.rungs import OFFSET, WIDTH, layout_of
from live.record.rankings import trail
from live.record.sql.database import Bulk, Transaction
from live.record.sql.rows import Rows, delete_rows, in_order
from live.record.writing import name_rows

ENTRIES = Bulk("entries", "board, period, player, grp", "score, at, member")
_PERIODS = Bulk("periods", "board, period", "")
UNKEPT = Bulk("periods", "board, period", "unkept")

_from_bytes = int.from_bytes


class EntryRows:
    def __init__(self, db: Transaction, rows: Rows, trail_span: int) -> None:
        self._db = db
        self._rows = rows
        self._trail_span = trail_span
        self._entries: defaultdict[tuple[int, str], dict[str, tuple[Any, ...]]] = defaultdict(dict)
        """By board and period, then by a text that sorts as player and group do. A removal is only a key."""
        self._trails: defaultdict[tuple[bool, int], list[tuple[Any, ...]]] = defaultdict(list)
        """By whether they last, and by board."""

    def add(self, origin: Origin, changed: Changed, stamp: int, serial: int) -> None:
        """The changes are recorded at consecutive times from `stamp`. Attempts count on from `serial`."""
        layout, (period, _, public) = layout_of(origin.columns), Address.parse(changed.ladder)
        board, grouped, group = stored_id(origin.board, public), is_grouped(changed.ladder), ""
        sign, result, head, frozen_since = layout.sign, layout.result, layout.head, origin.frozen_since
        entries, units = self._entries[board, period], layout.score
        sent, unsent = changed.sent.decode(), "" if changed.attempts else None
        lasts = bool(sent and read_sent(sent).keeping)
        # The meta of a row that expires is in the next one, or in the entry.
        unsaid = slice(0, head) if layout.counts_first else slice(WIDTH, result)
        # Filling the public copy changes nobody's score.
        is_kept = origin.history and (frozen_since or not public)
        remember = self._trails[lasts, board].append if is_kept else None
        if b"" in changed.olds:
            self._rows.put(_PERIODS, (board, period))
        if not origin.history and any(changed.attempts):
            self._rows.put(UNKEPT, (board, period), 1)
        stamps, numbers = range(stamp, stamp + len(changed.players)), changed.attempts or repeat(0)
        for recorded_at, raw, old, new, number in zip(
            stamps, changed.players, changed.olds, changed.news, numbers
        ):
            key = player = raw.decode()
            if grouped:
                cut = (old or new).index(0)
                group, old, new = (old or new)[:cut].decode(), old[cut + 1 :], new[cut + 1 :]
                key = f"{player}\0{group}"
            if new:
                score, at = (_from_bytes(new[units]) - OFFSET) * sign, _from_bytes(new[result:head]) - OFFSET
                entries[key] = board, period, player, group, score, at, new
                if not old:
                    name_rows.add_id(self._rows, board, player)
            else:
                score = at = None  # type: ignore[assignment]
                entries[key] = board, period, player, group
            if remember and (new[:head] != old[:head] or (lasts and number)):
                before = old[:head] + old[head + len(raw) :]
                after = new[:head] + new[head + len(raw) :] if lasts else new[unsaid]
                ahead, how = (serial + number - recorded_at, sent) if number else (0, unsent)
                remember(
                    (
                        board,
                        player,
                        recorded_at,
                        period,
                        group,
                        score,
                        at,
                        after,
                        before,
                        frozen_since,
                        ahead,
                        how,
                    )
                )

    def describe(self, origin: Origin, told: Described, stamp: int, serial: int) -> None:
        if origin.history:
            result = layout_of(origin.columns).build((told.score, *told.subscores), told.at, told.meta)
            key, ahead = (origin.board, told.player, stamp), serial + told.attempt - stamp
            row = *key, "", "", None, None, result, told.groups, origin.frozen_since, ahead, told.sent
            self._trails[bool(read_sent(told.sent).keeping), origin.board].append(row)

    def write(self) -> None:
        rows = [own[key] for _, own in sorted(self._entries.items()) for key in in_order(own)]
        delete_rows(self._db, ENTRIES, [row for row in rows if len(row) == 4])
        self._db.put(ENTRIES, [row for row in rows if len(row) > 4])
        changes: dict[bool, list[tuple[Any, ...]]] = {False: [], True: []}
        for (lasts, _), own in sorted(self._trails.items()):
            changes[lasts] += in_order(own, itemgetter(1))
        trail.add(self._db, changes[False], self._trail_span)
        self._db.put(trail.LASTING, changes[True])
        self._entries.clear()
        self._trails.clear()
