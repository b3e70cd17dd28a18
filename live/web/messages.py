"""What a client may send on a socket."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Raw, Struct

from live import codec, wire
from live.auth.budgets import MAX_REF
from live.errors import Invalid
from live.push import subjects
from live.push.story import TOP_TEN, Story
from live.push.views import View
from live.ranking import fields
from live.wire import Scope

Ref = int | float | Annotated[str, Meta(max_length=MAX_REF)] | None


class Reference(Struct):
    """All that is read of a message that its sender cannot afford."""

    ref: Ref = None


class Envelope(Struct):
    """Read first, so that even a refusal can echo `ref`, and so that `scores` is decoded only once."""

    op: Any = None
    ref: Ref = None
    board: Any = None
    scores: Raw = Raw()
    results: Any = None
    log: Any = None


class _Message(Struct, tag_field="op", forbid_unknown_fields=True, kw_only=True):
    ref: Any = None


class Auth(_Message, tag="auth"):
    token: str


class Ping(_Message, tag="ping"):
    pass


class Unsubscribe(_Message, tag="unsubscribe"):
    view: int


class Subscribe(_Message, tag="subscribe"):
    board: str
    view: Literal["top", "around", "friends", "events"]
    limit: wire.Limit = 100
    start: wire.Place = 1
    player: wire.Id = None
    radius: wire.Radius = 5
    players: wire.Ids | None = None
    window: wire.Window | None = None
    period: str | None = None
    group: wire.Id = None
    cohort_of: wire.Id = None
    audience: wire.Audience = None
    diffs: bool = True

    def what(self) -> tuple[type[View], subjects.Subject, Scope]:
        group = None if self.group is None else fields.identifier(self.group, "group")
        audience = "public" if self.view == "events" else self.audience
        cohort_of = None if self.cohort_of is None else fields.identifier(self.cohort_of, "cohort_of")
        scope = Scope(
            window=self.window, period=self.period, group=group, cohort_of=cohort_of, audience=audience
        )
        if self.view == "events":
            return Story, TOP_TEN, scope
        if self.view == "top":
            return View, subjects.Top(self.start, self.limit), scope
        if self.view == "around":
            return View, subjects.Around(fields.identifier(self.player).encode(), self.radius), scope
        if self.players is None:
            raise Invalid("players is missing: a view of friends needs an array of ids")
        return View, subjects.Friends(fields.players(self.players)), scope


Request = Auth | Ping | Unsubscribe | Subscribe


def read(data: bytes, binary: bool) -> Request:
    kind: Any = Request
    request: Request = codec.convert(codec.tidy(codec.decode(data, Any, binary)), kind)
    return request
