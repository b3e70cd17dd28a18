"""The sources and the changes that a derived board refuses."""

import pytest

from tests.api.caller import Board, eventually, refused, unique
from tests.api.test_derived import derive, rounds


@pytest.fixture
def event():
    return unique("event")


@pytest.mark.parametrize(
    ("source", "rules", "named"),
    [
        ({"order": "asc"}, {}, "order"),
        ({"decimals": 2}, {"decimals": 1}, "decimals"),
        ({}, {"windows": ["weekly"]}, "weekly"),
        ({"windows": ["daily"], "timezone": "Asia/Tokyo"}, {"windows": ["daily"]}, "Asia/Tokyo"),
    ],
)
async def test_a_source_that_does_not_fit_is_refused_whichever_comes_first(
    admin, event, source, rules, named
):
    (misfit,) = await rounds(admin, event, 1, **source)
    with refused(422, "invalid", misfit.name, named):
        await derive(admin, event, rules)
    await misfit.delete()
    await derive(admin, event, rules)
    with refused(422, "invalid", misfit.name, named):
        await misfit.update(**source)


async def test_cycles_a_fourth_level_and_senseless_rules_are_refused(admin, event):
    a, b, c, d = (Board(admin, f"{event}.{letter}") for letter in "abcd")

    def made_from(*boards, **rule):
        return {"from": {"boards": [board.name for board in boards], **rule}}

    for board, source in (a, b), (b, c), (c, d):
        await board.update(**made_from(source))
    with refused(422, "invalid", "cycle", a.name, b.name):
        await c.update(**made_from(a))
    with refused(422, "invalid", "cycle"):
        await admin.create(event, **{"from": {"boards": [event + "*"]}})
    for board, source in (d, Board(admin, event)), (Board(admin, event), a):
        with refused(422, "invalid", "3 deep", b.name):
            await board.update(**made_from(source))
    for field, rules in [
        ("current", {"current": c.name}),
        ("subscores", {"subscores": [{"name": "kills"}]}),
        ("from.points", made_from(b, points=[1.5])),
        ("order", made_from(b, points=[1]) | {"order": "asc"}),
    ]:
        with refused(422, "invalid", field):
            await a.update(**rules)
    assert (await a.update(current=b.name))["current"] == b.name
    await d.update()
    await d.submit("ada", 7)
    await eventually(a.scores, [("ada", 7)])
    with refused(409, "conflict", a.name):
        await a.submit("ada", 1)
    with refused(409, "conflict", "from"):
        await a.update(**{"from": None, "current": None})


async def test_only_a_host_of_the_sources_may_name_them(admin, event):
    (first,) = await rounds(admin, event, 1)
    host = await admin.grant("host", event, first.name)
    with refused(403, "forbidden", f"{event}-*"):
        await derive(host, event)
    await host.create(event, **{"from": {"boards": [first.name]}})
    await (await admin.grant("host", event)).create(event, title="Overall")


async def test_a_chain_that_is_refused_names_no_private_board_beyond_the_token(admin, event):
    a, b, c, d = (f"{event}.{letter}" for letter in "abcd")
    for board, source in (a, b), (b, c), (c, d):
        await admin.create(board, public=board == a, **{"from": {"boards": [source]}})
    host = await admin.grant("host", c, d, event)
    with refused(422, "invalid", f"{a} from a private board from {c} from {d}"):
        await host.create(d, **{"from": {"boards": [event]}})


async def test_a_total_is_not_worked_out_anew_under_a_frozen_board_that_it_feeds(admin, event):
    (race,) = await rounds(admin, event, 1)
    await race.fill({"ada": 5, "bob": 3})
    total = await derive(admin, event)
    finale = await admin.create(public=True, **{"from": {"boards": [total.name], "points": [2, 1]}})
    await finale.post("freeze")
    with refused(409, "conflict", finale.name, "thaw"):
        await admin.call("PUT", total.path, {"order": "asc"}, carry=True)
    await finale.post("thaw")
    await admin.call("PUT", total.path, {"order": "asc"}, carry=True)
    await eventually(finale.anonymous.scores, [("bob", 2), ("ada", 1)])
