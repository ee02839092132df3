"""The short path through the compiler gives the results that Python gives."""

from typing import NamedTuple

import numba
import numpy as np
import pytest

from retrozoo.jit.compile import inline, kernel

GRID = np.arange(24, dtype=np.int16).reshape(2, 3, 4)


class Inner(NamedTuple):
    flag: bool
    grid: np.ndarray


class Outer(NamedTuple):
    scale: float
    inner: Inner
    pair: tuple[int, int]


@inline
def read(outer, index, extra=5):
    return outer.inner.grid[index] * outer.scale + outer.pair[1] ** 2 + outer.inner.flag + extra


def exchange(outer, one, other):
    grid = outer.inner.grid
    grid[one], grid[other] = grid[other], grid[one]
    return read(outer, one) - 100 * read(outer, other, extra=1) + grid[-1][1, 1:][-2]


@pytest.mark.parametrize("compiled", [kernel(exchange), numba.njit(exchange)], ids=["ours", "njit"])
@pytest.mark.parametrize("view", [np.ascontiguousarray, np.asfortranarray, np.flip])
def test_elements_and_nested_tuples_are_found_as_in_python(compiled, view):
    ours, pythons = (Outer(0.5, Inner(True, view(GRID.copy())), (7, -3)) for _ in range(2))
    for one, other in [((0, 1, 2), (1, 2, 3)), ((-1, 0, -2), (0, -3, 1))]:
        assert compiled(ours, one, other) == exchange(pythons, one, other)
        assert (ours.inner.grid == pythons.inner.grid).all()


def test_a_narrow_unsigned_index_is_not_negative():
    @kernel
    def look_up(values, indices):
        return values[indices[0]]

    assert look_up(np.arange(300), np.array([200], np.uint8)) == 200
    assert look_up(np.arange(300), np.array([-56], np.int8)) == 244


def test_an_error_in_an_inline_function_reaches_python():
    @inline
    def half(number):
        if number % 2:
            raise ValueError("it is odd")
        return number // 2

    quarter = kernel(lambda number: half(half(number)))
    assert quarter(12) == 3
    with pytest.raises(ValueError, match="it is odd"):
        quarter(6)
