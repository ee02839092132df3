"""The user's function, made safe to call from our kernels.

Compiled code does not check its indices, so a slip would overwrite memory. We therefore call a
copy that does check them, and so do the copies of the compiled functions that it calls. A copy that
can call itself checks its stack too.

Making endless recursion in a user's function an exception, where it would crash the process.

Compiled code never looks at its stack. So a function that can call itself is compiled with one more
call at its head, which measures how far the stack has grown since the highest point at which its
thread has made that call.

Listing the moves of many positions, and catching every mistake that the user's function makes.

A kernel only notices that a position went wrong. Python then calls the function on that position
again, to say how.

Each pass over the game lists every move anew, which takes less memory than keeping them. It adds
up a *fingerprint* of them that does not depend on their order, and the passes must agree on it.

What a user's function returns, in place of a number of moves, when the game is over.
"""

import ctypes
import re
import threading
from collections.abc import Callable
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary, WeakSet

import numba
import numpy as np
from llvmlite import ir as llvm
from numba import types
from numba.core import cgutils, ir
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.untyped_passes import TranslateByteCode
from numba.extending import is_jitted

from retrozoo.core.errors import InvalidInputError
from retrozoo.core.text import format_count
from retrozoo.core.types import Ints, Numbers
from retrozoo.jit.compile import inline
from retrozoo.jit.simd import WORD, instruction

_MOST_STACK = 1 << 20  # bytes: thousands of calls, and an eighth of a thread's usual stack

RECURSIVE: WeakSet[FunctionType] = WeakSet()  # the functions to guard

# A slot of Python's thread-specific storage, which needs no GIL, holds that highest point.
_new_slot = ctypes.PYFUNCTYPE(ctypes.c_ssize_t)(("PyThread_tss_alloc", ctypes.pythonapi))
ctypes.pythonapi.PyThread_tss_create(ctypes.c_void_p(_SLOT := _new_slot()))
_get = types.ExternalFunction("PyThread_tss_get", types.intp(types.intp))
_set = types.ExternalFunction("PyThread_tss_set", types.intc(types.intp, types.intp))


@instruction(types.int64)
def _stack_address(builder: Any, _: Any) -> Any:
    return builder.ptrtoint(cgutils.alloca_once(builder, WORD), WORD)


@inline
def _check_stack() -> None:
    here, highest = _stack_address(0), _get(_SLOT)
    if here > highest:
        _set(_SLOT, here)
    elif highest - here > _MOST_STACK:
        raise RecursionError("its recursion is too deep, or has no end")


@register_pass(mutates_CFG=False, analysis_only=False)
class _AddCheck(FunctionPass):  # type: ignore[misc]
    _name = "retrozoo_check_stack"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        if state.func_id.func not in RECURSIVE:
            return False
        first = state.func_ir.blocks[min(state.func_ir.blocks)]
        at = first.loc
        check, nothing = first.scope.make_temp(at), first.scope.make_temp(at)
        first.body[:0] = [
            ir.Assign(ir.Global("_check_stack", _check_stack, at), check, at),
            ir.Assign(ir.Expr.call(check, [], (), at), nothing, at),
        ]
        return True


class GuardingCompiler(CompilerBase):  # type: ignore[misc]
    """numba's usual compiler, but for that call."""

    def define_pipelines(self) -> list[Any]:
        passes = DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(_AddCheck, TranslateByteCode)
        passes.finalize()
        return [passes]


RAISED = -(1 << 62)  # what the C function returns in place of an exception

_ARGUMENTS = types.int64, types.int64[::1]
_FORM = "expand(position, out), with an int64 and an int64 array"

_prepared: "WeakKeyDictionary[Any, Prepared]" = WeakKeyDictionary()


class Prepared(NamedTuple):
    name: str
    checked: Any  # for Python, where it raises
    c_function: Any  # for kernels


def prepare(expand: Any) -> Prepared:
    """Compile a user's function, or say what is wrong with it."""
    if not is_jitted(expand) or expand.targetoptions.get("forceobj"):
        raise InvalidInputError(f"expand must be a function with @numba.njit, not {expand!r}")
    if expand not in _prepared:
        checked = _compile(expand)

        def call(position: int, pointer: Any, size: int) -> Any:
            try:
                return numba.int64(checked(position, numba.carray(pointer, size)))
            except Exception:
                return RAISED

        signature = types.int64(types.int64, types.CPointer(types.int64), types.int64)
        _prepared[expand] = Prepared(expand.__name__, checked, numba.cfunc(signature)(call))
    return _prepared[expand]


