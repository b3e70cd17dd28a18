"""The hidden columns that order a derived board's equal totals.

A tiebreak is written as a string of bits that sorts first for whoever is ahead, and is cut off where its
columns end. Countback alone has all the columns. With any other choice the last column says which that is,
so two rungs tell by themselves why one is ahead, even in a period that became final under another rule.
Values are given in millionths, so the bits stay as they are when a board gets more decimals.
"""

from collections.abc import Iterable, Mapping, Sequence

from live.wire import Tiebreak

COLUMNS = 8
DECIMALS = 6
_BITS = 55
_COUNTBACK: tuple[Tiebreak, ...] = ("countback",)
_LATEST: tuple[Tiebreak, ...] = ("latest",)
_COUNTBACK_ALONE = _COUNTBACK * COLUMNS
_OTHERS = ((), _LATEST * 7, _COUNTBACK * 4 + _LATEST * 3, _LATEST * 4 + _COUNTBACK * 3)
"""What each column holds, by the number in the last column. No countback ends in so many zeros."""
_NUMBERS = {tuple(dict.fromkeys(held)): number for number, held in enumerate(_OTHERS)}
_INVERTED = str.maketrans("01", "10")


def columns(keys: Mapping[Tiebreak, str]) -> list[int]:
    """From the bits of each tiebreak, in the order in which they apply. No column is negative."""
    number = _NUMBERS.get(tuple(keys))
    held, bits = _COUNTBACK_ALONE if number is None else _OTHERS[number], ""
    for tiebreak, key in keys.items():
        room = held.count(tiebreak) * _BITS
        bits += key[:room].ljust(room, "1")  # Having no further result sorts after having any.
    if number is not None:
        bits = bits.ljust((COLUMNS - 1) * _BITS, "1") + f"{number:0{_BITS}b}"
    return [int(bits[at : at + _BITS], 2) for at in range(0, len(bits), _BITS)]


def deciding(one: Sequence[int], other: Sequence[int]) -> Tiebreak | None:
    """The tiebreak that tells two entries' columns apart, if any does."""
    held = _OTHERS[one[-1]] if one[-1] < len(_OTHERS) else _COUNTBACK_ALONE
    return next((tiebreak for tiebreak, ours, theirs in zip(held, one, other) if ours != theirs), None)


def countback_of_places(places: Mapping[int, int]) -> str:
    """Sorts first whoever has more first places, then more seconds, and so on.

    For each place taken it holds the step from the one before and, inverted, how often it was taken.
    """
    bits, before = list[str](), 0
    for place in sorted(places)[: COLUMNS * _BITS // 2]:
        bits += _small(place - before), _small(places[place]).translate(_INVERTED)
        before = place
    return "".join(bits)


def countback_of_costs(costs: Mapping[int, int]) -> str:
    """The same for how often each value was scored, where the lowest is the best."""
    bits, before = list[str](), None
    for cost in sorted(costs)[: COLUMNS * _BITS // 3]:
        step = _signed(cost) if before is None else _amount(cost - before)
        bits += "0", step, _small(costs[cost]).translate(_INVERTED)
        before = cost
    return "".join(bits)


def latest(results: Iterable[tuple[int, int]]) -> str:
    """Sorts first whoever did better in the last round, then in the one before. Any result beats none.

    Each result is how many rounds back it lies, from 1, and a number that is lower for a better one.
    """
    bits, before = list[str](), 0
    for back, result in sorted(results)[: COLUMNS * _BITS // 4]:
        bits += "0", _small(back - before), _signed(result)
        before = back
    return "".join(bits)


def _small(number: int) -> str:
    """Elias's gamma code with ones for the length, so that codes sort as their numbers do. From 1."""
    digits = f"{number:b}"[1:]
    return "1" * len(digits) + "0" + digits


def _large(number: int) -> str:
    """Elias's delta code, which is shorter for a lap time."""
    return _small(number.bit_length()) + f"{number:b}"[1:]


def _amount(millionths: int) -> str:
    """From 0. After the whole part come three decimals at a time, as far as there are any."""
    whole, fraction = divmod(millionths, 10**DECIMALS)
    coarse, fine = divmod(fraction, 1000)
    return _large(whole + 1) + (
        f"1{coarse:010b}1{fine:010b}" if fine else f"1{coarse:010b}0" if coarse else "0"
    )


def _signed(millionths: int) -> str:
    return "1" + _amount(millionths) if millionths >= 0 else "0" + _amount(-millionths).translate(_INVERTED)
