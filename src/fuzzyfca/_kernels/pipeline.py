"""Numba's compiler pipeline, without the work whose result no kernel needs.

By default Numba optimizes and assembles every function, and again as part of each caller. These
classes override private methods of Numba, so check them when upgrading it.
"""

from typing import Any

from llvmlite.binding import Linkage, ModuleRef
from numba.core import typed_passes, untyped_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.types import BaseFunction
from numba.core.typing import Signature

_WRAPPER_PREFIX = "_ZN7cpython"
"""Of the function that unboxes a kernel's arguments. It is long, and runs once per call."""
_UNUSED_PASSES = (
    untyped_passes.InlineClosureLikes,
    untyped_passes.WithLifting,
    typed_passes.NopythonRewrites,
)
"""For closures, `with` blocks and array expressions. Each repeats the liveness analysis."""


class _KernelLibrary(JITCodeLibrary):
    """A function that is optimized once, together with all its callees."""

    def _optimize_functions(self, module: ModuleRef) -> None:
        module.data_layout = self._codegen._data_layout
        for function in module.functions:
            if function.name.startswith(_WRAPPER_PREFIX):
                function.add_function_attribute("noinline")
                function.add_function_attribute("optnone")
            elif not function.is_declaration:
                # Cheaper passes here leave the c-means loops unvectorized.
                manager, builder = self._codegen._function_pass_manager()
                manager.run(function, builder)


class _InlineLibrary(_KernelLibrary):
    """A function that is only linked into its callers, and has no machine code of its own."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
        self._get_module_for_linking()  # stores the copy that callers link
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = Linkage.available_externally
        super()._finalize_final_module()


_resolve_call_type = BaseFunction.get_call_type
_builtin_signatures: dict[tuple, Signature] = {}


def _get_cached_call_type(function: Any, context: Any, arguments: tuple, keywords: dict) -> Any:
    """Memoize the typing of operators, for which Numba tries dozens of overloads at each use."""
    key = function, tuple(arguments), tuple(dict(keywords).items())
    if key in _builtin_signatures:
        return _builtin_signatures[key]
    signature = _resolve_call_type(function, context, arguments, keywords)
    # Any other implementation is a compiled overload, which depends on the caller's flags.
    if function.get_impl_key(signature) is function.typing_key:
        _builtin_signatures[key] = signature
    return signature


class KernelCompiler(Compiler):
    """The `pipeline_class` of every kernel."""

    def define_pipelines(self) -> list:
        state = self.state
        library_class = _InlineLibrary if state.flags.forceinline else _KernelLibrary
        state.library = library_class(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        (pipeline,) = super().define_pipelines()
        pipeline.passes = [entry for entry in pipeline.passes if entry[0] not in _UNUSED_PASSES]
        pipeline.finalize()
        return [pipeline]

    def _compile_core(self) -> object:
        # Numba holds its global compiler lock here, so no other code sees the replacement.
        previous = BaseFunction.get_call_type
        BaseFunction.get_call_type = _get_cached_call_type
        try:
            return super()._compile_core()
        finally:
            BaseFunction.get_call_type = previous
