"""The feed of events and webhooks."""

from dataclasses import replace
from time import perf_counter

from bench.load import PATIENCE, expect, percentile
from bench.report import Measure
from bench.rig import Rig
from bench.scenarios.inputs import usual
from bench.scenarios.throughput import record_ratio, send_arrays, send_singles
from bench.systems import System
from tests.support.receiver import Receiver
from tests.support.waiting import until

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


async def webhook(rig: Rig) -> None:
    """How many events a second one quick receiver gets, on SQLite and on PostgreSQL."""
    count = max(10, min(rig.options.players // 100, 10_000))
    for record in "SQLite", "PostgreSQL":
        system = rig.spare(f"webhook on {record}", postgres=record == "PostgreSQL")
        call = system.http.call
        await call("PUT", "/v1/boards/strict", {"limits": {"max": 0}})
        async with Receiver() as receiver:
            await call("PUT", "/v1/webhooks/held", {"url": receiver.url})
            with system.metered() as usage:
                await call(
                    "POST", "/v1/boards/strict/scores", [{"player": n, "score": 1} for n in range(count)]
                )
                await until(lambda: len(receiver.requests) >= count, 5 * PATIENCE)
            await call("DELETE", "/v1/webhooks/held")
        told = [request.json["data"]["player"] for request in receiver.requests]
        expect("the events' order", told, [*map(str, range(count))])
        rig.record(
            Measure(f"Events to one webhook, on {record}", "/s", goal=500),
            system,
            count / usage.seconds,
            usage,
        )
    rig.stop_spare()
