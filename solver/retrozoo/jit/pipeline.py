"""A short path through numba's compiler, which takes less than half of the usual time.

numba prepares every function for any use. A kernel needs much less:

- Its `inline` functions are only ever inlined, so they are tidied but get no machine code of their
  own. LLVM optimises once, when the kernel is whole, and skips the wrapper that Python calls.
- It has no closures, `with` blocks, array expressions or reference counts, so the passes for those
  are left out.
- Most of the remaining time goes into writing LLVM's instructions in Python, and most of those
  only take arrays and tuples apart and put them together again. Here they are passed whole.

`pipeline_class` is numba's documented way to do this, but the classes that it extends are internal.
"""

from copy import copy
from functools import cache, partial
from typing import Any

from llvmlite import binding as llvm
from numba import types
from numba.core import cgutils, typed_passes, untyped_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompilerBase
from numba.core.compiler_machinery import PassManager, register_pass
from numba.core.imputils import user_function
from numba.core.lowering import Lower
from numba.core.pythonapi import NativeValue, PythonAPI
from numba.cpython.slicing import fix_index
from numba.extending import models, register_model

# ruff: noqa: SLF001
# mypy: allow-subclassing-any, allow-untyped-decorators

_COMPOUND = types.Array, types.BaseTuple


@cache
def _resolve_call(context: Any, function: Any, *arguments: Any) -> Any:
    """Return a call's signature. Without the cache, every `+` would try dozens of overloads."""
    return context.resolve_function_type(function, arguments, {})


class _TypingContext:
    """numba's typing context, which uses `_resolve_call` wherever it can."""

    def __init__(self, context: Any) -> None:
        self._context = context

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)

    def resolve_function_type(self, function: Any, arguments: Any, keywords: Any) -> Any:
        if keywords or not isinstance(function, types.Function):
            return self._context.resolve_function_type(function, arguments, keywords)
        return _resolve_call(self._context, function, *arguments)


def array_field(context: Any, builder: Any, array_type: Any, array: Any, name: str) -> Any:
    """Return an array's "data" or "shape", in one instruction."""
    return context.data_model_manager[array_type].get(builder, array, name)


class _Lower(Lower):
    """Writes a function's LLVM instructions, with shortcuts for operators and array elements."""

    def lower_binop(self, result: Any, expression: Any, operator: Any) -> Any:
        signature = self.fndesc.calltypes[expression]
        operands = list(map(self._load_as, (expression.lhs, expression.rhs), signature.args))
        typing = self.context.typing_context
        function = typing.resolve_value_type(operator)
        resolved = _resolve_call(typing, function, *signature.args)
        value = self.context.get_function(function, resolved)(self.builder, operands)
        return self.context.cast(self.builder, value, signature.return_type, result)

    def lower_getitem(
        self, result: Any, expression: Any, array: Any, index: Any, signature: Any
    ) -> Any:
        if (pointer := self._element_pointer(array, index)) is None:
            return super().lower_getitem(result, expression, array, index, signature)
        element = self.context.unpack_value(self.builder, self.typeof(array.name).dtype, pointer)
        return self.context.cast(self.builder, element, signature.return_type, result)

    def lower_setitem(self, array: Any, index: Any, value: Any, signature: Any) -> Any:
        if (pointer := self._element_pointer(array, index)) is None:
            return super().lower_setitem(array, index, value, signature)
        dtype = self.typeof(array.name).dtype
        return self.context.pack_value(self.builder, dtype, self._load_as(value, dtype), pointer)

    def _load_as(self, variable: Any, wanted: Any) -> Any:
        name = variable.name
        return self.context.cast(self.builder, self.loadvar(name), self.typeof(name), wanted)

    def _element_pointer(self, array: Any, index: Any) -> Any:
        """Return the address of `array[index]`, or None unless it is one element of a C array."""
        context, builder = self.context, self.builder
        array_type, index_type = self.typeof(array.name), self.typeof(index.name)
        is_tuple = isinstance(index_type, types.BaseTuple)
        index_types = index_type.types if is_tuple else [index_type]
        if context.enable_boundscheck or not (
            isinstance(array_type, types.Array)
            and array_type.aligned
            and (array_type.layout, array_type.ndim) == ("C", len(index_types))
            and all(isinstance(each, types.Integer) for each in index_types)
        ):
            return None
        field = partial(array_field, context, builder, array_type, self.loadvar(array.name))
        value, sizes = self.loadvar(index.name), cgutils.unpack_tuple(builder, field("shape"))
        indices = cgutils.unpack_tuple(builder, value) if is_tuple else [value]
        offset = cgutils.intp_t(0)
        for number, number_type, size in zip(indices, index_types, sizes, strict=True):
            number = context.cast(builder, number, number_type, types.intp)
            number = fix_index(builder, number, size) if number_type.signed else number
            offset = builder.add(builder.mul(offset, size), number)
        return builder.gep(field("data"), [offset])


class _Whole(types.Type):
    """The type of an argument that is passed as one value, and not field by field."""

    def __init__(self, inner: Any) -> None:
        self.inner = inner
        super().__init__(name=f"Whole({inner})")

    @property
    def key(self) -> Any:
        return self.inner


