"""Whether all that a board has stored can be carried over to new rules."""

from live.errors import Invalid, Refusal, quoted
from live.ranking import updates
from live.ranking.board import Board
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
_ANEW = "make a new board, and import the results that you have"


async def check(revision: Revision, changed: Board) -> None:
    """`changed` is the board with the change waiting in it."""
    await revision.recorded(_check_rows, changed)
    old, new, record = revision.board.rules, changed.reworked.rules, revision.backend.record
    if not updates.is_refolded(old, new):
        return
    periods, after = await record.read(boards.open_periods, changed), ""
    while holders := await record.read(restating.next_holders, revision.board, periods, after):
        for player, _, ledger, *_ in holders:
            if ledger.gaps(periods):
                raise _refusal(
                    changed,
                    "attempts_missing",
                    f"some attempts of {quoted(player)} have expired or were not kept; {_ANEW}",
                )
            counted = (
                each
                for address in ledger.inputs
                if address.period in periods
                for each in ledger.counted(address)
            )
            if old.keep == "sum" and any(each.kind == "correction" for each in counted):
                amount = f"a correction adds an amount to the total of {quoted(player)}"
                raise _refusal(
                    changed,
                    "corrected_total",
                    f"{amount}, which would become a score; withdraw that attempt first",
                )
        after = holders[-1].player
    await revision.confirm()


async def check_again(paused: Revision, changed: Board) -> None:
    """What scores that came during `check` may have spoilt."""
    try:
        await paused.recorded(_check_rows, changed)
    except Refusal:
        await paused.resume()
        raise


def _check_rows(db: Transaction, changed: Board) -> None:
    old, new = changed.rules, changed.reworked.rules
    if updates.starts_anew(old, new) and any(
        changed.has_sealed(p.name) for p in boards.periods(db, changed.id)
    ):
        raise _refusal(
            changed,
            "final_periods",
            "its final periods were ranked in another way; make a new board from the same sources",
        )
    if updates.is_refolded(old, new):
        if periods := boards.with_unkept_scores(db, changed):
            raise _refusal(
                changed,
                "attempts_missing",
                f"the period {periods[0]} has had scores that were not kept; {_ANEW}",
            )
        if (
            boards.count_entries(db, changed.id, boards.open_periods(db, changed), MOST_REFOLDED + 1)
            > MOST_REFOLDED
        ):
            raise _refusal(
                changed, "too_many", f"its open periods have more than {MOST_REFOLDED:,} entries; {_ANEW}"
            )
    largest = MAX_UNITS // 10 ** (new.decimals - old.decimals)
    if largest < MAX_UNITS and not new.from_ and (player := boards.with_score_past(db, changed.id, largest)):
        raise _too_large(changed, f"the score of {quoted(player)}", "correct or remove it first")
    intake = Intake(changed.reworked)
    for waiting in held.every(db, changed.id):
        try:
            waiting.as_score(intake)
        except Invalid:
            raise _too_large(
                changed, f"a held score of {quoted(waiting.player)}", "reject it first"
            ) from None


def _too_large(changed: Board, what: str, instead: str) -> Refusal:
    new = changed.reworked.rules
    largest = from_units(MAX_UNITS, new.decimals)
    return updates.cannot_change(new, "decimals", "too_large", f"{what} lies past ±{largest}; {instead}")


def _refusal(changed: Board, reason: str, why: str) -> Refusal:
    old, new = changed.rules, changed.reworked.rules
    field = "keep" if old.keep != new.keep else "order" if old.order != new.order else "from"
    return updates.cannot_change(new, field, reason, why)
