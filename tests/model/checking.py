"""Compares all that the server tells of a game with the reference."""

import json
from collections import Counter, defaultdict
from itertools import groupby

from tests.api.agreement import Reads, plain, same
from tests.reference import events
from tests.reference.board import Where
from tests.reference.derived import DerivedBoard, Total

_OF_A_MOVE = ("leader.changed", "player.overtaken")


async def check_tops(table):
    """Quick enough to follow every action, so that a difference shows where it begins."""
    for model in table.world.boards.values():
        period = table.dice.choice(table.periods(model))
        for public in (False, True) if model.public else (False,):
            if len(model.true.rankings[Where(period)]) < 100:
                entries = await table.board(model).entries(
                    period=period, audience="public" if public else None
                )
                same({model.name: entries}, {model.name: model.standings(period, None, public).entries})
                check_reasons(model, Where(period), entries, public)


def check_reasons(model, where, entries, public):
    if isinstance(model, DerivedBoard):
        expected = model.reasons(where, [plain(entry["player"]) for entry in entries], public)
        assert [entry.get("ahead_by") for entry in entries] == expected


async def check_everything(table):
    for model in table.world.boards.values():
        print("checking", model.name)
        await table.check_periods(model)
        for public in (False, True) if model.public else (table.dice.chance(0.5),):
            board = await table.board_for(model, "viewer" if public else "admin")
            await Reads(board, model, table.dice, *table.any_ranking(model), public).check()
            for period in table.dice.some(table.periods(model), 3):
                await _check_groups(board, model, period, public)
            if model.league:
                await _check_league(table, board, model, public)
        await (_check_parts if isinstance(model, DerivedBoard) else _check_hosts_lists)(table, model)
    for family in table.world.families:
        await _check_family(table, family)
    await _check_player(table, table.dice.choice(table.players))
    await check_events(table)


async def _check_groups(board, model, period, public):
    expected = []
    for group in (each["group"] for each in model.groups(period, public)):
        for entry in model.standings(period, group, public).entries:
            placed = {"group": group} | {field: value for field, value in entry.items() if field != "zone"}
            if "zone" in entry:
                placed |= {"tier": group.removeprefix("league/").rpartition("/")[0], "move": entry["zone"]}
            expected.append(placed)
    lines = (await board.export("jsonl", period=period, groups="all")).split("\n")[:-1]
    same([*map(json.loads, lines)], expected)


async def _check_league(table, board, model, public):
    league = model.league
    periods = [name for name in table.periods(model) if model.calendar.named(name).window == league.window]
    for period in table.dice.some(periods, 2):
        for player in table.dice.some(table.players, 4):
            expected = league.standing(player, period, public)
            answer = await board.get("league", player=player, period=period)
            assert answer["league"] == expected
            if expected or not (public and model.public):
                assert answer["tier"] == (expected["tier"] if expected else league.tier_in(player, period))
            cohort = model.standings(period, expected["cohort"], public).entries if expected else []
            same(await board.entries(cohort_of=player, period=period), cohort)


async def _check_parts(table, model):
    where = table.any_ranking(model)
    for entry in table.dice.some(model.standings(*where).entries, 2):
        player, by_group = entry["player"], model.rule.get("by") == "group"
        if player.startswith("erased-"):
            continue
        expected = [
            (model.name, float(each.amount), False, None, each.reason)
            for each in model.adjustments
            if (each.entrant, each.period) == (player, where.period)
        ]
        if by_group or "last" in model.rule:
            expected += [
                (
                    o.source.name,
                    float(part.value),
                    not counts,
                    o.period if "last" in model.rule else None,
                    None,
                )
                for o, part, counts in model.judged(Total(where, player))
            ]
        else:
            own = {source: value for source, value in entry["parts"].items() if source != model.name}
            expected += [
                (source, value, source in entry["dropped"], None, None) for source, value in own.items()
            ]
        pages = await table.board(model).pages("parts", player=player, limit=3, **where._asdict())
        listed = [
            (part["board"], part["value"], part["dropped"], part.get("period"), part.get("reason"))
            for page in pages
            for part in page["parts"]
        ]
        assert Counter(listed) == Counter(expected)


async def _check_hosts_lists(table, model):
    board, where = table.board(model), table.any_ranking(model)
    for player in (None, table.dice.choice(table.players)):
        held = (await board.get("held", limit=1000, player=player))["held"]
        assert [(each["player"], each["score"], each["reason"]) for each in held] == [
            (score.player, float(score.result.score), reason)
            for score, reason, _ in model.held
            if player in (None, score.player)
        ]
        log = (await board.get("log", limit=1000, player=player))["log"]
        expected = [line for line in reversed(model.log) if player in (None, line.player)]
        assert [(line["action"], line["player"]) for line in log] == expected
        if (
            len(roster := [line for line in model.roster(table.now) if player in (None, line["player"])])
            <= 1000
        ):
            assert (await board.get("players", player=player))["players"] == roster
    for player in table.dice.some(table.players, 3):
        await check_attempts(board, model, player)
    if "replays" in model.rules:
        await table.replays.check(model)
    status = await board.get("status", **where._asdict())
    assert status["held"] == len(model.held)
    if "countdown" not in status:  # tests/model/finale.py counts those whom a countdown hides.
        assert status["hidden"] == len(model.hidden(where))


