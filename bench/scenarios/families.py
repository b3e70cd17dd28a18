"""How long a host's actions on a whole family take, and what its roster costs a score."""

import statistics
from collections import defaultdict
from functools import partial

from bench.load import expect
from bench.report import Measure
from bench.rig import Rig
from bench.scenarios.attempts import ROUNDS, timed
from bench.scenarios.inputs import usual
from bench.scenarios.throughput import send_arrays, send_singles
from bench.systems import System
from live.wire import MAX_ARRAY

REPEATS = 3


async def families(rig: Rig) -> None:
    """Actions on 10 and 1,000 boards, for players who are on all; scores with and without a roster."""
    system = rig.spare("families")
    for count in 10, min(1000, rig.options.players // 10):
        await _act(rig, system, count)
    await _score(rig, system)


async def _act(rig: Rig, system: System, count: int) -> None:
    call, prefix, times = system.http.call, f"of{count}-", defaultdict[str, list[float]](list)
    path, players = f"/v1/boards/{prefix}*", [f"{prefix}p{number}" for number in range(3 * REPEATS)]
    await call("PUT", path, {"most": count, "windows": ["all", "weekly"]})
    scores = [
        {"board": f"{prefix}{n}", "player": player, "score": n} for n in range(count) for player in players
    ]
    await call("POST", "/v1/scores", scores)
    times["The first action, which tells the boards"].append(
        await timed(call("POST", f"{path}/bans", {"player": "x"}))
    )
    for player, other, third in zip(*[iter(players)] * 3):
        requests = {
            "A ban": ("POST", f"{path}/bans", {"player": player}),
            "Lifting it": ("DELETE", f"{path}/bans?player={player}"),
            "A name": ("POST", f"{path}/players", [{"player": player, "name": "Ada"}]),
            "Lasting groups": ("PUT", f"{path}/members", [{"player": player, "groups": ["de"]}]),
            "A team": ("PUT", f"{path}/teams", [{"player": player, "team": "red"}]),
            "The log": ("GET", f"{path}/log"),
            "Held scores": ("GET", f"{path}/held"),
            "A player's attempts": ("GET", f"{path}/attempts?player={player}"),
            "Finding a player": ("GET", f"/v1/players?player={player}"),
            "A merge": ("POST", "/v1/players/merge", {"from": other, "into": player}),
            "A removal": ("DELETE", f"{path}/players?player={third}"),
        }
        for name, request in requests.items():
            times[name].append(await timed(call(*request)))
    left = await call("GET", f"/v1/boards/{prefix}{count - 1}/top?group=red")
    expect("the team's size", left["total"], REPEATS)
    roster = [{"player": f"new{number}", "name": f"New {number}"} for number in range(MAX_ARRAY)]
    times[f"A roster of {MAX_ARRAY:,}"].append(await timed(call("POST", f"{path}/players", roster)))
    for name, own in times.items():
        rig.record(Measure(f"On {count:,} boards: {name}", "ms"), system, statistics.median(own))


async def _score(rig: Rig, system: System) -> None:
    """The two boards take turns. The roster has a ban, and nothing on those who score."""
    plain, in_family = await system.board(usual(rig)), await system.board(usual(rig))
    await system.http.call("POST", f"{in_family.path}*/bans", {"player": "cheat"})
    for kind, send in ("Submissions in arrays", send_arrays), ("Single submissions", send_singles):
        measure, ratios = partial(send, system, seconds=rig.options.seconds / 2), []
        for _ in range(ROUNDS):
            ratios.append((await measure(in_family)).rate / (await measure(plain)).rate)
        rig.record(
            Measure(f"{kind} under a roster, against none", "%"), system, 100 * statistics.median(ratios)
        )
