"""The body of a webhook's request: the event itself, or a message for Discord or Slack.

Names are cut short, which keeps the longest message under Discord's limit of 2,000 characters.
"""

import html
import re
import unicodedata
from collections.abc import Callable
from decimal import Decimal

from live import codec
from live.events.notices import Data
from live.events.tables.webhook_rows import Format
from live.ranking import leagues
from live.ranking.scores import as_time
from live.wire import ERASED, FeedEvent, Rules

TEST = "webhook.test"
_LONGEST_NAME = 40
_BREAK = "\u200b"
"""Has no width, but ends a mention, a link or an emoji's code."""
_DIRECTIONS = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}


def body(form: Format, event: FeedEvent, rules: Rules) -> bytes:
    if form == "discord":
        content = _Writer(rules, _for_discord).message(event)
        return codec.to_json({"content": content, "allowed_mentions": {"parse": []}})
    if form == "slack":
        text = _Writer(rules, _for_slack).message(event)
        return codec.to_json({"text": text, "mrkdwn": False, "unfurl_links": False, "unfurl_media": False})
    return codec.to_json(event)


def _plain(text: str) -> str:
    """One short line that cannot turn the text after it around, and in which nothing links."""
    kept = "".join(c for c in " ".join(text.split()) if unicodedata.bidirectional(c) not in _DIRECTIONS)
    short = kept if len(kept) <= _LONGEST_NAME else kept[: _LONGEST_NAME - 1] + "…"
    return re.sub(r"[@:]|\.(?=\w)", rf"\g<0>{_BREAK}", short)


def _for_discord(text: str) -> str:
    return re.sub(r"[\\*_~`|<>#\[\]()+.-]", r"\\\g<0>", _plain(text))


def _for_slack(text: str) -> str:
    return html.escape(_plain(text), quote=False)


class _Writer:
    def __init__(self, rules: Rules, escape: Callable[[str], str]) -> None:
        self._rules = rules
        self._escape = escape

    def message(self, event: FeedEvent) -> str:
        if event.type == TEST:
            return "This is a test from live. The webhook works."
        title = self._escape(self._rules.title or event.data["board"])
        return f"{title}: {self._news(event.type, event.data)}"

    def _news(self, kind: str, data: Data) -> str:
        match kind:
            case "period.final":
                players = f"{data['total']:,} player{'s' * (data['total'] != 1)}"
                what = "the results are" if data["period"] == "all" else f"{data['period']} is"
                return self._above_podium(f"{what} final, with {players}.", data)
            case "period.revised":
                of_period = "" if data["period"] == "all" else f" of {data['period']}"
                return self._above_podium(f"the final results{of_period} were changed.", data)
            case "score.held":
                return f"a score of {self._score(data)} by {self._who(data)} is held for review."
            case "board.frozen":
                return "the standings are frozen."
            case "board.thawed":
                return "the standings are live again."
            case "leader.changed":
                former = f" from {self._who(data['previous'])}" if data["previous"] else ""
                return f"{self._who(data['entry'])} takes the lead{former} with {self._score(data['entry'])}."
        tier = leagues.tier_of(data["group"] or "")
        where = f" in their {self._escape(tier)} cohort" if tier else ""
        return (
            f"{self._who(data, 'by', 'by_name')} passed {self._who(data)}, who is now #{data['rank']}{where}."
        )

    def _above_podium(self, news: str, data: Data) -> str:
        rows = (f"#{row['rank']}  {self._who(row)}  {self._score(row)}" for row in data.get("top", ()))
        return "\n".join([news, *rows])

    def _who(self, part: Data, id_field: str = "player", name_field: str = "name") -> str:
        player = part[id_field]
        return self._escape(part.get(name_field) or ("(erased)" if player.startswith(ERASED) else player))

    def _score(self, part: Data) -> str:
        score, decimals = part["score"], self._rules.decimals
        if self._rules.format == "time":
            return as_time(score, decimals)
        return f"{Decimal(str(score)):,.{decimals}f}" if decimals else f"{score:,}"
