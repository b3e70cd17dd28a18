"""A board: its rules, where its shards are, and how far its periods have got."""

import secrets
from collections.abc import Sequence
from functools import cached_property
from typing import Literal

from msgspec import Struct, json, structs

from live.clock import SECOND
from live.errors import Invalid, quoted
from live.ranking import patterns, sources
from live.ranking.addresses import Address, stored_id
from live.ranking.pasts import PastLeague, PastScoring, Scoring
from live.ranking.periods import Calendar, Era, PastZone, Period, window_of
from live.ranking.rungs import Layout, columns_of, layout_of
from live.ranking.times import NEVER, Duration, micros
from live.wire import GUEST, BoardInfo, LeagueRules, Rules, Scope, Source, Window

GUESTS = "*guests*"
"""The roster of the names that guests have chosen. It is for every board that takes guests."""
REWORKED = ("order", "keep", "ties", "decimals", "subscores", "from_")
_COPY_AHEAD = 600 * SECOND
"""How long before `freeze_at` the public copy is begun."""
_SKEW = 2 * SECOND
"""More than the clocks of two workers differ by."""


class Generation(Struct, frozen=True):
    """One set of a board's keys in Redis. An id is never reused."""

    id: int
    shards: int
    exact_top: int | None = None

    @classmethod
    def new(cls, rules: Rules) -> "Generation":
        return cls(secrets.randbits(62) + 1, rules.shards, rules.exact_top)


class Rework(Struct, frozen=True):
    """A change of rules for which the record's rows have to be rewritten: see `recorder/reworking.py`."""

    rules: Rules
    """Of these, only the fields in `REWORKED` have yet to be taken."""
    begun: int
    """The revision under which it was asked for."""


