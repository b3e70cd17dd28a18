"""Whatever points into the manual leads somewhere, and the manual leaves no part of the API out."""

import re
import subprocess

import pytest

from live.ranking.submissions import REFUSALS
from live.wire import Rules, Submission
from tests.docs.runner import ROOT

PAGES = [
    *ROOT.glob("*.md"),
    *ROOT.glob("docs/**/*.md"),
    *ROOT.glob("*/README.md"),
    *ROOT.glob("clients/*/*.md"),
]


def prose(page):
    return re.sub(r"^ *```.*?```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """The file and the anchor of each link within the repository."""
    for path, anchor in re.findall(r"]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose(page)):
        yield (page.parent / path).resolve() if path else page, anchor


def test_every_link_leads_to_a_file_and_a_heading():
    broken = [
        f"{page.name}: {target.name}#{anchor}"
        for page in PAGES
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_the_readme_lists_every_page():
    assert set(ROOT.glob("docs/**/*.md")) - {target for target, _ in links(ROOT / "README.md")} == set()


def test_every_page_that_a_source_file_names_exists():
    folders = ["live", "static", "deploy", "clients", "scripts", "tests", "docker-compose.yml"]
    command = ["grep", "-rhoIE", r"docs/[a-z/-]+\.md", *folders]
    named = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout.split()
    assert [page for page in named if not (ROOT / page).exists()] == []


@pytest.mark.parametrize(
    "names",
    [Rules.__struct_encode_fields__, Submission.__struct_fields__, REFUSALS],
    ids=["board fields", "submission fields", "refusals"],
)
def test_the_api_reference_names_them_all(names):
    reference = (ROOT / "docs/api.md").read_text()
    assert [name for name in names if f"`{name}`" not in reference] == []
