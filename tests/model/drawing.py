"""Draws the settings of a game's rounds."""

from datetime import timedelta

GRACES = ["PT0M", "PT45M", "PT105M", "PT1485M"]
"""None of them ends while the clock runs, from half past to a quarter to."""
WINDOWS = [
    ["all"],
    ["daily"],
    ["all", "daily"],
    ["daily", "all"],
    ["season", "all"],
    ["weekly", "daily", "all"],
    ["season", "daily"],
    ["all", "daily", "weekly", "monthly", "season"],
]
TIMEZONES = ["UTC", "UTC", "Europe/Berlin", "America/New_York"]
TIERS = ["bronze", "silver", "top tier/1"]
EXACT_TOP = 100


class Settings:
    """What the rounds must have in common is drawn once."""

    def __init__(self, dice, now):
        self.dice, self.now = dice, now
        self.windows, self.order = dice.choice(WINDOWS), dice.pick("desc", "desc", "asc")
        self.timezone = dice.choice(TIMEZONES)

    def any_board(self, windows):
        dice = self.dice
        rules = {"public": True, "windows": windows, "timezone": self.timezone, "grace": dice.choice(GRACES)}
        rules |= {"ties": dice.pick("earliest", "shared"), "shards": dice.pick(1, 1, 1, 3, 4)}
        return rules | ({"notify": {"top": dice.randint(1, 3)}} if dice.chance(0.5) else {})

    def round(self):
        dice, hour = self.dice, self.now.replace(minute=0, second=0, microsecond=0)
        rules = self.any_board(self.windows) | {
            "order": self.order,
            "keep": dice.pick("best", "latest", "sum"),
            "player_submit": True,
            "open_groups": ["eu", "a:b"],
            "dedupe_for": "P365D",
        }
        if dice.chance(0.5):
            rules |= {"decimals": dice.pick(0, 2), "subscores": dice.subscores()}
        seldom = {
            "limits": dice.pick({"max": 1000}, {"min": -1, "max_gain": 2}, {"max_gain": 3}),
            "max_attempts": dice.randint(2, 6),
            "opens_at": (hour - timedelta(hours=3)).isoformat(),
            "history": False,
            "exact_top": EXACT_TOP,
        }
        rules |= {
            field: value for field, value in seldom.items() if dice.chance(0.3 if field == "limits" else 0.12)
        }
        if dice.chance(0.3):
            rules["replays"] = {"top": dice.randint(1, 3)}
        if self.windows != ["all"] and dice.chance(0.45):
            rules["league"] = self.league()
        return rules

    def league(self):
        dice, size = self.dice, self.dice.randint(2, 5)
        tiers = dice.pick(TIERS, TIERS, TIERS[:2], TIERS[::2], TIERS[::-1])
        rules = {"size": size, "tiers": tiers, "promote": size // 2, "relegate": dice.randint(0, 1)}
        if dice.chance(0.3):
            rules |= {move: [dice.randint(0, size // 2) for _ in tiers] for move in ("promote", "relegate")}
        if merged := {tier: dice.choice(tiers) for tier in TIERS if tier not in tiers}:
            rules["merged"] = merged
        return rules | ({"min_score": dice.randint(0, 3)} if dice.chance(0.4) else {})

    def crowded(self):
        """For so many players that only the leaders are kept in order."""
        left_out = "limits", "notify", "replays", "decimals", "subscores"
        rules = {field: value for field, value in self.round().items() if field not in left_out}
        windows = self.windows[:2] if "season" not in self.windows[2:] else self.windows[-2:]
        return rules | {"exact_top": EXACT_TOP, "windows": windows}
