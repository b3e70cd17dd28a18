"""The routes of the core, and the least role that each needs."""

from live.auth.callers import ADMIN, ANYONE, HOST, PLAYER, SUBMITTER, VIEWER
from live.service import tokens
from live.service.boards import periods, putting, settings
from live.service.families import acting, listing, rules
from live.service.hosting import attempts, audit, bans, corrections, held, members, reveal, roster
from live.service.leagues import standing
from live.service.players import across_boards, merging, privacy, renaming
from live.service.reads import histogram, history, pages, ranks, search
from live.service.replays import files
from live.service.scores import submitting
from live.web import exports, health, qr_codes, replays, streams
from live.web.endpoints import Endpoint, read_file, read_patch
from live.wire import MAX_REPLAY, Rules

_BOARD = "/v1/boards/{board}"

ENDPOINTS = (
    Endpoint(f"POST {_BOARD}/scores", PLAYER, submitting.submit, reader=submitting.read_one_or_array),
    Endpoint("POST /v1/scores", PLAYER, submitting.submit_anywhere, reader=submitting.read_array),
    Endpoint(f"POST {_BOARD}/results", HOST, submitting.set_results, reader=submitting.read_array),
    Endpoint(f"GET {_BOARD}/top", ANYONE, pages.top, shared=True, trusts_cache=True),
    Endpoint(f"GET {_BOARD}/rank", ANYONE, ranks.rank, trusts_cache=True),
    Endpoint(f"GET {_BOARD}/around", ANYONE, pages.around, trusts_cache=True),
    Endpoint(f"POST {_BOARD}/friends", ANYONE, pages.friends, trusts_cache=True),
    Endpoint(f"GET {_BOARD}/search", ANYONE, search.search, shared=True, trusts_cache=True),
    Endpoint(f"GET {_BOARD}/history", ANYONE, history.history, shared=True, trusts_cache=True),
    Endpoint(f"GET {_BOARD}/histogram", ANYONE, histogram.histogram, shared=True, trusts_cache=True),
    Endpoint(f"GET {_BOARD}/groups", ANYONE, pages.groups, trusts_cache=True),
    Endpoint(f"GET {_BOARD}/league", ANYONE, standing.standing, trusts_cache=True),
    Endpoint(f"PUT {_BOARD}/league", HOST, standing.set_tier),
    Endpoint(f"PUT {_BOARD}/members", PLAYER, members.put, for_family=acting.enrol),
    Endpoint("GET /v1/players", ANYONE, across_boards.standings),
    Endpoint("PUT /v1/players", PLAYER, renaming.rename),
    Endpoint("GET /v1/players/search", HOST, across_boards.search),
    Endpoint("POST /v1/players/merge", HOST, merging.merge, long=True),
    Endpoint("GET /v1/families", ANYONE, rules.listed),
    Endpoint("GET /v1/boards", ANYONE, settings.listed),
    Endpoint(
        f"PUT {_BOARD}",
        HOST,
        putting.put,
        reader=read_patch,
        body=Rules,
        for_family=putting.put_family,
        long=True,
    ),
    Endpoint(f"GET {_BOARD}", ANYONE, settings.get, for_family=rules.get),
    Endpoint(f"DELETE {_BOARD}", HOST, settings.delete, for_family=rules.delete),
    Endpoint(f"GET {_BOARD}/periods", ANYONE, periods.listed, shared=True, trusts_cache=True),
    Endpoint(f"POST {_BOARD}/seasons", HOST, periods.end_season),
    Endpoint(f"GET {_BOARD}/held", HOST, held.listed, for_family=listing.held_scores),
    Endpoint(f"POST {_BOARD}/held/{{id}}", HOST, held.decide, for_family=listing.decide),
    Endpoint(f"POST {_BOARD}/corrections", HOST, corrections.correct, reader=corrections.read_correction),
    Endpoint(f"GET {_BOARD}/players", SUBMITTER, roster.listed, for_family=listing.players),
    Endpoint(f"POST {_BOARD}/players", HOST, roster.rename, for_family=acting.rename),
    Endpoint(f"DELETE {_BOARD}/players", HOST, bans.remove, for_family=acting.remove),
    Endpoint(f"POST {_BOARD}/bans", HOST, bans.ban, for_family=acting.ban),
    Endpoint(f"DELETE {_BOARD}/bans", HOST, bans.unban, for_family=acting.unban),
    Endpoint(f"GET {_BOARD}/log", SUBMITTER, audit.read, for_family=listing.log),
    Endpoint(f"POST {_BOARD}/log/{{id}}/undo", SUBMITTER, attempts.undo, for_family=listing.undo),
    Endpoint(f"GET {_BOARD}/attempts", HOST, attempts.listed, for_family=listing.attempts_of),
    Endpoint(f"PUT {_BOARD}/attempts/{{id}}", HOST, attempts.put, for_family=listing.edit),
    Endpoint(f"PUT {_BOARD}/replay", PLAYER, files.upload, reader=read_file, largest_body=MAX_REPLAY),
    Endpoint(f"GET {_BOARD}/replay", ANYONE, replays.download, media=(replays.MEDIA,)),
    Endpoint(f"POST {_BOARD}/freeze", HOST, settings.freeze, long=True),
    Endpoint(f"POST {_BOARD}/reveal", HOST, reveal.reveal),
    Endpoint(f"GET {_BOARD}/reveal", ANYONE, reveal.last_step, shared=True),
    Endpoint(f"POST {_BOARD}/thaw", HOST, settings.thaw),
    Endpoint(f"GET {_BOARD}/status", HOST, reveal.status),
    Endpoint("GET /v1/players/export", ADMIN, privacy.export),
    Endpoint("DELETE /v1/players", PLAYER, privacy.erase, long=True),
    Endpoint("POST /v1/tokens", HOST, tokens.create),
    Endpoint("GET /v1/tokens", HOST, tokens.listed),
    Endpoint("DELETE /v1/tokens/{id}", HOST, tokens.revoke),
    Endpoint("GET /v1/session", VIEWER, tokens.session),
    Endpoint("POST /v1/guests", ANYONE, tokens.guest),
    Endpoint(f"GET {_BOARD}/export", VIEWER, exports.export, media=(*exports.MEDIA.values(),)),
    Endpoint(f"GET {_BOARD}/events", ANYONE, streams.events, media=("text/event-stream",)),
    Endpoint("POST /v1/qr", HOST, qr_codes.qr_code, media=("image/svg+xml",)),
    Endpoint("GET /healthz", ANYONE, health.alive),
    Endpoint("GET /readyz", ANYONE, health.ready),
    Endpoint("GET /metrics", ADMIN, health.measures, media=("text/plain",)),
)
