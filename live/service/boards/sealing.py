"""Making final the periods that are past their grace and wait for nothing."""

from msgspec.structs import replace

from live.ranking.times import DAY
from live.record.by_player import held
from live.service.current.revision import Revision
from live.wire import Limits, Window

_HELD_DELAY = DAY


async def seal(revision: Revision) -> Revision:
    board, now = revision.board, revision.backend.clock.now()
    if (
        board.frozen_since
        or board.paused_until
        or board.reworking
        or board.has_reopened
        or now < board.next_end(board.sealed) + board.grace
    ):
        return revision
    sealed = await _sealable(revision)
    if sealed == board.sealed:
        return revision
    if board.rules.limits != Limits() and not board.rules.from_:
        revision = await revision.pause()  # A score that will be held may be on its way.
        sealed = await _sealable(revision)
    return await revision.revise(replace(revision.board, sealed=sealed, paused_until=0))


async def _sealable(revision: Revision) -> dict[Window, int]:
    board = revision.board
    until = revision.backend.clock.now() - board.grace
    sealed = board.advanced(board.sealed, until)
    for period in map(board.calendar.named, await revision.recorded(held.undecided, board.id)):
        if not board.is_final(period) and until < period.end + _HELD_DELAY:
            sealed[period.window] = max(board.sealed[period.window], min(sealed[period.window], period.start))
    return await revision.backend.features.sealable(revision, sealed)
