"""A custom game's rules: calling the user's `expand` function, and catching its mistakes.

Compiled code checks neither its indices nor its stack, so a slip would crash the process. We
therefore never call the user's function itself. We compile a copy of it, and of every jitted
function that it calls, with bounds checks and, where it is recursive, a stack check.

An `Expander` calls that copy for a batch of positions at a time. A kernel only records which
position went wrong. Python then calls the function on that position again, to explain how.

The solver generates every move three times, which takes less memory than storing them, so the
function must be deterministic. Each pass sums a *fingerprint* of its moves that does not depend on
their order, and all passes must agree on it.
"""

import ctypes
import re
import threading
from collections.abc import Callable, Iterator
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
from retrozoo.core.types import Ints
from retrozoo.jit.compile import inline, kernel
from retrozoo.jit.simd import WORD, instruction

# What `expand` returns when the game is over. Not -1 and -2, which a slip in counting could give.
ENDS_WON = -101  # by the player to move
ENDS_DRAWN = -102
_RAISED = -(1 << 62)  # what the C callback returns in place of an exception

MAX_MOVES = 1 << 20  # the most that `max_moves` may be
BATCH_MOVES = 256  # generated before any is looked up, so that their cache misses overlap
OUT_PADDING = 1 << 20  # elements after `out`, for code whose indices cannot be checked
_LISTED_MOVES = 1 << 17  # about how many `successors` yields at a time
_SENTINEL = 0x6A09E667F3BCC908  # fills `out` between calls, to detect unwritten entries
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio
_HALF = np.uint64(32)
_TALLY = np.dtype([("moves", "i8"), ("fingerprint", "u8"), ("failed", "i8"), ("culprit", "i8")])
_ARGUMENTS = types.int64, types.int64[::1]
_FORM = "expand(position, out), with an int64 and an int64 array"
_MAX_STACK_BYTES = 1 << 20  # thousands of calls, and an eighth of a thread's usual stack

# By the user's function: its checked copy, for Python, and a C callback around that, for kernels.
_compiled: WeakKeyDictionary[Any, tuple[Any, Any]] = WeakKeyDictionary()


class Batch(NamedTuple):
    """One thread's buffers for calling the user's function, and the moves of its latest batch."""

    address: int  # of the C callback
    max_moves: int
    out: Ints
    tally: Ints  # one _TALLY record: the totals, and the first position that went wrong
    returned: Ints  # [position in the batch]: what the function returned
    children: Ints  # [move]: the position that it leads to
    hashes: Ints  # [move]: that position's hash
    scratch: Ints  # [move]: for the calling kernel's own use


@inline
def position_hash(position: int) -> np.uint64:
    mixed = np.uint64(position) * _MULTIPLIER
    mixed = (mixed ^ mixed >> _HALF) * _MULTIPLIER
    return mixed ^ mixed >> _HALF


@inline
def home_slot(hashed: np.uint64, slots: int) -> int:
    """Return the slot at which probing for a hash begins, in a table of at most 2^32 slots."""
    return np.int64((hashed >> _HALF) * np.uint64(slots) >> _HALF)  # type: ignore[return-value]


@inline
def expand_batch(batch: Batch, positions: Ints, start: int, stop: int) -> tuple[int, int]:
    """Fill the batch from positions[start:stop]. Return how many positions and moves it took."""
    tally, done, moves = batch.tally[0], 0, 0
    while start + done < stop and moves < BATCH_MOVES and done < BATCH_MOVES:
        position = positions[start + done]
        batch.returned[done] = answer = _expand_one(batch, position)
        weight, total = position_hash(position) | np.uint64(1), np.uint64(answer)
        for number in range(answer):
            batch.children[moves] = child = batch.out[number]
            batch.hashes[moves] = hashed = position_hash(child)
            batch.out[number] = _SENTINEL
            total, moves = total + hashed, moves + 1
        tally.fingerprint += weight * total
        done += 1
    tally.moves += moves
    return done, moves


@kernel
def _list_successors(
    batch: Batch, positions: Ints, done: Ints, returned: Ints, children: Ints
) -> None:
    """Expand positions until `children` is nearly full, and put their number in `done`."""
    size = 0
    while done[0] < positions.size and size < _LISTED_MOVES and not batch.tally[0].failed:
        expanded, moves = expand_batch(batch, positions, done[0], positions.size)
        for row in range(expanded):
            returned[done[0] + row] = batch.returned[row]
        for move in range(moves):
            children[size + move] = batch.children[move]
        done[0], size = done[0] + expanded, size + moves


@instruction(types.int64)
def _call(builder: Any, address: Any, position: Any, out: Any, size: Any) -> Any:
    """Call the user's function by address. Passing it as a function would defeat numba's cache."""
    signature = llvm.FunctionType(WORD, [WORD, WORD.as_pointer(), WORD])
    return builder.call(builder.inttoptr(address, signature.as_pointer()), [position, out, size])


