"""What a webhook says in Discord and Slack."""

import json
import re
from datetime import UTC, datetime

import pytest

from live.events.webhooks import messages
from live.wire import FeedEvent, Rules

ADA, BO = {"player": "ada", "name": "Ada", "score": 81.5, "rank": 1}, {"player": "erased-1f", "score": 90}
LAPS = Rules(title="Monza", format="time", decimals=3)
UNRULY = "@everyone <@1> <!here> **b** _i_\n# h"


def sent(form, kind, data, rules=LAPS):
    event = FeedEvent("evt_1", kind, datetime.now(UTC), {"board": "monza", "period": "S1", **data})
    return json.loads(messages.body(form, event, rules))


@pytest.mark.parametrize(
    ("kind", "data", "text"),
    [
        ("period.final", {"total": 1, "top": [ADA]}, "S1 is final, with 1 player.\n#1  Ada  1:21.500"),
        ("period.revised", {}, "the final results of S1 were changed."),
        ("period.final", {"period": "all", "total": 2}, "the results are final, with 2 players."),
        ("period.revised", {"period": "all"}, "the final results were changed."),
        ("score.held", ADA, "a score of 1:21.500 by Ada is held for review."),
        ("board.frozen", {}, "the standings are frozen."),
        ("board.thawed", {}, "the standings are live again."),
        ("leader.changed", {"entry": ADA, "previous": BO}, "Ada takes the lead from (erased) with 1:21.500."),
        (
            "player.overtaken",
            ADA | {"by": "cy", "rank": 2, "group": "league/gold/7"},
            "cy passed Ada, who is now #2 in their gold cohort.",
        ),
    ],
)
def test_every_event_reads_as_a_sentence(kind, data, text):
    assert sent("slack", kind, data)["text"] == f"Monza: {text}"


@pytest.mark.parametrize("name", [UNRULY, "[a](https://a.example) ||s|| `c` ~~d~~", "> :smile: \\*\u202e"])
def test_a_name_mentions_nobody_and_formats_nothing(name):
    data, rules = {"entry": ADA | {"name": name}, "previous": None}, Rules(title=name)
    discord, slack = (sent(form, "leader.changed", data, rules) for form in ("discord", "slack"))
    assert (discord["allowed_mentions"], slack["mrkdwn"]) == ({"parse": []}, False)
    assert not re.search(r"[*_~`|<>#\[\]]", re.sub(r"\\.", "", discord["content"]))
    assert not re.search("[<>]", slack["text"])
    for text in discord["content"], slack["text"]:
        assert not re.search(r"@\w|://|:\w|\n|\u202e", text)


@pytest.mark.parametrize("letters", ["*", "😀", "&", ".𝒂", "@"])
def test_the_longest_message_fits_both_services(letters):
    """Discord takes 2,000 UTF-16 units, and Slack splits a message at 4,000 characters."""
    row = {"player": "p", "name": letters * 200, "score": -9007199254740.991, "rank": 10}
    data, rules = {"total": 10**9, "top": [row] * 10}, Rules(title=letters * 200, decimals=3)
    assert len(sent("discord", "period.final", data, rules)["content"].encode("utf-16-le")) <= 2 * 2000
    assert len(sent("slack", "period.final", data, rules)["text"]) <= 4000
