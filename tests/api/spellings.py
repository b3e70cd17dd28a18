"""Names that people type otherwise than they were stored, and whom each search must find."""

NAMED = {
    "curly": "Seán O\u2019Brien",
    "straight": "D'Arcy  Smith-Jones",
    "korean": "김민준",
    "japanese": "佐藤花子",
    "spaced": "山田\u3000太郎",
    "tagged": "<KR>东方Alice",
    "symbols": "???",
}
UNNAMED = ["Grace O\u2019Malley", "이서연"]
FINDS = {
    "curly": ["O'Brien", "obrien", "sean  o'b", " Brien "],
    "straight": ["D\u2019Arcy Smith", "smith jones"],
    "korean": ["민준", "김 민준", "미"],
    "japanese": ["花子", "佐藤 花子"],
    "spaced": ["太郎", "山田太郎"],
    "tagged": ["<", "<kr", "alice"],
    "symbols": ["?"],
    "Grace O\u2019Malley": ["O'Malley", "grace  o"],
    "이서연": ["서연"],
}


async def submit_spellings(board):
    players = [{"player": player, "name": name} for player, name in NAMED.items()]
    await board.post(
        "scores", [each | {"score": 0} for each in (*players, *({"player": p} for p in UNNAMED))]
    )


async def check_spellings(board):
    for player, texts in FINDS.items():
        for text in texts:
            page = await board.get("search", q=text)
            assert [entry["player"] for entry in page["entries"]] == [player], text
