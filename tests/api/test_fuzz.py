"""Generated requests and socket messages: no 500, no hang, and answers that fit /openapi.json."""

import json
import os
import subprocess
import sys

import httpx
import msgpack
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from websockets.sync.client import connect

from tests.support.server import Server

# EXAMPLES=200 searches further.
EXAMPLES = int(os.environ.get("EXAMPLES", 10))
CODES = {"invalid", "unauthorized", "forbidden", "unknown_board", "not_found", "too_large", "conflict"}
CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_schema_conformance",
]
BOARD = {"public": True, "windows": ["all", "daily", "season"], "decimals": 2, "limits": {"max": 1000}}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Generated requests change boards, players and tokens, so they get a server of their own."""
    with Server(tmp_path_factory.mktemp("fuzz")) as server:
        with server.client(httpx.Client) as api:
            for board in ("arena", "sockets"):
                api.put(f"/v1/boards/{board}", json=BOARD).raise_for_status()
                api.post(f"/v1/boards/{board}/scores", json=[{"player": n, "score": n} for n in range(9)])
        yield server


def test_no_generated_request_fails_or_is_answered_off_the_schema(server, tmp_path):
    (tmp_path / "schemathesis.toml").write_text(
        """
        [[operations]]
        exclude-name = "PUT /v1/boards/{board}"
        parameters = { "path.board" = "arena" }
        """
    )
    options = {
        "--header": f"Authorization: Bearer {server.key}",
        "--checks": ",".join(CHECKS),
        "--phases": "fuzzing",
        # The streams do not end soon, and a generated webhook would make the server call a made-up address.
        "--exclude-path-regex": "/events$|^/v1/webhooks/",
        "--exclude-name": "DELETE /v1/boards/{board}",  # It would learn the name of the others' board.
        "--max-examples": EXAMPLES,
        "--request-timeout": 30,
        "--suppress-health-check": "all",
    }
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json"]
    command += ["--generation-deterministic", *(f"{name}={value}" for name, value in options.items())]
    run = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True, env=server.env | {"NO_PROXY": "*"}
    )
    assert run.returncode == 0, run.stdout[-20_000:] + run.stderr + server.log[-5000:]
    assert " generated" in run.stdout


scalars = st.none() | st.booleans() | st.integers(-(2**63), 2**64 - 1) | st.floats() | st.text(max_size=9)
junk = st.recursive(
    scalars, lambda inner: st.lists(inner) | st.dictionaries(st.text(max_size=3), inner), max_leaves=4
)
players = st.sampled_from(["1", "5", 7, "stranger"])
scope = {
    "window": st.sampled_from(["all", "daily", "season"]),
    "period": st.sampled_from(["all", "S1", "S9", "2024-05-01"]),
    "group": st.just("eu"),
    "audience": st.just("public"),
    "diffs": st.booleans(),
}


def shaped(optional=None, **fields):
    """A message that is right, or right but for one field."""
    required = {name: st.just(value) if isinstance(value, str) else value for name, value in fields.items()}
    right = st.fixed_dictionaries(required, optional=optional)
    wrong = st.dictionaries(st.sampled_from([*fields, *(optional or ())]), junk, max_size=1)
    return st.builds(dict.__or__, right, wrong)


extras = {"name": st.text(), "groups": st.just(["eu"]), "meta": st.just({}), "at": st.none(), "id": players}
items = shaped(extras, player=players, score=st.integers(-2000, 2000))
subscribe = {"op": "subscribe", "board": "sockets"}
messages = st.one_of(
    shaped(scope | {"limit": st.integers(0, 1001), "start": st.integers(0, 20)}, **subscribe, view="top"),
    shaped(scope | {"radius": st.integers(0, 101)}, **subscribe, view="around", player=players),
    shaped(scope, **subscribe, view="friends", players=st.lists(players)),
    shaped(scope, **subscribe, view="events"),
    shaped({"results": st.booleans()}, op="submit", board="sockets", scores=st.lists(items, max_size=3)),
    shaped(op="unsubscribe", view=st.integers(0, 50)),
    shaped(op="auth", token=st.text()),
    shaped(op="ping"),
)


@settings(
    max_examples=25 * EXAMPLES,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
@given(st.lists(messages | junk | st.binary(), max_size=6), st.booleans(), st.booleans())
def test_every_socket_message_gets_exactly_one_answer(server, sent, binary, trusted):
    encode, decode = (msgpack.packb, msgpack.unpackb) if binary else (json.dumps, json.loads)
    options = {
        "subprotocols": ["live.v1.msgpack"] if binary else None,
        "additional_headers": {"Authorization": f"Bearer {server.key}"} if trusted else None,
    }
    with connect(server.ws_url, proxy=None, **options) as socket:
        for ref, message in enumerate([*sent, {"op": "ping"}]):
            if isinstance(message, dict):
                message = message | {"ref": ref}
            socket.send(message if isinstance(message, bytes) else encode(message))
            answer = {}
            while "ref" not in answer and (answer.get("type") != "error" or "view" in answer):
                answer = decode(socket.recv(timeout=30))
            assert answer.get("ref", ref) == ref
            assert answer["type"] != "error" or answer["code"] in CODES, answer
        assert answer["type"] == "ok"
    assert "Traceback" not in server.log