def _compile(expand: Any) -> Any:
    name = expand.__name__
    try:
        checked = _checked_copy(expand, {}, ())
        signature = numba.typeof(checked).get_call_type(checked.typingctx, _ARGUMENTS, {})
    except Exception as error:  # numba raises many kinds
        cause = re.sub(r"\x1b\[[\d;]*m|Failed in nopython mode pipeline.*\n", "", str(error))
        raise InvalidInputError(f"{name} does not compile as {_FORM}: {cause.strip()}") from None
    if signature is None or signature.args[0] != types.int64:  # any other would be cut silently
        declared = " or ".join(map(str, expand.signatures))
        raise InvalidInputError(f"{name} is declared for {declared}; it must be {_FORM}")
    if not isinstance(returned := signature.return_type, types.Integer):
        raise InvalidInputError(
            f"{name} returns {returned}; on every path it must return an integer: "
            "the number of moves, ENDS_WON or ENDS_DRAWN"
        )
    return checked


def _checked_copy(original: Any, copies: dict[Any, Any], callers: tuple[Any, ...]) -> Any:
    """The same code, with globals and cells in which every compiled function is such a copy.

    It is registered in `copies` before those are filled in, since it may call itself. Every circle
    of calls has a function that is met again among its own `callers`, and that one is guarded.
    """
    if original in callers:
        RECURSIVE.add(copies[original].py_func)
    if original in copies:
        return copies[original]
    source = original.py_func
    names, space = _names_in(source.__code__), {"__name__": source.__module__}
    cells = tuple(CellType() for _ in source.__closure__ or ())
    function = FunctionType(source.__code__, space, source.__name__, source.__defaults__, cells)
    # numba's own threads abort the process when two of ours use them at once.
    options = original.targetoptions | {"boundscheck": True, "parallel": False}
    compile_with = numba.jit(locals=original.locals, pipeline_class=GuardingCompiler, **options)
    copies[original] = copy = compile_with(function)

    def replaced(thing: Any) -> Any:
        if isinstance(thing, ModuleType):
            helpers = {
                name: vars(thing)[name] for name in names if is_jitted(vars(thing).get(name))
            }
            if helpers:
                vars(module := ModuleType(thing.__name__)).update(vars(thing))
                vars(module).update({name: replaced(each) for name, each in helpers.items()})
                return module
        return _checked_copy(thing, copies, (*callers, original)) if is_jitted(thing) else thing

    # Only the names that it uses, or the copy would keep a user's earlier results alive.
    space.update({n: replaced(source.__globals__[n]) for n in names & source.__globals__.keys()})
    for cell, theirs in zip(cells, source.__closure__ or (), strict=True):
        cell.cell_contents = replaced(theirs.cell_contents)
    if not original._can_compile:  # noqa: SLF001 - declared types convert the arguments
        for signature in original.nopython_signatures:
            copy.compile(signature)
        copy.disable_compile()
    return copy


