"""Puts a script together from Lua files.

A file's heading says what it uses of the others, and what they may use of it:

    -- Takes from shard: key emit
    -- Offers: set_fact

It defines what it offers without `local`. Here each file becomes a block, and those names become locals of
the whole script, so a call to another file costs what one within a file does. A heading may also say
"Seldom needed": see `lua/seldom.lua`.
"""

import re
from hashlib import sha1
from pathlib import Path

from live.ranking import facts

FOLDER = Path(__file__).with_name("lua")
_FROM_PYTHON = {
    "facts.py": f"""-- Offers: PLAYER_HASHES
PLAYER_HASHES = '{" ".join(facts.hashes(recorded=True) + facts.hashes(recorded=False))}'"""
}


class Script:
    def __init__(self, name: str, *commands: Path) -> None:
        """`commands` are files that add to the table of commands, and that nobody need take anything from."""
        shebang, body = _read(name).split("\n", 1)
        blocks: dict[str, None] = {}
        for source in *(file.read_text() for file in commands), body:
            _add(source, blocks)
        shared = ", ".join(name for source in blocks for name in _offers(source))
        seldom, lines = _read("seldom"), [shebang, f"local {shared}" if shared else ""]
        for block in sorted(blocks, key=seldom.__ne__):
            waits = seldom in blocks and "\n-- Seldom needed.\n" in block
            lines.append(f"define_later(function()\n{block}\nend)" if waits else f"do\n{block}\nend")
        self.source = "\n".join(lines).encode()
        self.sha = sha1(self.source).hexdigest()


def _read(name: str) -> str:
    return _FROM_PYTHON.get(name) or (FOLDER / f"{name}.lua").read_text()


def _offers(source: str) -> list[str]:
    return " ".join(re.findall(r"^-- Offers: (.*)", source, re.MULTILINE)).split()


def _add(source: str, blocks: dict[str, None]) -> None:
    """After the files that it takes from."""
    for file, names in re.findall(r"^-- Takes from (\S+): (.*)", source, re.MULTILINE):
        if missing := set(names.split()).difference(_offers(other := _read(file))):
            raise LookupError(f"{file} does not offer {', '.join(missing)}")
        if other not in blocks:
            _add(other, blocks)
    blocks[source] = None
