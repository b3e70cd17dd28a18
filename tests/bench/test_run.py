"""The benchmark at tiny sizes. No test looks at how fast anything was."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

ROOT = Path(__file__).parents[2]
COMPARED = ["submit", "reads", "hot", "arrays", "around"]


def bench(out, *arguments):
    command = [sys.executable, "-m", "bench", "--quick", "--seconds", "0.1", "--out", out, *arguments]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=300)


def saved(out):
    return json.loads((out / "results.json").read_text())


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    out = tmp_path_factory.mktemp("bench")
    run = bench(out, *COMPARED, "friends", "levels")
    assert run.returncode == 0, run.stderr
    return out, run.stdout


def test_a_run_compares_live_with_the_recipe_in_a_table_a_file_and_a_chart(first_run):
    out, printed = first_run

    assert printed.split()[:6] == ["|", "Measure", "|", "live", "|", "recipe"]
    results = saved(out)
    assert list(results) == [*COMPARED[:4], "friends", "around", "levels"]
    for name in COMPARED:
        assert {figure["system"] for figure in results[name]["figures"] if figure["value"]} == {
            "live",
            "recipe",
        }
    table = (out / "results.md").read_text().splitlines()
    [submissions] = [line for line in table if "Single submissions answered" in line]
    parts = ("×)", "tables caught up", "worker", "recorder", "Redis", "load generator")
    assert all(part in submissions for part in parts)
    assert "Top-100 reads" in ElementTree.parse(out / "chart.svg").getroot().itertext()


def test_many_boards_are_given_as_a_ratio_to_one(first_run):
    figures = {figure["measure"]["name"]: figure for figure in saved(first_run[0])["levels"]["figures"]}

    ratio = figures["Single submissions over 10 boards, against one"]
    one = figures["Single submissions on one board"]["value"]
    assert ratio["note"].startswith(f"{ratio['value'] * one:,.0f} against {one:,.0f} a second")


def test_a_wrong_answer_fails_its_scenario_and_leaves_earlier_results(first_run, tmp_path):
    faulty = tmp_path / "faulty.py"
    faulty.write_text((ROOT / "bench/recipe.py").read_text().replace("rank=place + 1", "rank=place + 2"))
    shutil.copy(first_run[0] / "results.json", tmp_path)

    run = bench(tmp_path, "reads", "--recipe", faulty, "--only", "faulty")

    assert run.returncode == 1
    assert "**reads failed**: Wrong: expected a rank from" in run.stdout
    results = saved(tmp_path)
    assert results["reads"]["figures"] == []
    assert results["submit"] == saved(first_run[0])["submit"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["fastest"], "no scenario is called fastest"),
        (["--recipe", "absent.py"], "no such file: absent.py"),
        (["--seconds", "-1"], "--seconds: expected a number above 0"),
    ],
)
def test_a_bad_argument_is_named(tmp_path, arguments, cause):
    run = bench(tmp_path, *arguments)

    assert run.returncode == 2
    assert cause in run.stderr