def _names_in(code: CodeType) -> set[str]:
    inner = (_names_in(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*inner)


# Not -1 and -2, which a slip in counting would give.
ENDS_WON = -101  # by the player to move
ENDS_DRAWN = -102


def wide_code_of(wins: bool, plies: int) -> int:
    return 2 * plies + wins


def wide_plies_of(code: Numbers) -> Any:
    return code >> 1


def is_wide_win(code: Numbers) -> Any:
    return code & 1 == 1


BATCH = 256  # moves that are listed before any is looked up, so that their cache misses overlap
SPARE = 1 << 20  # elements after `out`, for code whose indices cannot be checked

_BLANK = 0x6A09E667F3BCC908  # fills `out` between calls; any unlikely number would do
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio
_HALF = np.uint64(32)

TALLY = np.dtype([("moves", "i8"), ("fingerprint", "u8"), ("failed", "i8"), ("culprit", "i8")])


class Batch(NamedTuple):
    """One thread's means to list moves, and the latest moves that it listed."""

    address: int  # of the function
    most_moves: int
    out: Ints
    tally: Ints  # one TALLY
    answers: Ints  # what the function returned, for each position of the batch
    children: Ints  # [move]: the position that it leads to
    hashes: Ints  # [move]: that position's hash
    notes: Ints  # [move]: free for the kernel


@inline
def hash_of(position: int) -> np.uint64:
    mixed = np.uint64(position) * _MULTIPLIER
    mixed = (mixed ^ mixed >> _HALF) * _MULTIPLIER
    return mixed ^ mixed >> _HALF


@inline
def slot_of(hashed: np.uint64, slots: int) -> int:
    """Where the search for a hash begins, in a table of at most 2^32 slots."""
    return np.int64((hashed >> _HALF) * np.uint64(slots) >> _HALF)  # type: ignore[return-value]


@inline
def list_moves(batch: Batch, positions: Ints, start: int, stop: int) -> tuple[int, int]:
    """List a batch of moves from `start` on. Returns how many positions that took, and moves."""
    tally, done, moves = batch.tally[0], 0, 0
    while start + done < stop and moves < BATCH and done < BATCH:
        position = positions[start + done]
        batch.answers[done] = answer = _ask(batch, position)
        weight, total = hash_of(position) | np.uint64(1), np.uint64(answer)
        for number in range(answer):
            batch.children[moves] = child = batch.out[number]
            batch.hashes[moves] = hashed = hash_of(child)
            batch.out[number] = _BLANK
            total, moves = total + hashed, moves + 1
        tally.fingerprint += weight * total
        done += 1
    tally.moves += moves
    return done, moves


@instruction(types.int64)
def _call(builder: Any, address: Any, position: Any, out: Any, size: Any) -> Any:
    """Call the user's function by its address. Any other way would defeat the kernels' cache."""
    kind = llvm.FunctionType(WORD, [WORD, WORD.as_pointer(), WORD])
    return builder.call(builder.inttoptr(address, kind.as_pointer()), [position, out, size])


@inline
def _ask(batch: Batch, position: int) -> int:
    """The function's answer, with the moves in `out`. After a mistake it is 0."""
    out, most = batch.out, batch.most_moves
    answer: int = _call(batch.address, position, out, most)
    sound = out[most] == _BLANK and (0 <= answer <= most or answer in (ENDS_WON, ENDS_DRAWN))
    for number in range(answer if sound else 0):
        if out[number] == _BLANK:  # never written, unless a position has that very number
            out[number] = ~_BLANK
            _call(batch.address, position, out, most)
            sound &= out[number] == _BLANK
    if not sound:
        blame(batch, position)
    return answer if sound else 0


@inline
def blame(batch: Batch, position: int) -> None:
    if not batch.tally[0].failed:
        batch.tally[0].failed, batch.tally[0].culprit = 1, position


class Totals(NamedTuple):
    """What a task or a whole pass has listed."""

    moves: int = 0
    fingerprint: int = 0

    def plus(self, other: "Totals") -> "Totals":
        return Totals(self.moves + other.moves, (self.fingerprint + other.fingerprint) % 2**64)


class Lister:
    """The user's function, for any number of threads."""

    def __init__(self, function: Prepared, most_moves: int) -> None:
        self.most_moves = most_moves
        self._function, self._own = function, threading.local()

    def run(self, kernel: Callable[..., object], *arguments: object) -> Totals:
        """Call a kernel that takes a Batch first, and raise any mistake that it met."""
        if not hasattr(self._own, "batch"):
            room = BATCH + self.most_moves
            self._own.batch = Batch(
                self._function.c_function.address,
                self.most_moves,
                self._new_out(_BLANK),
                np.zeros(1, TALLY),
                *(np.empty(room, kind) for kind in (np.int64, np.int64, np.uint64, np.int64)),
            )
        self._own.batch.tally[0] = 0
        kernel(self._own.batch, *arguments)
        moves, fingerprint, failed, culprit = self._own.batch.tally.item()
        if failed:
            raise self._mistake_at(culprit)
        return Totals(moves, fingerprint)

    def inconsistency(self, position: int | None = None) -> InvalidInputError:
        which = "some position" if position is None else f"position {position}"
        return InvalidInputError(
            f"{self._function.name} gave different answers for {which}; "
            "it must depend on the position alone, and not on what is in out"
        )

    def _new_out(self, filling: int) -> Ints:
        out = np.empty(self.most_moves + SPARE, np.int64)
        out[: self.most_moves + 1] = filling
        return out

    def _mistake_at(self, position: int) -> InvalidInputError:
        call, most = f"{self._function.name}({position}, out)", self.most_moves
        advice = f"out has room for {format_count(most, 'move')}, and max_moves gives it more"
        first, second = self._new_out(_BLANK), self._new_out(~_BLANK)
        try:
            answer, again = (self._function.checked(position, o[:most]) for o in (first, second))
        except Exception as error:
            hint = f" (if the array is out: {advice})" if isinstance(error, IndexError) else ""
            mistake = InvalidInputError(f"{call} raised {error!r}{hint}")
            mistake.__cause__ = error
            return mistake
        if first[most] != _BLANK:
            return InvalidInputError(f"{call} wrote past the end; {advice}")
        if answer > most:
            return InvalidInputError(f"{call} returned {answer}, which is too many moves; {advice}")
        if answer < 0 and answer not in (ENDS_WON, ENDS_DRAWN):
            return InvalidInputError(
                f"{call} returned {answer}, which is not a number of moves, ENDS_WON or ENDS_DRAWN"
            )
        unwritten = np.flatnonzero(((first == _BLANK) & (second == ~_BLANK))[: max(answer, 0)])
        if unwritten.size and answer == again:
            return InvalidInputError(f"{call} returned {answer}, but never set out[{unwritten[0]}]")
        return self.inconsistency(position)
