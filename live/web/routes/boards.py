"""The routes for scores, reads, boards, hosting and tokens."""

from live.auth.callers import ADMIN, ANYONE, HOST, PLAYER, SUBMITTER, VIEWER
from live.service import boards, finale, held, journal, moderation, privacy, reads, submitting, tokens, undo
from live.web.endpoints import Endpoint, read_patch
from live.wire import Rules

_BOARD = "/v1/boards/{board}"

ENDPOINTS = (
    Endpoint(f"POST {_BOARD}/scores", PLAYER, submitting.submit, reader=submitting.read_one_or_array),
    Endpoint("POST /v1/scores", PLAYER, submitting.submit_anywhere, reader=submitting.read_array),
    Endpoint(f"POST {_BOARD}/results", HOST, submitting.set_results, reader=submitting.read_array),
    Endpoint(f"GET {_BOARD}/top", ANYONE, reads.top, shared=True),
    Endpoint(f"GET {_BOARD}/rank", ANYONE, reads.rank),
    Endpoint(f"GET {_BOARD}/around", ANYONE, reads.around),
    Endpoint(f"POST {_BOARD}/friends", ANYONE, reads.friends),
    Endpoint(f"GET {_BOARD}/search", ANYONE, reads.search, shared=True),
    Endpoint(f"GET {_BOARD}/history", ANYONE, reads.history, shared=True),
    Endpoint(f"GET {_BOARD}/histogram", ANYONE, reads.histogram, shared=True),
    Endpoint(f"GET {_BOARD}/groups", ANYONE, reads.groups),
    Endpoint("GET /v1/players", ANYONE, reads.standings),
    Endpoint("GET /v1/boards", ANYONE, boards.listed),
    Endpoint(f"PUT {_BOARD}", HOST, boards.put, reader=read_patch, body=Rules),
    Endpoint(f"GET {_BOARD}", ANYONE, boards.get),
    Endpoint(f"DELETE {_BOARD}", HOST, boards.delete),
    Endpoint(f"GET {_BOARD}/periods", ANYONE, boards.periods, shared=True),
    Endpoint(f"POST {_BOARD}/seasons", HOST, boards.end_season),
    Endpoint(f"GET {_BOARD}/held", HOST, held.listed),
    Endpoint(f"POST {_BOARD}/held/{{id}}", HOST, held.decide),
    Endpoint(f"POST {_BOARD}/corrections", HOST, moderation.correct, reader=moderation.read_correction),
    Endpoint(f"GET {_BOARD}/players", SUBMITTER, moderation.roster),
    Endpoint(f"POST {_BOARD}/players", HOST, moderation.rename),
    Endpoint(f"DELETE {_BOARD}/players", HOST, moderation.remove),
    Endpoint(f"POST {_BOARD}/bans", HOST, moderation.ban),
    Endpoint(f"DELETE {_BOARD}/bans", HOST, moderation.unban),
    Endpoint(f"GET {_BOARD}/log", SUBMITTER, journal.read),
    Endpoint(f"POST {_BOARD}/log/{{id}}/undo", SUBMITTER, undo.undo),
    Endpoint(f"POST {_BOARD}/freeze", HOST, finale.freeze),
    Endpoint(f"POST {_BOARD}/reveal", HOST, finale.reveal),
    Endpoint(f"POST {_BOARD}/thaw", HOST, finale.thaw),
    Endpoint(f"GET {_BOARD}/status", HOST, finale.status),
    Endpoint("GET /v1/players/export", ADMIN, privacy.export),
    Endpoint("DELETE /v1/players", ADMIN, privacy.erase),
    Endpoint("POST /v1/tokens", HOST, tokens.create),
    Endpoint("GET /v1/tokens", HOST, tokens.listed),
    Endpoint("DELETE /v1/tokens/{id}", HOST, tokens.revoke),
    Endpoint("GET /v1/session", VIEWER, tokens.session),
    Endpoint("POST /v1/guests", ANYONE, tokens.guest),
)