@inline
def _expand_one(batch: Batch, position: int) -> int:
    """Expand one position into `out`, and return the function's result, or 0 after a mistake."""
    out, limit = batch.out, batch.max_moves
    answer: int = _call(batch.address, position, out, limit)
    is_known = 0 <= answer <= limit or answer in (ENDS_WON, ENDS_DRAWN)
    is_valid = is_known and out[limit] == _SENTINEL
    for number in range(answer if is_valid else 0):
        if out[number] == _SENTINEL:  # never written, unless the child equals the sentinel
            out[number] = ~_SENTINEL
            _call(batch.address, position, out, limit)
            is_valid &= out[number] == _SENTINEL
    if not is_valid:
        record_mistake(batch, position)
    return answer if is_valid else 0


@inline
def record_mistake(batch: Batch, position: int) -> None:
    if not batch.tally[0].failed:
        batch.tally[0].failed, batch.tally[0].culprit = 1, position


class MoveTotals(NamedTuple):
    """The number of moves that a task or a pass has generated, and their fingerprint."""

    moves: int = 0
    fingerprint: int = 0

    def plus(self, other: "MoveTotals") -> "MoveTotals":
        return MoveTotals(self.moves + other.moves, (self.fingerprint + other.fingerprint) % 2**64)


class Expander:
    """Runs kernels that call the user's function, giving each thread its own Batch."""

    def __init__(self, expand: Any, max_moves: int = MAX_MOVES) -> None:
        if not is_jitted(expand) or expand.targetoptions.get("forceobj"):
            raise InvalidInputError(f"expand must be a function with @numba.njit, not {expand!r}")
        if expand not in _compiled:
            _compiled[expand] = _compile(expand)
        self._checked, self._callback = _compiled[expand]
        self.max_moves, self.name, self._local = max_moves, expand.__name__, threading.local()

    def run(self, task: Callable[..., object], *arguments: object) -> MoveTotals:
        """Call a kernel as `task(batch, *arguments)`, and raise any mistake that it recorded."""
        if not hasattr(self._local, "batch"):
            capacity = BATCH_MOVES + self.max_moves
            self._local.batch = Batch(
                self._callback.address,
                self.max_moves,
                self._new_out(_SENTINEL),
                np.zeros(1, _TALLY),
                *(np.empty(capacity, dtype) for dtype in (np.int64, np.int64, np.uint64, np.int64)),
            )
        self._local.batch.tally[0] = 0
        task(self._local.batch, *arguments)
        moves, fingerprint, failed, culprit = self._local.batch.tally.item()
        if failed:
            raise self._diagnose(culprit)
        return MoveTotals(moves, fingerprint)

    def successors(self, positions: Ints) -> Iterator[tuple[Ints, Ints]]:
        """Yield what the function returns for a run of the positions, and all their children."""
        while positions.size:
            done, returned = np.zeros(1, np.int64), np.empty_like(positions)
            children = np.empty(_LISTED_MOVES + BATCH_MOVES + self.max_moves, np.int64)
            totals = self.run(_list_successors, positions, done, returned, children)
            yield returned[: done[0]], children[: totals.moves]
            positions = positions[done[0] :]

    def nondeterminism_error(self, position: int | None = None) -> InvalidInputError:
        which = "some position" if position is None else f"position {position}"
        return InvalidInputError(
            f"{self.name} gave different answers for {which}; "
            "it must depend on the position alone, and not on what is in out"
        )

    def _new_out(self, filling: int) -> Ints:
        out = np.empty(self.max_moves + OUT_PADDING, np.int64)
        out[: self.max_moves + 1] = filling
        return out

    def _diagnose(self, position: int) -> InvalidInputError:
        """Call the function again on a position where it went wrong, and diagnose the mistake."""
        call, limit = f"{self.name}({position}, out)", self.max_moves
        advice = f"out has room for {format_count(limit, 'move')}, and max_moves gives it more"
        first, second = self._new_out(_SENTINEL), self._new_out(~_SENTINEL)
        try:
            answer, again = (self._checked(position, o[:limit]) for o in (first, second))
        except Exception as error:
            hint = f" (if the array is out: {advice})" if isinstance(error, IndexError) else ""
            mistake = InvalidInputError(f"{call} raised {error!r}{hint}")
            mistake.__cause__ = error
            return mistake
        if first[limit] != _SENTINEL:
            return InvalidInputError(f"{call} wrote past the end; {advice}")
        if answer > limit:
            return InvalidInputError(f"{call} returned {answer}, which is too many moves; {advice}")
        if answer < 0 and answer not in (ENDS_WON, ENDS_DRAWN):
            return InvalidInputError(
                f"{call} returned {answer}, which is not a number of moves, ENDS_WON or ENDS_DRAWN"
            )
        unwritten = np.flatnonzero(
            ((first == _SENTINEL) & (second == ~_SENTINEL))[: max(answer, 0)]
        )
        if unwritten.size and answer == again:
            return InvalidInputError(f"{call} returned {answer}, but never set out[{unwritten[0]}]")
        return self.nondeterminism_error(position)