class Board(Struct, frozen=True, kw_only=True, dict=True):
    """Every change makes a new revision, and scripts refuse work that was planned under an old one."""

    name: str
    id: int
    revision: int
    created: int
    rules: Rules
    generation: Generation
    eras: tuple[Era, ...] = ()
    sealed: dict[Window, int] = {}
    """Periods that end by this time are final."""
    archived: dict[Window, int] = {}
    """Periods that end by this time are in the record only."""
    closes_after: int = 0
    """A `closes_at` that lies earlier counts as this time, so that no period that had begun is cut off.

    It is 0 until `closes_at` is changed.
    """
    past_scorings: tuple[PastScoring, ...] = ()
    past_leagues: tuple[PastLeague, ...] = ()
    past_zones: tuple[PastZone, ...] = ()
    """All three oldest first."""
    reworking: Rework | None = None
    """While it is set, the board's rows in the record are a mix of two layouts, and nobody may read them."""
    frozen_since: int = 0
    freezing: bool = False
    """A host has asked for a freeze, which begins once the public copy is full."""
    copy: Literal["", "filling", "full", "dropping"] = ""
    """The public copy, before and after a freeze. Until the freeze, every write goes to it as well."""
    paused_until: int = 0
    """Writes wait while an update checks that the board is empty."""
    loading: Generation | None = None
    """The generation that resharding is filling."""
    reloading: bool = False
    """A period that was archived has opened again, and comes back to Redis in a new generation."""
    has_reopened: bool = False
    """A final period has opened again. It must follow the bans of the meantime before it is sealed."""
    retired: tuple[Generation, ...] = ()
    """Generations whose keys are yet to be dropped."""
    sources: tuple[Source, ...] = ()
    """The boards that `from` matches."""
    sources_rank_groups: bool = False
    adjusted: bool = False
    """Whether a host has ever given a penalty or a bonus on this derived board."""
    claim: int = 0
    """Rises whenever a recorder takes over the updating of a derived board."""
    families: tuple[str, ...] = ()
    """The prefixes of its name that have a roster, longest first."""
    announced: bool = False
    """Of a roster: whether the boards that were made before it have it among their `families`."""
    ban_key: str = ""
    """The record's key for `stand_ins.of_a_ban`. It is set once the board has such a ban."""

    @property
    def is_roster(self) -> bool:
        """A family's roster is kept as a board with no scores, which has the prefix for its name."""
        return patterns.is_prefix(self.name)

    @cached_property
    def rosters(self) -> tuple[str, ...]:
        """Those that hold on this board, the one that goes before the others first."""
        if self.rules.from_:
            return ()
        return (*self.families, GUESTS) if self.rules.guests and not self.is_roster else self.families

    @property
    def listing_rosters(self) -> tuple[str, ...]:
        """Those whose players are on the board's own roster. The others name anyone who has been renamed."""
        return tuple(name for name in self.rosters if name not in ("*", GUESTS))

    @cached_property
    def inherits(self) -> bool:
        """Whether it knows things of a player that the player's own shard does not hold."""
        return bool(self.rosters or self.ban_key)

    def inherits_for(self, player: object) -> bool:
        return bool(self.families or self.ban_key or (self.rules.guests and str(player).startswith(GUEST)))

    @cached_property
    def layout(self) -> Layout:
        return layout_of(
            sources.with_hidden_columns(self.rules, columns_of(self.rules)), sources.last_resort(self.rules)
        )

    @cached_property
    def calendar(self) -> Calendar:
        return Calendar(self.rules.timezone, self.eras, self.closes, self.past_zones)

    @cached_property
    def closes(self) -> int:
        return max(micros(self.rules.closes_at), self.closes_after) if self.rules.closes_at else NEVER

    def during(self, period: str) -> "Board":
        """The board under the rules of one period. Its rungs must be read with this one's layout."""
        if not (self.past_scorings or self.past_leagues):
            return self
        return self.during_period(self.calendar.named(period))

    def during_period(self, period: Period) -> "Board":
        if not (self.past_scorings or self.past_leagues):
            return self
        scoring = next((past.scoring for past in self.past_scorings if past.covers(period)), None)
        league_number = sum(past.until <= period.start for past in self.past_leagues)
        if (scoring, league_number) not in self._as_it_was:
            rules = scoring.put_into(self.rules) if scoring else self.rules
            rules = structs.replace(rules, league=self.leagues[league_number])
            self._as_it_was[scoring, league_number] = structs.replace(
                self, rules=rules, past_scorings=(), past_leagues=()
            )
        return self._as_it_was[scoring, league_number]

    @cached_property
    def _as_it_was(self) -> dict[object, "Board"]:
        return {}

    @property
    def reworked(self) -> "Board":
        """As it will be once its rows have been rewritten."""
        if not self.reworking:
            return self
        rules = structs.replace(
            self.rules, **{field: getattr(self.reworking.rules, field) for field in REWORKED}
        )
        pasts = [past.within(self.sealed) for past in self.past_scorings]
        has_more_final = any(self.sealed.values()) and not (pasts and pasts[-1].sealed == self.sealed)
        if has_more_final and Scoring.of(rules) != Scoring.of(self.rules):
            pasts.append(PastScoring(Scoring.of(self.rules), self.sealed))
        return structs.replace(self, rules=rules, past_scorings=tuple(pasts), reworking=None)

    def signed_for(self, period: str, columns: Sequence[int]) -> Sequence[int]:
        """An attempt's columns as a period's results have them, or the other way round."""
        return self.layout.signed_as(self.during(period).layout, columns)

    def signed_as_attempts(self, period: str, result: bytes) -> bytes:
        """A period's result, with its columns signed as the board's attempts are now."""
        return self.during(period).layout.result_as(self.layout, result)

    @cached_property
    def leagues(self) -> tuple[LeagueRules | None, ...]:
        """Each that has held, and last the one that holds from the next period on."""
        return (*(past.league for past in self.past_leagues), self.rules.league)

    @cached_property
    def has_league(self) -> bool:
        """In any period."""
        return any(self.leagues)

    @cached_property
    def grace(self) -> int:
        return Duration.parse(self.rules.grace, "grace").length

    @cached_property
    def shared(self) -> bool:
        return self.rules.ties == "shared"

    @cached_property
    def resharding(self) -> bool:
        return self.needs_new_keys or bool(self.loading or self.retired)

    @property
    def needs_new_keys(self) -> bool:
        rules, keys = self.rules, self.generation
        return (
            (rules.shards, rules.exact_top) != (keys.shards, keys.exact_top)
            or self.reloading
            or bool(self.reworking)
        )

    @cached_property
    def mirrors(self) -> bool:
        return self.copy in ("filling", "full")

    @property
    def is_watched(self) -> bool:
        """Whether the janitor looks at it whenever its entries have changed."""
        return bool(self.generation.exact_top or self.rules.replays)

    @property
    def has_copy(self) -> bool:
        """Whether the public copy is in use: it is being read, or kept ready for a freeze."""
        return bool(self.frozen_since) or self.mirrors

    @property
    def generations(self) -> tuple[Generation, ...]:
        """The one in use, and the one that is being loaded to take its place, if any."""
        return (self.generation, self.loading) if self.loading else (self.generation,)

    @cached_property
    def freezes_at(self) -> int:
        return micros(self.rules.freeze_at) if self.rules.freeze_at and not self.frozen_since else NEVER

    def needs_copy(self, now: int) -> bool:
        return self.freezing or now >= self.freezes_at - _COPY_AHEAD

    @cached_property
    def earliest_now(self) -> int:
        """A clock that reads less has been set back, and periods that have not ended count as final."""
        before_seasons = self.eras[0].start  # The mark of seasons stands there until the first has ended.
        ends = (end for window, end in self.sealed.items() if window != "season" or end > before_seasons)
        return max(ends, default=0) - _SKEW

    @cached_property
    def writable(self) -> range:
        """The times at which a write may be planned under this revision."""
        return range(0) if self.paused_until or self.resharding else range(self.earliest_now, self.freezes_at)

    @property
    def ranks_groups(self) -> bool:
        """Whether its entries are clans or teams, which have nothing to do with a player of the same id."""
        return bool(self.rules.from_ and (self.rules.from_.by == "group" or self.sources_rank_groups))

    @property
    def rolls(self) -> bool:
        """Whether it adds up the last periods of its sources, whatever their names."""
        return bool(self.rules.from_ and self.rules.from_.last)

    def with_sources(self, sources: Sequence["Board"]) -> "Board":
        return structs.replace(
            self,
            sources=tuple(Source(source.name, source.rules.title) for source in sources),
            sources_rank_groups=bool(sources) and all(source.ranks_groups for source in sources),
        )

    def revised(self, now: int) -> "Board":
        return structs.replace(self, revision=max(self.revision + 1, now))

    def info(self) -> BoardInfo:
        return BoardInfo(
            **structs.asdict(self.reworked.rules),
            board=self.name,
            frozen=bool(self.frozen_since),
            resharding=self.resharding,
            sources=self.sources,
            adjusted=self.adjusted,
        )

    def rank_key(self, rung: bytes) -> bytes:
        """Those who rank higher than a rung are those who sort before this."""
        return rung[: self.layout.result] if self.shared else rung

    def check_scores_in_order(self, asked: str) -> None:
        if self.layout.counts_first:
            raise Invalid(f"{asked} needs a board in order of score: this one ranks by counted parts first")

    def stored_as(self, address: Address) -> tuple[int, int]:
        """The ids under which the record holds a ranking's names and its entries."""
        names = stored_id(self.id, address.public)
        return names, self.id if self.has_archived(address.period) else names

    def period(self, scope: Scope, now: int) -> Period:
        window = scope.window or (window_of(scope.period) if scope.period else self.rules.windows[0])
        if window not in self.rules.windows:
            field, value = ("window", window) if scope.window else ("period", scope.period)
            raise Invalid(
                f"{field} is {quoted(value)}: this board's windows are {', '.join(self.rules.windows)}"
            )
        if not scope.period:
            return self.calendar.latest(window, now)
        if window_of(scope.period) != window:
            raise Invalid(f"period is {quoted(scope.period)}: expected one of the window {window}")
        if window == "season" and int(scope.period[1:]) > int(self.calendar.at(window, now).name[1:]) + 1000:
            raise Invalid(f"period is {quoted(scope.period)}: expected at most 1,000 seasons ahead")
        return self.calendar.named(scope.period)

    def check_begun(self, period: Period, now: int) -> None:
        if period.start > min(now, self.closes - 1):
            why = "it has not begun" if period.start < self.closes else "it lies after closes_at"
            raise Invalid(f"period is {quoted(period.name)}: {why}")

    def can_change(self, address: Address) -> bool:
        return not self.is_final(self.calendar.named(address.period))

    def is_open(self, period: str) -> bool:
        """Whether the board has a period of this name that is not final."""
        return window_of(period) in self.rules.windows and not self.has_sealed(period)

    def has_final(self, period: str) -> bool:
        """Whether the board has a period of this name that is final."""
        return window_of(period) in self.rules.windows and self.has_sealed(period)

    def is_final(self, period: Period) -> bool:
        """Once the board has closed, so are those that never began."""
        return min(period.end, self.closes) <= self.sealed[period.window]

    def is_archived(self, period: Period) -> bool:
        return period.end <= self.archived[period.window]

    def has_sealed(self, period: str) -> bool:
        return self.is_final(self.calendar.named(period))

    def has_archived(self, period: str) -> bool:
        return self.is_archived(self.calendar.named(period))

    def next_end(self, marks: dict[Window, int]) -> int:
        """The end of the earliest period that `sealed` or `archived` does not cover yet."""
        return min(self.calendar.at(window, marks[window]).end for window in self.rules.windows)

    def advanced(self, marks: dict[Window, int], until: int) -> dict[Window, int]:
        """`sealed` or `archived`, moved on to cover every period that ends by `until`."""
        starts = {window: self.calendar.at(window, max(until, 0)).start for window in self.rules.windows}
        return {window: max(marks[window], start) for window, start in starts.items()}

    def next_chore(self, archive_after: int) -> int:
        """When the janitor next has work here."""
        if self.resharding or self.has_reopened or self.freezing or self.copy in ("filling", "dropping"):
            return 0
        soonest = min(self.paused_until or NEVER, self.freezes_at - (0 if self.copy else _COPY_AHEAD))
        if self.frozen_since:
            return soonest
        sealing = self.next_end(self.sealed) + self.grace
        archiving = NEVER if self.copy else self.next_end(self.archived) + self.grace + archive_after
        return min(soonest, sealing, archiving)


decode_board = json.Decoder(Board).decode
