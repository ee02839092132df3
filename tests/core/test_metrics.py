"""The expected values are those of docs/table-format.md."""

import numba
import numpy as np

from retrozoo import DRAW, LOSS, WIN, Value
from retrozoo.core import metrics
from retrozoo.core.metrics import (
    ALL_CODES,
    decode_value,
    decode_values,
    one_ply_earlier,
    plies_of,
    preference_of,
    sign_of,
)
from retrozoo.jit.compile import allow_in_kernels


def test_a_code_is_the_plies_plus_one_and_odd_plies_win():
    assert [decode_value(code) for code in (1, 2, 79, 174, 253, 254, 255)] == [
        *(Value(LOSS, 0), Value(WIN, 1), Value(LOSS, 78), Value(WIN, 173), Value(LOSS, 252)),
        *(Value(WIN, 0), Value(DRAW)),
    ]


def test_codes_compare_and_step_back_as_values_do():
    codes = [code for code in range(1, 256) if code not in (253, 254)]
    assert sorted(codes, key=preference_of) == sorted(codes, key=decode_value)
    for code in codes:
        assert decode_value(one_ply_earlier(code)) == decode_value(code).one_ply_earlier()


def test_arrays_and_kernels_decode_every_code_as_python_does():
    allow_in_kernels(metrics)
    compiled = numba.njit(lambda code: (sign_of(code), plies_of(code)))
    codes = ALL_CODES[1:]
    values = [decode_value(code) for code in codes.tolist()]
    due = [(value.outcome.sign, -1 if value.plies is None else value.plies) for value in values]
    assert [compiled(code) for code in codes] == due
    assert np.array_equal(np.transpose(decode_values(codes)), due)
