"""Making a board, and changing its rules."""

from msgspec import json
from msgspec.structs import replace

from live.errors import Refusal, quoted
from live.ranking import league_rules, leagues, sources
from live.ranking.board import REWORKED, Board, Generation, Rework
from live.ranking.pasts import PastLeague, Scoring
from live.ranking.periods import Era, Period
from live.ranking.rungs import columns_of
from live.ranking.times import NEVER, micros
from live.wire import Rules, Window


def created(name: str, rules: Rules, now: int) -> Board:
    generation = Generation.new(rules)
    board = Board(name=name, id=generation.id, revision=0, created=now, rules=rules, generation=generation)
    return with_rules(board, rules, now, empty=True)


def bears_on_scores(board: Board, new: Rules) -> bool:
    """Whether stored scores matter to the change. An empty board starts afresh with such a one."""
    old = board.rules
    scoring = [(Scoring.of(rules), columns_of(rules), rules.league) for rules in (old, new)]
    moves_periods = old.timezone != new.timezone and old.windows != ("all",)
    is_rearranged = moves_periods or sources.is_rearranged(old, new)
    return scoring[0] != scoring[1] or is_rearranged or bool(_unfit_field(board, new))


def _unfit_field(board: Board, new: Rules) -> tuple[str, str] | None:
    """A field that cannot change so under stored scores, and what to do instead."""
    old, anew = board.rules, "export the results, and import them into a new board"
    if new.decimals < old.decimals:
        return "decimals", f"it can only be raised; to round them, {anew}"
    if len(old.subscores) != len(new.subscores) or any(
        after.decimals < before.decimals for before, after in zip(old.subscores, new.subscores)
    ):
        return "subscores", f"none can be added, be dropped or lose decimals; for that, {anew}"
    if bool(old.from_) != bool(new.from_):
        return "from", "it cannot begin or cease to be made from others; make a new board"
    if set(old.windows) - set(new.windows):
        return "windows", "a window can only be added; keep it last, where only reads that name it show it"
    if board.has_league and leagues.window_in(old) != leagues.window_in(new):
        return (
            "windows",
            f"its league is played in the first that ends, so keep {leagues.window_in(old)} there",
        )
    return None


def check_under_scores(board: Board, new: Rules, now: int) -> None:
    """Raises unless a board that holds scores can change so, as far as its document tells."""
    if unfit := _unfit_field(board, new):
        state = "is frozen" if board.frozen_since else "holds scores"
        raise cannot_change(new, unfit[0], "holds_scores", f"while the board {state}, {unfit[1]}")
    if window := leagues.window(board):
        league_rules.check_succession(
            board.during_period(board.calendar.latest(window, now)).rules.league, new.league
        )
    changed = with_rules(board, new, now, empty=False)
    field = scoring_field(board.rules, new)
    if field and all(mark >= changed.closes for mark in changed.sealed.values()):
        raise cannot_change(
            new, field, "closed", "the board has closed; move closes_at later to open it again"
        )
    if board.frozen_since and starts_anew(board.rules, new):
        raise cannot_change(new, field or "from", "frozen", "the board is frozen; thaw it first")


def scoring_field(old: Rules, new: Rules) -> str | None:
    """A field in which the two rank the same scores differently."""
    if old.keep != new.keep:
        return "keep"
    if Scoring.of(old).orders != Scoring.of(new).orders:
        return "order" if old.order != new.order else "subscores"
    return "ties" if old.ties != new.ties else None


def cannot_change(new: Rules, field: str, reason: str, why: str) -> Refusal:
    """`why` ends with what to do instead."""
    value = json.decode(json.encode(new))[field]
    return Refusal("conflict", f"{field} is {quoted(value)}: {why}", field, reason)


def is_refolded(old: Rules, new: Rules) -> bool:
    """Whether the same attempts lead to other results. A sum or the latest is the same in either order."""
    is_reversed = Scoring.of(old).orders != Scoring.of(new).orders
    return not new.from_ and (old.keep != new.keep or (is_reversed and new.keep == "best"))


def starts_anew(old: Rules, new: Rules) -> bool:
    """Whether a derived board's entries have to go, and to be worked out from its sources again."""
    return bool(new.from_) and (old.order != new.order or sources.is_rearranged(old, new))


def with_rules(board: Board, rules: Rules, now: int, empty: bool) -> Board:
    """The board under new rules. An `empty` board starts its periods afresh."""
    if rules.shards != board.rules.shards and board.has_league and (rules.league or not empty):
        why = f"a board with a league keeps its {board.rules.shards}, as a cohort lies on one"
        raise cannot_change(
            rules, "shards", "holds_scores", f"{why}; make a new board, and set its players' tiers"
        )
    kept = () if empty else board.rules.windows
    eras = _continued_eras(board, rules, now) if "season" in kept else _first_eras(rules, now)
    new = replace(board, rules=rules, eras=eras, paused_until=0)
    if rules.timezone != board.rules.timezone and set(kept) - {"all", "season"}:
        new = replace(new, past_zones=(*board.past_zones, board.calendar.left_for(rules.timezone, now)))
    if empty:
        new = replace(new, past_scorings=(), past_leagues=(), past_zones=(), closes_after=0)
    elif rules.closes_at != board.rules.closes_at:
        begun = (board.calendar.latest(window, now).start for window in kept)
        new = replace(new, closes_after=max((start for start in begun if 0 < start <= now), default=0) + 1)
    fresh = new.advanced(dict.fromkeys(rules.windows, 0), now - new.grace)
    new = replace(
        new,
        sealed=fresh | {window: board.sealed[window] for window in kept},
        archived=fresh | {window: board.archived[window] for window in kept},
    )
    return new if empty else _keeping_the_past(board, _closing_moved(board.closes, new), now)