@register_model(_Whole)
class _WholeModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: _Whole) -> None:
        super().__init__(manager, numba_type, manager[numba_type.inner].get_value_type())


def _with_whole_arguments(descriptor: Any) -> Any:
    """Copy a function's descriptor. A tuple of `*args` stays, as callers lay it out differently."""
    descriptor, starred = copy(descriptor), (types.StarArgTuple, types.StarArgUniTuple)
    descriptor.argtypes = tuple(
        _Whole(each) if isinstance(each, _COMPOUND) and not isinstance(each, starred) else each
        for each in descriptor.argtypes
    )
    return descriptor


@register_pass(mutates_CFG=True, analysis_only=False)
class _KernelLowering(typed_passes.NativeLowering):
    _name = "retrozoo_kernel_lowering"
    lowering_class = _Lower


@register_pass(mutates_CFG=True, analysis_only=False)
class _InlineLowering(typed_passes.NativeLowering):
    _name = "retrozoo_inline_lowering"

    def lowering_class(
        self, context: Any, library: Any, descriptor: Any, *rest: Any, **named: Any
    ) -> Any:
        return _Lower(context, library, _with_whole_arguments(descriptor), *rest, **named)


class _Unboxer(PythonAPI):
    """Converts a kernel's arguments without checks, since the dispatcher has chosen their types."""

    def to_native_value(self, numba_type: Any, boxed: Any) -> Any:
        if not isinstance(numba_type, _COMPOUND):
            return super().to_native_value(numba_type, boxed)
        pointer = cgutils.alloca_once(self.builder, self.context.get_value_type(numba_type))
        self._unbox_into(pointer, numba_type, boxed)
        return NativeValue(self.builder.load(pointer))

    def _unbox_into(self, pointer: Any, numba_type: Any, boxed: Any) -> None:
        if isinstance(numba_type, types.BaseTuple):
            for number, member_type in enumerate(numba_type):
                member = cgutils.gep_inbounds(self.builder, pointer, 0, number)
                self._unbox_into(member, member_type, self.tuple_getitem(boxed, number))
        elif isinstance(numba_type, types.Array):
            self.numba_array_adaptor(boxed, self.builder.bitcast(pointer, self.voidptr))
        else:
            self.builder.store(self.to_native_value(numba_type, boxed).value, pointer)


class _Library(JITCodeLibrary):
    """One function's LLVM module. It inlines what the function calls, and removes the debris."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        passes = llvm.create_new_module_pass_manager()
        passes.add_always_inliner_pass()
        passes.add_global_dead_code_eliminate_pass()
        passes.add_sroa_pass()
        passes.add_dead_code_elimination_pass()
        passes.add_simplify_cfg_pass()
        passes.run(self._final_module, self._codegen._pass_builder())


class _InlineLibrary(_Library):
    def _finalize_final_module(self) -> None:
        self._finalized = True  # without machine code


class _KernelLibrary(_Library):
    def add_ir_module(self, module: Any) -> None:
        if module.name == "wrapper":
            (wrapper,) = (each for each in module.functions if not each.is_declaration)
            wrapper.attributes.add("noinline")
            wrapper.attributes.add("optnone")
        super().add_ir_module(module)

    def _optimize_final_module(self) -> None:
        super()._optimize_final_module()
        builder = self._codegen._pass_builder()
        builder.getModulePassManager().run(self._final_module, builder)


def _pipeline(state: Any, library: Any, lowering: Any, **overrides: Any) -> Any:
    """Prepare the compiler's state, and return its passes. `overrides` are for the target."""
    state.typingctx = _TypingContext(state.typingctx)
    state.targetctx = state.targetctx.subtarget(**overrides)
    state.library = library(state.targetctx.codegen(), state.func_id.func_qualname)
    state.library.enable_object_caching()
    passes = PassManager("nopython")
    for each in (
        untyped_passes.TranslateByteCode,
        untyped_passes.FixupArgs,
        untyped_passes.IRProcessing,
        untyped_passes.DeadBranchPrune,
        untyped_passes.GenericRewrites,
        untyped_passes.ReconstructSSA,
        typed_passes.NopythonTypeInference,
        typed_passes.PreLowerStripPhis,
        typed_passes.AnnotateTypes,
        lowering,
        typed_passes.NoPythonBackend,
    ):
        passes.add_pass(each, each.name())
    passes.finalize()
    return passes


class KernelCompiler(CompilerBase):
    def define_pipelines(self) -> list[Any]:
        unboxer = partial(_Unboxer, self.state.targetctx)
        return [_pipeline(self.state, _KernelLibrary, _KernelLowering, get_python_api=unboxer)]


class InlineCompiler(CompilerBase):
    """Compiles an `inline` function. Any compiled function can call it, but Python cannot."""

    def define_pipelines(self) -> list[Any]:
        overrides = {
            "get_executable": lambda *_: [].clear,  # any new builtin function serves as its key
            "insert_user_function": self._register,
        }
        return [_pipeline(self.state, _InlineLibrary, _InlineLowering, **overrides)]

    def _register(self, key: Any, descriptor: Any, libraries: Any) -> None:
        call = user_function(_with_whole_arguments(descriptor), libraries)
        self.state.targetctx._defns[key].append(call, descriptor.argtypes)
