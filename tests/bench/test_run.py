"""The benchmark at tiny sizes. No test looks at how fast anything was."""

import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

ROOT = Path(__file__).parents[2]


def bench(out, *arguments):
    command = [sys.executable, "-m", "bench", "--quick", "--out", out, *arguments]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=300)


def saved(out):
    return json.loads((out / "results.json").read_text())


def test_a_run_compares_live_with_the_recipe_in_a_table_a_file_and_a_chart(tmp_path):
    run = bench(tmp_path, "submit", "reads", "hot", "arrays", "around")

    assert run.returncode == 0, run.stderr
    assert run.stdout.startswith("| Measure | live | recipe |")
    results = saved(tmp_path)
    assert list(results) == ["submit", "reads", "hot", "arrays", "around"]
    for outcome in results.values():
        assert {figure["system"] for figure in outcome["figures"] if figure["value"]} == {"live", "recipe"}
    [submissions] = [line for line in run.stdout.splitlines() if "Single submissions" in line]
    assert all(part in submissions for part in ("×)", "worker", "recorder", "Redis", "load generator"))
    assert "Top-100 reads" in ElementTree.parse(tmp_path / "chart.svg").getroot().itertext()


def test_a_wrong_answer_fails_its_scenario_and_leaves_earlier_results(tmp_path):
    faulty = tmp_path / "faulty.py"
    faulty.write_text((ROOT / "bench/recipe.py").read_text().replace("rank=place + 1", "rank=place + 2"))

    assert bench(tmp_path, "top", "--only", "recipe").returncode == 0
    earlier = saved(tmp_path)["top"]
    run = bench(tmp_path, "reads", "--recipe", faulty, "--only", "faulty")

    assert run.returncode == 1
    assert "**reads failed**: Wrong: expected a rank from" in run.stdout
    results = saved(tmp_path)
    assert results["reads"]["figures"] == []
    assert results["top"] == earlier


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
