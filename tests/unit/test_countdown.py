from live.ranking.countdown import Contender, Countdown, Placing, Plan


def countdown(*best_first, on_screen=0):
    """A score and a player each: with ! if they stand as they were shown, ? if they have changed since."""
    contenders = [
        Contender(each[1], each[:2].encode(), each[-1] in "!?", each[-1] == "!") for each in best_first
    ]
    return Countdown(contenders, lambda rung: rung[:1], on_screen)


def placing(contender, rank, place):
    return Placing(contender[1], rank, place, contender.encode())


def test_a_step_is_a_rank_with_all_who_share_it():
    reached = [placing("3d", 4, 4), placing("2c", 2, 3), placing("2b", 2, 2)]
    assert countdown("1a", "2b", "2c", "3d").plan(2) == Plan([], [], reached)


def test_skipping_spares_a_tie_that_reaches_the_place():
    assert countdown("1a", "2b", "2c", "2d", "3e").plan(None, until=3).reached == [placing("3e", 5, 5)]


def test_what_has_changed_behind_the_countdown_is_put_right_before_the_next_place():
    now = countdown("1a?", "2b", "3c!", "3d", "4e!", "5f?", on_screen=2)
    assert (now.covered, now.waiting) == (2, 4)
    assert now.plan(1) == Plan(["a"], [placing("5f", 6, 6), placing("3d", 3, 4)], [placing("2b", 2, 2)])
    assert now.plan(2).covered_again == []
