"""The routes for scores, reads, boards, hosting and tokens."""

from live.auth.callers import ADMIN, ANYONE, HOST, PLAYER, SUBMITTER, VIEWER
from live.service import players, tokens
from live.service.boards import families, periods, settings
from live.service.hosting import audit, bans, corrections, held, members, privacy, reveal, roster, undo
from live.service.reads import histogram, history, league, pages, ranks, search
from live.service.scores import submitting
from live.web.endpoints import Endpoint, read_patch
from live.wire import Rules

_BOARD = "/v1/boards/{board}"

ENDPOINTS = (
    Endpoint(f"POST {_BOARD}/scores", PLAYER, submitting.submit, reader=submitting.read_one_or_array),
    Endpoint("POST /v1/scores", PLAYER, submitting.submit_anywhere, reader=submitting.read_array),
    Endpoint(f"POST {_BOARD}/results", HOST, submitting.set_results, reader=submitting.read_array),
    Endpoint(f"GET {_BOARD}/top", ANYONE, pages.top, shared=True),
    Endpoint(f"GET {_BOARD}/rank", ANYONE, ranks.rank),
    Endpoint(f"GET {_BOARD}/around", ANYONE, pages.around),
    Endpoint(f"POST {_BOARD}/friends", ANYONE, pages.friends),
    Endpoint(f"GET {_BOARD}/search", ANYONE, search.search, shared=True),
    Endpoint(f"GET {_BOARD}/history", ANYONE, history.history, shared=True),
    Endpoint(f"GET {_BOARD}/histogram", ANYONE, histogram.histogram, shared=True),
    Endpoint(f"GET {_BOARD}/groups", ANYONE, pages.groups),
    Endpoint(f"GET {_BOARD}/league", ANYONE, league.standing),
    Endpoint(f"PUT {_BOARD}/members", PLAYER, members.put),
    Endpoint("GET /v1/players", ANYONE, players.standings),
    Endpoint("PUT /v1/players", PLAYER, players.rename),
    Endpoint("GET /v1/boards", ANYONE, settings.listed),
    Endpoint(f"PUT {_BOARD}", HOST, settings.put, reader=read_patch, body=Rules, for_family=families.put),
    Endpoint(f"GET {_BOARD}", ANYONE, settings.get, for_family=families.get),
    Endpoint(f"DELETE {_BOARD}", HOST, settings.delete, for_family=families.delete),
    Endpoint(f"GET {_BOARD}/periods", ANYONE, periods.listed, shared=True),
    Endpoint(f"POST {_BOARD}/seasons", HOST, periods.end_season),
    Endpoint(f"GET {_BOARD}/held", HOST, held.listed),
    Endpoint(f"POST {_BOARD}/held/{{id}}", HOST, held.decide),
    Endpoint(f"POST {_BOARD}/corrections", HOST, corrections.correct, reader=corrections.read_correction),
    Endpoint(f"GET {_BOARD}/players", SUBMITTER, roster.listed),
    Endpoint(f"POST {_BOARD}/players", HOST, roster.rename),
    Endpoint(f"DELETE {_BOARD}/players", HOST, bans.remove),
    Endpoint(f"POST {_BOARD}/bans", HOST, bans.ban),
    Endpoint(f"DELETE {_BOARD}/bans", HOST, bans.unban),
    Endpoint(f"GET {_BOARD}/log", SUBMITTER, audit.read),
    Endpoint(f"POST {_BOARD}/log/{{id}}/undo", SUBMITTER, undo.undo),
    Endpoint(f"POST {_BOARD}/freeze", HOST, settings.freeze),
    Endpoint(f"POST {_BOARD}/reveal", HOST, reveal.reveal),
    Endpoint(f"GET {_BOARD}/reveal", ANYONE, reveal.last_step, shared=True),
    Endpoint(f"POST {_BOARD}/thaw", HOST, settings.thaw),
    Endpoint(f"GET {_BOARD}/status", HOST, reveal.status),
    Endpoint("GET /v1/players/export", ADMIN, privacy.export),
    Endpoint("DELETE /v1/players", ADMIN, privacy.erase),
    Endpoint("POST /v1/tokens", HOST, tokens.create),
    Endpoint("GET /v1/tokens", HOST, tokens.listed),
    Endpoint("DELETE /v1/tokens/{id}", HOST, tokens.revoke),
    Endpoint("GET /v1/session", VIEWER, tokens.session),
    Endpoint("POST /v1/guests", ANYONE, tokens.guest),
)