async def _check_family(table, family):
    prefix, player = table.board(family.roster), table.dice.choice(table.players)
    held = (await prefix.get("held", limit=1000))["held"]
    attempts = (await prefix.get("attempts", player=player, limit=1000))["attempts"]
    for model in family.boards:
        assert [each["player"] for each in held if each["board"] == model.name] == [
            each.score.player for each in model.held
        ]
        decided = [each for each in attempts if each["board"] == model.name and each["state"] != "held"]
        assert len(decided) == len(model.ledgers[player].listed)
    banned = (await prefix.get("players", banned=True))["players"]
    assert {line["player"] for line in banned} >= family.roster.banned


async def check_attempts(board, model, player):
    """Gives those that are not held, oldest first."""
    listed, ledger = (
        (await board.get("attempts", player=player, limit=1000))["attempts"][::-1],
        model.ledgers[player],
    )
    held = [each["score"] for each in listed if each["state"] == "held"]
    assert held == [float(each.score.result.score) for each in model.held if each.score.player == player]
    listed, expected = [each for each in listed if each["state"] != "held"], []
    for attempt in ledger.listed:
        rankings = ledger.rankings(attempt)
        state = "removed" if not rankings else "withdrawn" if attempt.withdrawn else "counted"
        periods = sorted({where.period for where in rankings or attempt.rankings})
        groups = sorted({where.group for where in rankings or attempt.rankings} - {None})
        lists = {"final": [*filter(model.is_final, periods)], "groups": groups, "periods": periods}
        expected.append(
            {"state": state, "kind": attempt.kind, **attempt.result.fields(), **attempt.result.extras}
            | {field: own for field, own in lists.items() if own}
        )
    same([{f: own for f, own in each.items() if f not in ("id", "sender")} for each in listed], expected)
    return listed


async def _check_player(table, player):
    exported = (await table.admin.get("/v1/players/export", player=player))["boards"]
    across = (await table.admin.get("/v1/players", player=player, boards=table.prefix + "*"))["boards"]
    for model in table.world.boards.values():
        entries = exported.get(model.name, {}).get("entries", ())
        results = {} if model.ranks_groups else model.true.of(player)
        assert {Where(e["period"], e.get("group")): e["score"] for e in entries} == {
            where: float(result.score) for where, result in results.items()
        }
        entry = model.standings(model.calendar.at(model.rules["windows"][0], table.now).name).entry(player)
        assert (across[model.name] or {}).get("score") == (entry or {}).get("score")


async def check_events(table):
    told, after = defaultdict(list), table.first_event
    while True:
        page = await table.admin.get("/v1/events", boards=table.prefix + "*", after=after, limit=1000)
        for event in page["events"]:
            told[event["data"].pop("board")].append(events.Event(event["type"], event["data"]))
        if after == page["next"]:
            break
        after = page["next"]
    for model in table.world.boards.values():
        streams, expected = (_streams(own, table.merged_away) for own in (told[model.name], model.story.told))
        if isinstance(model, DerivedBoard):
            await _check_leaders(table, model, told[model.name])
            streams, expected = {None: streams[None]}, {None: expected[None]}
        for ranking in {*streams, *expected}:
            same({model.name: streams.get(ranking)}, {model.name: expected.get(ranking)})


async def _check_leaders(table, model, told):
    """A derived board takes changes in any order and in batches, so only its last word is certain."""
    first_window = model.rules["windows"][0]
    for period in table.periods(model) if model.rules.get("notify") and not model.public else ():
        entries = model.standings(period).entries
        if entries and model.calendar.named(period).window == first_window and not model.is_final(period):
            leaders = [
                data["entry"] for type, data in told if type == "leader.changed" and data["period"] == period
            ]
            assert plain(leaders[-1]["player"]) == entries[0]["player"]


def _streams(told, merged_away):
    """The events of each ranking, and under None all the others. Each has every freeze and thaw.

    One array changes its rankings one after the other, and periods that end together come in any order.
    """
    told = [_comparable(event, merged_away) for event in told]
    rankings = {(data["period"], data.get("group")) for type, data in told if type in _OF_A_MOVE}
    streams = {}
    for ranking in (None, *rankings):
        own = [
            (type, data)
            for type, data in told
            if type.startswith("board.")
            or ranking == ((data["period"], data.get("group")) if type in _OF_A_MOVE else None)
        ]
        streams[ranking] = []
        for kind, run in groupby(own, key=lambda event: event[0].partition(".")[0]):
            order = {"period": lambda event: (event[0], event[1]["period"]), "score": str}.get(kind)
            in_a_row = [*run]
            streams[ranking] += sorted(in_a_row, key=order) if order else in_a_row
    return streams


def _comparable(event, merged_away):
    """An event that a merge sets off may be published before or after the old id has lost its name."""
    data = plain(event.data)
    for part, id_field, name_field in events.mentions(data):
        if part[id_field] in merged_away:
            part.pop(name_field, None)
        part[id_field] = events.ERASED if part[id_field].startswith("erased-") else part[id_field]
    if event.type == "score.held":
        data = {"player": data["player"], "score": float(data["score"]), "reason": data["reason"]}
    return events.Event(event.type, data)