def _first_eras(rules: Rules, now: int) -> tuple[Era, ...]:
    start = micros(rules.season.start) if rules.season.start else -NEVER
    return (Era(1, start, start if rules.season.start else now, rules.season),)


def _continued_eras(board: Board, rules: Rules, now: int) -> tuple[Era, ...]:
    """The running season ends by the new rules, and past ones stay as they were."""
    old = board.rules
    if (rules.season, rules.timezone) == (old.season, old.timezone):
        return board.eras
    current = board.calendar.latest("season", now)
    number, since = int(current.name[1:]), max(now, current.start)
    if rules.season == old.season and current.end < NEVER:
        # The boundary that began the season may still lie ahead in the new timezone, and must not end it.
        since = max(since, (current.start + current.end) // 2)
    past = (replace(era, timezone=era.timezone or old.timezone) for era in board.eras if era.number < number)
    return (*past, Era(number, current.start, since, rules.season))


def _closing_moved(was: int, board: Board) -> Board:
    """The periods that had been cut short are final again only after their new ends."""
    if was == board.closes:
        return board
    sealed, archived = dict(board.sealed), dict(board.archived)
    for window in board.rules.windows:
        last = board.calendar.at(window, was)
        if sealed[window] == was:
            sealed[window] = max(last.start, 0)
        if archived[window] == was:  # It is read from the record until it is back in Redis.
            archived[window] = last.end if last.start < was < board.closes else last.start
    if board.frozen_since and any(archived[window] > sealed[window] for window in sealed):
        why = (
            "the freeze has no copy of the archived periods; thaw the board, which hides nothing, and open it"
        )
        raise cannot_change(board.rules, "closes_at", "frozen", why)
    return _with_sealed(board, sealed, archived)


def _with_sealed(board: Board, sealed: dict[Window, int], archived: dict[Window, int]) -> Board:
    """Periods that have opened again come back to Redis, and take the board's present rules."""
    reloading = board.reloading or any(archived[window] > sealed[window] for window in sealed)
    copy = "dropping" if reloading and board.copy else board.copy  # It lacks the periods that were archived.
    has_reopened = board.has_reopened or (sealed != board.sealed and not board.rules.from_)
    board = replace(
        board, sealed=sealed, archived=archived, reloading=reloading, has_reopened=has_reopened, copy=copy
    )
    is_behind = any(past.within(sealed) != past for past in board.past_scorings)
    return replace(board, reworking=Rework(board.rules, board.revision)) if is_behind else board


def _keeping_the_past(old: Board, new: Board, now: int) -> Board:
    """A running period keeps its league. How scores are ranked changes once the rows have been rewritten."""
    rules, window = new.rules, leagues.window_in(new.rules)
    if window and rules.league != old.rules.league:
        until = max(min(new.calendar.latest(window, now).start, now), 0) + 1
        if not (old.past_leagues and old.past_leagues[-1].until >= until):
            new = replace(new, past_leagues=(*old.past_leagues, PastLeague(old.rules.league, until)))
    rewrites = (
        columns_of(old.rules) != columns_of(rules)
        or is_refolded(old.rules, rules)
        or starts_anew(old.rules, rules)
    )
    must_wait = rewrites or new.reworking
    as_yet = replace(rules, **{field: getattr(old.rules, field) for field in REWORKED})
    waiting = replace(new, rules=as_yet, reworking=Rework(rules, old.revision))
    if not must_wait:
        return waiting.reworked
    # A copy that is only kept ready for a freeze is filled again afterwards.
    return replace(waiting, copy="dropping" if new.copy else "")


def with_season_ended(board: Board, season: Period, now: int) -> Board:
    if season.end <= now:
        return board
    if season.start >= min(now, board.closes):
        raise Refusal("conflict", f"end is {quoted(season.name)}: that season has not begun")
    return replace(board, eras=(*board.eras, Era(int(season.name[1:]) + 1, now, now, board.rules.season)))


def reopened(board: Board, now: int) -> Board:
    """The board after its clock was set back: no period that has not ended is final."""
    starts = {window: max(0, board.calendar.at(window, now).start) for window in board.rules.windows}
    sealed = {window: min(end, starts[window]) if end > now else end for window, end in board.sealed.items()}
    return _with_sealed(board, sealed, board.archived)
