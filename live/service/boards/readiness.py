"""Whether all that a board has stored can be carried over to new rules."""

from collections.abc import Sequence

from live.errors import Invalid, Refusal, quoted
from live.ranking import updates
from live.ranking.board import Board
from live.ranking.rungs import WIDTH, columns_of
from live.ranking.scores import from_units
from live.ranking.submissions import Intake
from live.record import boards
from live.record.by_player import held
from live.record.sql.database import Transaction
from live.record.upkeep import restating
from live.service.current.revision import Revision
from live.wire import MAX_UNITS

MOST_REFOLDED = 250_000
"""Entries in the periods that are not final."""
_FROM_THE_REST = "to rank by the scores that are left, repeat this with partial=true (--partial)"


async def check(revision: Revision, changed: Board, partial: bool) -> None:
    """`changed` is the board with the change waiting in it. With `partial`, attempts may be missing."""
    await revision.recorded(_check_rows, changed, partial)
    old, new, record = revision.board.rules, changed.reworked.rules, revision.backend.record
    if not updates.is_refolded(old, new) or (partial and old.keep != "sum"):
        return
    periods, after = await record.read(boards.open_periods, changed), ""
    while holders := await record.read(restating.next_holders, revision.board, periods, after):
        for holder in holders:
            _check_attempts(changed, holder, periods, partial)
        after = holders[-1].player
    await revision.confirm()


async def check_again(paused: Revision, changed: Board, partial: bool) -> None:
    """What scores that came during `check` may have spoilt."""
    try:
        await paused.recorded(_check_rows, changed, partial)
    except Refusal:
        await paused.resume()
        raise


def _check_attempts(changed: Board, holder: restating.Holder, periods: Sequence[str], partial: bool) -> None:
    player, ledger = quoted(holder.player), holder.ledger
    if not partial and ledger.has_gaps(periods):
        why = f"some attempts of {player} have expired or were not kept"
        raise _refusal(changed, "attempts_missing", f"{why}; {_FROM_THE_REST}")
    counted = (
        each for address in ledger.inputs if address.period in periods for each in ledger.counted(address)
    )
    if changed.rules.keep == "sum" and any(each.kind == "correction" for each in counted):
        why = f"a correction adds an amount to the total of {player}, which would become a score"
        raise _refusal(changed, "corrected_total", f"{why}; withdraw that attempt first")


def _check_rows(db: Transaction, changed: Board, partial: bool) -> None:
    old, new = changed.rules, changed.reworked.rules
    if updates.starts_anew(old, new) and any(
        changed.has_sealed(p.name) for p in boards.periods(db, changed.id)
    ):
        why = "its final periods were ranked in another way; make a new board from the same sources"
        raise _refusal(changed, "final_periods", why)
    if updates.is_refolded(old, new):
        periods = boards.open_periods(db, changed)
        if boards.count_entries(db, changed.id, periods, MOST_REFOLDED + 1) > MOST_REFOLDED:
            why = f"its open periods have more than {MOST_REFOLDED:,} entries"
            raise _refusal(
                changed, "too_many", f"{why}; export the results, and import them into a new board"
            )
        if not partial and (lacking := boards.with_unkept_scores(db, changed)):
            why = f"the period {lacking[0]} has had scores that were not kept"
            raise _refusal(changed, "attempts_missing", f"{why}; {_FROM_THE_REST}")
    if not new.from_:  # A derived total can say that it has left the exact range.
        _check_range(db, changed)


def _check_range(db: Transaction, changed: Board) -> None:
    new = changed.reworked.rules
    for column, ((_, before), (_, after)) in enumerate(zip(columns_of(changed.rules), columns_of(new))):
        most = MAX_UNITS // 10 ** (after - before)
        if after > before and (player := boards.with_column_past(db, changed.id, column * WIDTH, most)):
            field, what = ("subscores", "a subscore") if column else ("decimals", "the score")
            why = f"{what} of {quoted(player)} lies past ±{from_units(MAX_UNITS, after)}"
            raise updates.cannot_change(new, field, "too_large", f"{why}; correct or remove it first")
    intake = Intake(changed.reworked)
    for waiting in held.every(db, changed.id):
        try:
            waiting.as_score(intake)
        except Invalid as error:
            why = f"a held score of {quoted(waiting.player)} would not fit ({error.message}); reject it first"
            raise updates.cannot_change(new, "decimals", "too_large", why) from None


def _refusal(changed: Board, reason: str, why: str) -> Refusal:
    new = changed.reworked.rules
    return updates.cannot_change(new, updates.scoring_field(changed.rules, new) or "from", reason, why)
