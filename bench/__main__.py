"""The command line: picks scenarios, runs them in turn, and reports."""

import argparse
import asyncio
import gc
import os
import platform
import resource
import signal
import sys
import time
import traceback
from pathlib import Path

import uvloop

from bench import chart, report
from bench.peers import BROADCASTERS
from bench.report import Outcome
from bench.rig import Options, Rig
from bench.scenarios import GROUPS, LONG, SCENARIOS
from bench.systems import say

HERE = Path(__file__).parent
FULL = {
    "players": 1_000_000,
    "scale_players": 100_000_000,
    "boards": 100_000,
    "watchers": 10_000,
    "seconds": 4,
    "long": 600,
}
HEADLINE = FULL | {"seconds": 2.5}
QUICK = {"players": 2000, "scale_players": 20_000, "boards": 50, "watchers": 50, "seconds": 0.3, "long": 4}


def parse() -> tuple[list[str], Options]:
    listing = [f"  {name:10} {scenario.__doc__}" for name, scenario in SCENARIOS.items()]
    listing += [f"  {name:10} = {' '.join(members)}" for name, members in GROUPS.items()]
    parser = argparse.ArgumentParser(
        "bench/run", epilog="\n".join(["scenarios:", *listing]), formatter_class=argparse.RawTextHelpFormatter
    )
    add = parser.add_argument
    add("scenarios", nargs="*", default=["targets"], help='default: targets; "report" shows what is saved')
    add("--players", type=int, help="on the main board (1,000,000); other boards have a share of it")
    add("--scale-players", type=int, help="in scale (100,000,000)")
    add("--exact-top", type=int, help="in bands and scale (1,000); 0 keeps every rank exact")
    add("--boards", type=int, help="in fleet (100,000)")
    add("--watchers", type=int, help="sockets (10,000)")
    add(
        "--seconds",
        type=float,
        help="the length of a measurement (4; in headline, 2.5); some take a multiple",
    )
    add(
        "--long",
        type=float,
        metavar="SECONDS",
        help="the soak's length, and the limit on loading a huge board (600)",
    )
    add("--quick", action="store_true", help="tiny sizes: shows that it runs, and measures nothing")
    add(
        "--recipe", type=Path, action="append", metavar="PATH", help="in place of bench/recipe.py; may repeat"
    )
    add("--baseline", type=Path, metavar="PATH", help="another checkout's `live` command, to compare with")
    add("--nakama", type=Path, metavar="PATH", help="Nakama's program, to compare with")
    add(
        "--only",
        action="append",
        default=[],
        metavar="NAME",
        help="a column of the table, such as live; may repeat",
    )
    add("--notes", action="store_true", help="print each figure's notes too, as results.md has them")
    add("--profile", action="store_true", help="sample live's worker and recorder with py-spy")
    add(
        "--out",
        type=Path,
        metavar="FOLDER",
        help="bench/out; with --quick, --only or --profile, bench/out/trial",
    )
    given = parser.parse_intermixed_args()

    names = [name for asked in given.scenarios if asked != "report" for name in GROUPS.get(asked, [asked])]
    if unknown := set(names) - set(SCENARIOS):
        parser.error(f"no scenario is called {', '.join(sorted(unknown))}")
    for size in FULL:
        if (value := getattr(given, size)) is not None and value <= 0:
            parser.error(f"--{size.replace('_', '-')}: expected a number above 0, got {value:g}")
    recipes = given.recipe or [HERE / "recipe.py"]
    programs = {report.BASELINE: given.baseline, report.NAKAMA: given.nakama}
    for file in (*recipes, *programs.values()):
        if file and not file.is_file():
            parser.error(f"no such file: {file}")
    broadcasters = [peer.name for peer in BROADCASTERS]
    systems = ["live", *(file.stem for file in recipes), *filter(programs.get, programs), *broadcasters]
    if unknown := set(given.only) - set(systems):
        parser.error(f"--only: expected one of {', '.join(systems)}, got {', '.join(sorted(unknown))}")
    if given.only and set(given.only) <= set(broadcasters):
        parser.error(
            f"--only: {given.only[0]} sends a diff made by live or a recipe, so name one of those too"
        )
    sizes = QUICK if given.quick else HEADLINE if "headline" in given.scenarios else FULL
    options = Options(
        **{size: getattr(given, size) or usual for size, usual in sizes.items()},
        exact_top=(100 if given.quick else 1000) if given.exact_top is None else given.exact_top,
        baseline=given.baseline and given.baseline.absolute(),
        nakama=given.nakama and given.nakama.absolute(),
        notes=given.notes,
        recipes=[file.resolve() for file in recipes],
        only=given.only,
        out=(
            given.out or HERE / ("out/trial" if given.quick or given.only or given.profile else "out")
        ).resolve(),
        profile=given.profile,
    )
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    if most_files < options.watchers + 1000:
        parser.error(f"--watchers {options.watchers} needs more open files than the limit of {most_files}")
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    return list(dict.fromkeys(names)), options


def conditions(options: Options) -> str:
    sizes = f"--players {options.players} --watchers {options.watchers} --seconds {options.seconds:g}"
    machine = f"{os.cpu_count()} {platform.machine()} cores, Python {platform.python_version()}"
    return f"`{sizes}{' --profile' * options.profile}`, {machine}, {time.strftime('%Y-%m-%d')}"


def save(out: Path, new: dict[str, Outcome]) -> dict[str, Outcome]:
    known = report.read(out / "results.json") | new
    merged = {name: known[name] for name in SCENARIOS if name in known}
    report.write(out / "results.json", merged)
    (out / "results.md").write_text(report.table(merged) + "\n")
    (out / "chart.svg").write_text(chart.draw(report.rows(merged)))
    return merged


async def bounded(name: str, rig: Rig) -> None:
    limit = 300 + 20 * rig.options.seconds + (10 * rig.options.long if name in LONG else 0)
    async with asyncio.timeout(limit):
        await SCENARIOS[name](rig)


def first_cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return f"{type(error).__name__}: {error}"


def run(waiting: list[str], rig: Rig, outcomes: dict[str, Outcome]) -> None:
    """Takes scenarios off the list until one fails. What that one had measured is saved too."""
    while waiting:
        name, started = waiting.pop(0), time.monotonic()
        outcome = outcomes[name] = Outcome(conditions(rig.options), [], 0)
        rig.figures = outcome.figures
        say(f"== {name}")
        try:
            uvloop.run(bounded(name, rig))
        except BaseException as error:
            outcome.failure = first_cause(error)
            raise
        finally:
            outcome.seconds = round(time.monotonic() - started, 1)
            save(rig.options.out, {name: outcome})
        gc.collect()


def main() -> None:
    waiting, options = parse()
    options.out.mkdir(parents=True, exist_ok=True)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's background job ignores it.
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))  # Stop the servers then too.
    gc.disable()  # A pause here would count as the server's latency.
    outcomes: dict[str, Outcome] = {}
    while waiting:
        try:
            with Rig(options) as rig:
                run(waiting, rig, outcomes)
        except Exception:  # The servers may no longer match the model, so the next scenario gets new ones.
            traceback.print_exc()
    print(report.table(outcomes or save(options.out, {}), options.notes))
    say(f"results.json, results.md and chart.svg are in {options.out}")
    if failed := [name for name, outcome in outcomes.items() if outcome.failure]:
        sys.exit(f"Failed: {', '.join(failed)}")


main()
