from zlib import crc32

import pytest

from live.ranking.addresses import Address, by_shard, is_grouped, is_public, shard_of, stored_id


@pytest.mark.parametrize("public", [False, True])
@pytest.mark.parametrize("group", ["", "eu", "~a+", "é"])
@pytest.mark.parametrize("period", ["all", "2027-W01", "S3"])
def test_a_ladder_and_a_prefix_give_the_address_back(period, group, public):
    address = Address(period, group, public)
    assert Address.parse(address.ladder, address.prefix) == address
    assert is_grouped(address.ladder) == bool(group)


def test_groups_share_a_ladder_in_which_none_lies_inside_another():
    short, long = Address("all", "a"), Address("all", "ab")
    assert short.ladder == long.ladder != Address("all").ladder
    assert short.prefix + b"\xff" < long.prefix


def test_the_public_copy_has_an_id_of_its_own():
    assert stored_id(7, False) == 7
    assert [is_public(stored_id(7, public)) for public in (False, True)] == [False, True]


def test_a_players_shard_is_the_one_that_stored_ids_were_routed_by():
    assert shard_of("zoë".encode(), 7) == crc32("zoë".encode()) % 7


def test_players_are_split_by_shard_in_their_order_whether_text_or_bytes():
    players = [f"zoë{number % 20}" for number in range(50)]
    shards = [shard_of(player.encode(), 4) for player in players]
    expected = {shard: [index for index, own in enumerate(shards) if own == shard] for shard in shards}
    assert by_shard(players, 4) == by_shard([player.encode() for player in players], 4) == expected
