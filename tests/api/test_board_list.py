"""The list of boards, by family and in the order in which their numbers count."""

import pytest

from tests.api.caller import refused

IN_ORDER = ["", "1", "1-a", "01", "2", "2-9", "2-10", "3", "10", "20", "a"]


async def listed(admin, **query):
    """Read two at a time."""
    names, after = [], None
    while True:
        page = await admin.get("/v1/boards", limit=2, after=after, **query)
        names += [board["board"] for board in page["boards"]]
        if not (after := page["next"]):
            return names


async def test_a_family_is_listed_alone_by_name_or_as_its_numbers_count(anywhere, board):
    names = [f"{board}-s{end}" for end in IN_ORDER]
    for name in (f"{board}-r", f"{board}-t", *reversed(names)):
        await anywhere.create(name)
    for stem in f"{board}-s", f"{board}-s2":
        own = [name for name in names if name.startswith(stem)]
        assert await listed(anywhere, family=f"{stem}*", order="natural") == own
        assert await listed(anywhere, family=f"{stem}*") == sorted(own)


@pytest.mark.parametrize("query", [{"family": "level"}, {"family": "a b*"}, {"order": "size"}])
async def test_a_family_that_is_no_prefix_and_an_unknown_order_are_refused(admin, query):
    with refused(422, "invalid"):
        await admin.get("/v1/boards", **query)
