"""The feed of events and webhooks."""

from dataclasses import replace
from time import perf_counter

from bench.load import expect, percentile
from bench.report import Measure
from bench.rig import Rig
from bench.scenarios.inputs import usual
from bench.scenarios.throughput import record_ratio, send_arrays, send_singles
from bench.systems import System
from tests.support.receiver import Receiver

NOTIFY = {"notify": {"top": 10}}
SAMPLES_A_SECOND = 4


async def events(rig: Rig) -> None:
    """How soon a new leader reaches the feed and a webhook, and what `notify` costs writes."""
    system, plain = rig.spare("events"), usual(rig)
    await _lags(rig, system)
    boards = [await system.board(shape) for shape in (plain, replace(plain, settings=NOTIFY))]
    for name, send in (("single submissions", send_singles), ("arrays", send_arrays)):
        against, work = [await send(system, board, rig.options.seconds) for board in boards]
        record_ratio(rig, system, f"With notify: {name}, against plain", work, against, goal=None)


async def _lags(rig: Rig, system: System) -> None:
    """One score at a time, on a server that is otherwise idle."""
    call, cursor, to_feed, to_webhook = system.http.call, "", [], []
    await call("PUT", "/v1/boards/lead", NOTIFY)
    async with Receiver() as receiver:
        await call("PUT", "/v1/webhooks/lead", {"url": receiver.url, "types": ["leader.changed"]})
        for number in range(max(2, int(SAMPLES_A_SECOND * rig.options.seconds))):
            await call("POST", "/v1/boards/lead/scores", {"player": number, "score": number})
            answered = perf_counter()
            page = await call("GET", f"/v1/events?types=leader.changed&wait=20&after={cursor}")
            to_feed.append(1000 * (perf_counter() - answered))
            request = (await receiver.got(number + 1))[number]
            to_webhook.append(1000 * (request.arrived - answered))
            expect("events", page["events"], [request.json])
            cursor = page["next"]
        await call("DELETE", "/v1/webhooks/lead")
    for name, lags in ("the feed", to_feed), ("a webhook", to_webhook):
        rig.record(Measure(f"From a 2xx to {name}, median", "ms"), system, percentile(lags, 0.5))
        rig.record(Measure(f"From a 2xx to {name}, slowest", "ms"), system, max(lags))
