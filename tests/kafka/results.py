"""What a consumer has done, as the server and its metrics tell it."""

import re

import httpx


def entries(http, board):
    return {e["player"]: e for e in http.get(f"/v1/boards/{board}/top?limit=1000").json()["entries"]}


def scores(http, board):
    return {player: entry["score"] for player, entry in entries(http, board).items()}


def metric(port, name):
    text = httpx.get(f"http://127.0.0.1:{port}/metrics", trust_env=False, verify=False, timeout=60).text
    values = re.findall(rf"^{name}\S* (\S+)$", text, re.MULTILINE)
    assert values, text
    return sum(map(float, values))
