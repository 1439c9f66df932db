"""Compiling a callee no further than is needed to inline it.

Numba optimises each function by itself, and makes machine code of it, before its caller does so again. That takes
most of the compile time. It also unrolls a loop over actions for an unknown count, and so stops the kernel, which knows
the count, from unrolling it whole.
"""

from copy import copy
from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _Unfinished(JITCodeLibrary):
    @property
    def codegen(self) -> Any:
        """With no machine code there is nowhere to put the function's Python constants. See `link_constants`."""
        codegen = copy(self._codegen)
        codegen.set_env = lambda *_: None
        return codegen

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _Callee(Compiler):
    def define_pipelines(self) -> Any:
        self.state.library = _Unfinished(self.state.targetctx.codegen(), self.state.func_id.func_qualname)
        return super().define_pipelines()


def link_constants(kernel: Any) -> None:
    """Give a newly compiled kernel the Python constants of its callees, as loading it from the cache would."""
    for environment in kernel._find_referenced_environments():
        kernel.library.codegen.set_env(environment.env_name, environment)


INLINED = {
    "forceinline": True,
    "error_model": "numpy",
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
    "pipeline_class": _Callee,
}
"""The options for all that is called only from kernels."""
