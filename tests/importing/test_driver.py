"""The steps of an import, against a server that only notes what it is sent."""

import asyncio
import io
import json
from datetime import UTC, datetime, timedelta

import pytest

from live.errors import Refusal, Unavailable
from live.importing.driver import Options, Upload, run_import
from live.importing.messages import ImportedPlayers, Undone
from live.importing.server import Server, Target
from live.ranking.times import micros
from live.wire import Receipt, Rejection, Rules

NOW = datetime(2027, 1, 6, 12, tzinfo=UTC)
FILE = "player,team,score\na,Red,4\nb,Blue,3\nc,,2\nd,Red,1\n"


class Noting(Server):
    array_size = 1

    def __init__(self, is_final=False, refuses=()):
        self.is_final, self.refuses = is_final, refuses
        self.results, self.teams = {}, {}

    async def target(self):
        return Target(Rules(), "2027-01-06", self.is_final, NOW)

    async def groups(self, period, after):
        return {"groups": [], "next": None}

    async def look_up(self, period, players):
        return []

    async def imported(self, period, after):
        return ImportedPlayers([], None)

    async def withdraw(self, period, id, withdrawal, preview):
        return []

    async def undo_some(self, id, after):
        self.results.popitem()
        return Undone(1, "more" if self.results else None)

    async def check_teams(self):
        pass

    async def players(self, after):
        player, name, following = ("8", "Ben", None) if after else ("7", "Ann", "7")
        return {"players": [{"player": player, "name": name}], "next": following}

    async def set_results(self, period, part):
        receipt = Receipt(0, [])
        for index, result in enumerate(map(json.loads, part.results)):
            if result["player"] in self.refuses:
                receipt.rejected.append(Rejection(index, "banned", "the player is banned"))
            else:
                self.results[result["player"]] = result
        return receipt

    async def put_in_teams(self, id, teams):
        self.teams |= teams


def imported(server, content=FILE, saved=None, **options):
    return run_import(server, Upload(io.BytesIO(content.encode()), {}, saved), Options(**options))


@pytest.mark.parametrize(
    ("content", "options", "ready", "written"),
    [
        (FILE, {}, True, True),
        (FILE, {"preview": True}, True, False),
        (FILE + "e,,lots\n", {}, False, False),
        (FILE + "e,,lots\n", {"skip_bad": True}, True, True),
        (FILE + "a,,9\n", {"skip_bad": True}, False, False),
    ],
)
async def test_only_a_file_that_is_ready_and_no_preview_is_written(content, options, ready, written):
    report = await imported(server := Noting(), content, teams=True, **options)
    assert (report.ready, report.written) == (ready, written)
    assert bool(server.results) == bool(server.teams) == written


async def test_a_final_period_is_refused_before_any_write():
    with pytest.raises(Refusal) as refusal:
        await imported(server := Noting(is_final=True))
    assert (refusal.value.code, server.results) == ("period_final", {})


@pytest.mark.parametrize(("days_ago", "expected_days_ago"), [(None, 0), (3, 3), (-3, 0)])
async def test_a_row_with_no_time_gets_the_files_if_that_is_past_or_else_the_servers(
    days_ago, expected_days_ago
):
    await imported(server := Noting(), saved=days_ago and micros(NOW - timedelta(days_ago)))
    at = datetime.fromisoformat(server.results["a"]["at"])
    assert at.replace(microsecond=0) == NOW - timedelta(expected_days_ago)


@pytest.mark.parametrize(("asked", "teams"), [(False, {}), (True, {"a": "Red", "b": "Blue", "d": "Red"})])
async def test_a_team_is_always_a_group_of_the_result_but_lasts_only_if_asked(asked, teams):
    await imported(server := Noting(), teams=asked)
    assert (server.results["a"]["groups"], server.teams) == (["Red"], teams)


async def test_names_are_looked_up_on_every_page_of_the_roster():
    await imported(server := Noting(), "Name,Score\nAnn,2\nBen,1\n")
    assert [*server.results] == ["7", "8"]


async def test_refused_rows_are_named_by_line_and_the_others_are_undone():
    with pytest.raises(Refusal) as refusal:
        await imported(server := Noting(refuses=("a", "c")), teams=True)
    assert refusal.value.code == "banned"
    assert refusal.value.message.splitlines() == [
        "The server refused 2 rows, so the import has been undone.",
        "line 2: the player is banned",
        "line 4: the player is banned",
    ]
    assert ([*server.results], server.teams) == ([], {})


async def test_several_arrays_are_in_flight_at_once_and_the_last_follows_them_all():
    together, parts = asyncio.Barrier(2), []

    class Waiting(Noting):
        arrays_in_flight = 2

        async def set_results(self, period, part):
            if part.more:
                await together.wait()
            elif part.results:
                assert len(self.results) == 4
            parts.append(part)
            return await super().set_results(period, part)

    assert (await asyncio.wait_for(imported(Waiting(), FILE + "e,,0\n"), 10)).written
    assert [part.more for part in parts if part.results] == [True] * 4 + [False]
    assert len({part.part_of for part in parts if part.results} - {0}) == 1


async def test_a_failure_to_write_reaches_the_caller_as_it_was_raised():
    class Failing(Noting):
        async def set_results(self, period, part):
            if part.results:
                raise Unavailable("Redis is away")
            return Receipt(0, [])

    with pytest.raises(Unavailable):
        await imported(Failing())
