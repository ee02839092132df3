"""A mistake in a user's function is an error that names it, and never a crash."""

import types

import numba
import numpy as np
import pytest
from numba.extending import register_jitable

from retrozoo import ENDS_WON, InvalidInputError, ResourceError, solve_compiled
from retrozoo.runtime import resources

helpers = types.ModuleType("helpers")


@numba.njit
def put(out, at, position):
    out[at] = position


helpers.put = put


@register_jitable
def put_unchecked(out, count):
    for at in range(count):
        out[at] = 7


@numba.njit
def depth(number):
    return 0 if number == 0 else 1 + depth(number - 1)


@numba.njit
def ping(number):
    return 0 if number == 0 else pong(number + 1)


@numba.njit
def pong(number):
    return 0 if number == 0 else ping(number + 1)


@numba.njit("uint8(uint8)")
def low_byte(number):
    return number


@numba.njit
def faulty(position, out):
    """Counts down from 100 n + 50 to 100 n, where it makes mistake n."""
    out[0] = position - 1
    if position % 100:
        return 1
    mistake = position // 100
    if mistake == 1:
        for at in range(1 << 40):
            out[at] = at
    elif mistake == 2:
        put(out, 1 << 40, 0)
    elif mistake == 3:
        helpers.put(out, -(1 << 40), 0)
    elif mistake == 4:
        put_unchecked(out, 100_000)
    elif mistake == 5:
        return out.size + 1
    elif mistake == 6:
        return -1
    elif mistake == 7:
        return 2
    elif mistake == 8:
        raise ValueError("no such piece")
    elif mistake == 9:
        return 1 // (position - 900)
    elif mistake == 10:
        return depth(-1)
    elif mistake == 11:
        return ping(1)
    elif mistake >= 12:
        out[0] = np.random.randint(1 << 40, 1 << 50) * 100
        return 1
    return ENDS_WON if depth(3000) + low_byte(position + 256) == 3000 else 0


MISTAKES = {
    1: r"faulty\(100, out\) raised IndexError.*room for 4,096 moves",
    2: r"faulty\(200, out\) raised IndexError",
    3: r"faulty\(300, out\) raised IndexError",
    4: r"faulty\(400, out\) wrote past the end",
    5: "returned 4097, which is too many moves",
    6: "returned -1, which is not a number of moves",
    7: r"returned 2, but never set out\[1\]",
    8: r"raised ValueError\('no such piece'\)",
    9: "raised ZeroDivisionError",
    10: r"faulty\(1000, out\) raised RecursionError",
    11: r"faulty\(1100, out\) raised RecursionError",
    12: "different answers for position",
}


@pytest.mark.parametrize(("mistake", "words"), MISTAKES.items())
def test_a_mistake_is_named_with_its_position(mistake, words):
    with pytest.raises(InvalidInputError, match=words):
        solve_compiled(100 * mistake + 50, faulty)


def test_recursive_and_declared_helpers_keep_their_meaning():
    assert solve_compiled(50, faulty)[0].outcome == "win"


@numba.njit
def fickle(position, out, ring=5000):
    """Every position of a ring is reached, but now and then by another move."""
    out[0] = (position + 1) % ring
    out[1] = (position + (2 if np.random.random() < 0.999 else 3)) % ring
    return 2


@pytest.mark.parametrize("threads", [1, 7])
def test_a_rarely_nondeterministic_function_is_caught(threads):
    with pytest.raises(InvalidInputError, match="fickle gave different answers"):
        solve_compiled(0, fickle, threads=threads)  # it passes by chance once in three million


WRONG_FUNCTIONS = {
    "with @numba.njit": lambda position, out: 0,
    "not None": None,
    "does not compile as expand": numba.njit(lambda position: 0),
    "Untyped global name 'input'": numba.njit(lambda position, out: input()),
    "returns float64": numba.njit(lambda position, out: position / 2),
    "returns none": numba.njit(lambda position, out: None),
    "returns bool": numba.njit(lambda position, out: position > 0),
    r"declared for \(int32": numba.njit("int64(int32, int64[:])")(lambda position, out: 0),
    r"declared for \(int64": numba.njit("int64(int64, uint8[:])")(lambda position, out: 0),
}


@pytest.mark.parametrize(("words", "expand"), WRONG_FUNCTIONS.items())
def test_a_function_of_the_wrong_kind_is_refused(words, expand):
    with pytest.raises(InvalidInputError, match=words):
        solve_compiled(0, expand)


@pytest.mark.parametrize(
    "options",
    [{"start": 2**63}, {"start": 1.0}, {"threads": 0}, {"memory": "lots"}, {"max_moves": 0}],
    ids=str,
)
def test_a_bad_argument_is_refused(options):
    with pytest.raises(InvalidInputError, match=f"{next(iter(options))}|int64"):
        solve_compiled(**{"start": 50, "expand": faulty} | options)


@numba.njit("int32(int64, int64[:])")
def fan_out(position, out):
    """0 has 5,000 moves that lose at once. From a negative position the game has no end."""
    for move in range(5000 if position == 0 else 2 * (position < 0)):
        out[move] = 2 * position - move if position else move + 1
    return 5000 if position == 0 else 2 if position < 0 else ENDS_WON


def test_max_moves_makes_room_for_more():
    with pytest.raises(InvalidInputError, match="max_moves"):
        solve_compiled(0, fan_out)
    assert str(solve_compiled(0, fan_out, max_moves=5000)[0]) == "loss in 1 ply"


def test_an_endless_game_stops_before_memory_runs_out(monkeypatch):
    with pytest.raises(ResourceError, match=r"needs at least .* only 1 MB is allowed"):
        solve_compiled(-1, fan_out, memory="1M")
    monkeypatch.setattr(resources, "usable_memory", lambda: 150_000_000)
    with pytest.raises(ResourceError, match=r"at least [\d,]{7,9} positions .* is available"):
        solve_compiled(-1, fan_out, threads=1)