def _compile(expand: Any) -> tuple[Any, Any]:
    """Validate the user's function, and return its checked copy and a C callback for that."""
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

    def call(position: int, pointer: Any, size: int) -> Any:
        try:
            return numba.int64(checked(position, numba.carray(pointer, size)))
        except Exception:
            return _RAISED

    c_signature = types.int64(types.int64, types.CPointer(types.int64), types.int64)
    return checked, numba.cfunc(c_signature)(call)


def _checked_copy(original: Any, copies: dict[Any, Any], callers: tuple[Any, ...]) -> Any:
    """Copy a jitted function with bounds checks, and likewise each jitted function that it uses.

    The copy enters `copies` before its globals and cells are filled in, since it may call itself.
    Every cycle of calls has a function that appears among its own `callers`, and that one gets the
    stack check.
    """
    if original in callers:
        _recursive.add(copies[original].py_func)
    if original in copies:
        return copies[original]
    source = original.py_func
    names, namespace = _names_in(source.__code__), {"__name__": source.__module__}
    cells = tuple(CellType() for _ in source.__closure__ or ())
    function = FunctionType(source.__code__, namespace, source.__name__, source.__defaults__, cells)
    # numba's own threads abort the process when two of ours use them at once.
    options = original.targetoptions | {"boundscheck": True, "parallel": False}
    compile_with = numba.jit(
        locals=original.locals, pipeline_class=_StackCheckingCompiler, **options
    )
    copies[original] = copy = compile_with(function)

    def replaced(value: Any) -> Any:
        if isinstance(value, ModuleType):
            helpers = {
                name: vars(value)[name] for name in names if is_jitted(vars(value).get(name))
            }
            if helpers:
                vars(module := ModuleType(value.__name__)).update(vars(value))
                vars(module).update({name: replaced(each) for name, each in helpers.items()})
                return module
        return _checked_copy(value, copies, (*callers, original)) if is_jitted(value) else value

    # Only the names that it uses, or the copy would keep a user's earlier results alive.
    namespace.update(
        {n: replaced(source.__globals__[n]) for n in names & source.__globals__.keys()}
    )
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


_recursive: WeakSet[FunctionType] = WeakSet()  # the copies that get a stack check

# A slot of Python's thread-specific storage, which needs no GIL, holds the highest address.
_new_slot = ctypes.PYFUNCTYPE(ctypes.c_ssize_t)(("PyThread_tss_alloc", ctypes.pythonapi))
ctypes.pythonapi.PyThread_tss_create(ctypes.c_void_p(_SLOT := _new_slot()))
_tss_get = types.ExternalFunction("PyThread_tss_get", types.intp(types.intp))
_tss_set = types.ExternalFunction("PyThread_tss_set", types.intc(types.intp, types.intp))


@instruction(types.int64)
def _stack_address(builder: Any, _: Any) -> Any:
    return builder.ptrtoint(cgutils.alloca_once(builder, WORD), WORD)


@inline
def _check_stack() -> None:
    """Raise if the stack has grown too far below the highest point seen on this thread."""
    here, highest = _stack_address(0), _tss_get(_SLOT)
    if here > highest:
        _tss_set(_SLOT, here)
    elif highest - here > _MAX_STACK_BYTES:
        raise RecursionError("its recursion is too deep, or has no end")


@register_pass(mutates_CFG=False, analysis_only=False)
class _AddStackCheck(FunctionPass):  # type: ignore[misc]
    _name = "retrozoo_check_stack"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        if state.func_id.func not in _recursive:
            return False
        first = state.func_ir.blocks[min(state.func_ir.blocks)]
        at = first.loc
        check, nothing = first.scope.make_temp(at), first.scope.make_temp(at)
        first.body[:0] = [
            ir.Assign(ir.Global("_check_stack", _check_stack, at), check, at),
            ir.Assign(ir.Expr.call(check, [], (), at), nothing, at),
        ]
        return True


class _StackCheckingCompiler(CompilerBase):  # type: ignore[misc]
    """numba's usual compiler, plus a pass that starts recursive functions with `_check_stack`."""

    def define_pipelines(self) -> list[Any]:
        passes = DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(_AddStackCheck, TranslateByteCode)
        passes.finalize()
        return [passes]
