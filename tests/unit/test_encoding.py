from live.ranking import commands, effects, player_commands
from live.ranking.commands import HeldSubmission, Line, Trace
from live.ranking.effects import Origin
from live.ranking.encoding import encode, encode_commands, pack, read_entry, unpack, write_entry

NOT_TEXT = b"\x00\xff\x80"
LINE = Line("1", "undo", "key", "Zoë", "{}", NOT_TEXT, ("0",))
EVERY_EFFECT = [
    effects.Changed("all+", (b"ada",), (b"",), (NOT_TEXT,)),
    effects.Named(True, (b"ada",), (b"",), ("Zoë".encode(),)),
    effects.Seen(2**53 - 1, (b"ada",), (NOT_TEXT,)),
    effects.Sequenced((b"ada",), (NOT_TEXT,)),
    effects.Pinned("zoë", True),
    effects.Attempted(False, "zoë", 3),
    effects.Banned(True, "zoë", False),
    effects.Held("zoë", "max", HeldSubmission("1", "{}", "all S1"), NOT_TEXT),
    effects.Decided("1"),
    effects.Noted("zoë", LINE, (Trace("all+", b"eu\0", b"", NOT_TEXT),), False),
    effects.Overtaken("zoë"),
    effects.Amended("zoë", "S1", "é", NOT_TEXT, b""),
    effects.Erased("zoë"),
    effects.Begun("zoë", "1", NOT_TEXT),
    effects.Finished("zoë"),
    effects.Announced("all", "", b"{}"),
    effects.CopyDropped(),
    effects.BoardChanged(b"{}", 255, 0, True),
    effects.BoardDeleted(2**62),
    effects.DocumentChanged("revoked", "é", "1", 5),
]


def test_effects_come_back_in_order_with_text_as_text_and_bytes_as_bytes():
    (section,) = read_entry(write_entry(5, *EVERY_EFFECT))
    assert (section.at, section.effects) == (5, EVERY_EFFECT)


def test_an_entry_has_a_section_for_each_shard():
    sections = [
        (Origin(2**62, ((-1, 0), (1, 3)), 9, True), EVERY_EFFECT[:2]),
        (Origin(2, ((1, 0),), 0, False), EVERY_EFFECT[2:]),
    ]
    entry = pack(7) + b"".join(encode(origin) + encode(own) for origin, own in sections)
    assert [*read_entry(entry)] == [(7, *section) for section in sections]


def test_an_entry_that_a_journal_holds_today_stays_readable():
    entry = b"\x07\x94\x01\x91\x92\xff\x00\x00\xc3\x91\x94\xa6Banned\xc2\xa3ada\xc3"
    assert [*read_entry(entry)] == [(7, Origin(1, ((-1, 0),), 0, True), [effects.Banned(False, "ada", True)])]


def test_a_command_names_itself_and_leaves_out_defaults():
    sent = unpack(encode(player_commands.Rename("ada", "")))
    assert sent == {b"command": b"Rename", b"player": b"ada", b"name": b""}


def test_scores_go_side_by_side_with_false_for_what_they_lack():
    command = commands.Scores(commands.Manner(("all",)))
    command.add(commands.Score("ada", 0, 5))
    command.add(commands.Score("bo", 1, 6, "Bo", NOT_TEXT, commands.Extras(groups=["eu"])))
    count, manner, rows = unpack(b"\x93" + encode_commands([command]))
    assert (count, unpack(manner), command.size, command.cost) == (2, {b"periods": (b"all",)}, 2, 3)
    assert rows == (b"ada", 0, 5, False, False, False, b"bo", 1, 6, b"Bo", NOT_TEXT, {b"groups": (b"eu",)})


def test_bytes_are_written_as_the_text_that_lua_reads():
    assert pack(b"\xff") == b"\xa1\xff"
