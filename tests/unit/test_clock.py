import time

from live.clock import SECOND, Clock, Ids

START = 1_800_000_000 * SECOND


class SetClock(Clock):
    time = START

    def now(self):
        return self.time


def test_stamps_rise_while_the_clock_stands_or_slips_a_little():
    clock = SetClock()
    assert [clock.stamp(10), clock.stamp()] == [START, START + 10]
    clock.time -= SECOND // 2
    assert clock.stamp() == START + 11


def test_stamps_follow_a_clock_that_is_set_back():
    clock = SetClock()
    clock.stamp()
    clock.time -= 2 * SECOND
    assert [clock.stamp(), clock.stamp()] == [clock.time, clock.time + 1]


def test_stamps_far_ahead_of_the_clock_are_not_taken_for_a_step_back():
    clock = SetClock()
    clock.stamp(5 * SECOND)
    assert clock.stamp() == START + 5 * SECOND


def test_stamps_are_given_back_unless_later_ones_are_in_use():
    clock = SetClock()
    clock.give_back(clock.stamp(1000), 1000)
    refused, accepted = clock.stamp(1000), clock.stamp()
    clock.give_back(refused, 1000)
    assert (refused, clock.stamp()) == (START, accepted + 1)


def test_the_clock_moves_only_as_far_as_a_round_trip_proves(monkeypatch):
    monkeypatch.setattr(time, "time_ns", lambda: START * 1000)
    clock, asked, answered = Clock(), (START - 100) * 1000, START * 1000
    for redis_ahead, ahead in (-50, 0), (5000, 5000), (4950, 5000), (-5000, -4900):
        clock.correct(START + redis_ahead, asked, answered)
        assert clock.now() == START + ahead


def test_ids_differ_between_processes_at_one_instant_and_sort_by_time():
    made = [ids.new(at) for at in (9, 10, START) for ids in (Ids(), Ids()) for _ in range(20)]
    assert len(set(made)) == 120
    assert [Ids.time_of(each) for each in sorted(made)] == [9] * 40 + [10] * 40 + [START] * 40
