"""How compiled functions become machine code: once, together, in the kernel that calls them.

Left alone, numba optimises and assembles each function with all that it calls, and again for every
caller above it. These hooks change only how long that takes and how fast the result runs.
"""

from typing import Any

from llvmlite import binding as llvm
from llvmlite.binding import Linkage
from numba import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _Library(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        """Only make new code smaller, because it is copied into every caller."""
        module.data_layout = self._codegen._data_layout
        passes = llvm.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_instruction_combine_pass()
        passes.add_simplify_cfg_pass()
        passes.add_global_dead_code_eliminate_pass()
        passes.run(module, self._codegen._pass_builder())


class _Helper(_Library):
    """Holds a function for its callers to link, and gives it no machine code of its own."""

    def _optimize_final_module(self) -> None:
        self._shared_module = self._final_module.clone()
        _relink(self._shared_module, Linkage.linkonce_odr, Linkage.external)
        defined = (Linkage.external, Linkage.linkonce_odr, Linkage.internal)
        _relink(self._final_module, Linkage.available_externally, *defined)

    def _finalize_dynamic_globals(self) -> None:
        """Skip the check for addresses. The kernel makes it, after removing the unused ones."""


class _Kernel(_Library):
    """Optimises a kernel as one program, in which short loops become vector instructions."""

    def _optimize_final_module(self) -> None:
        _relink(self._final_module, Linkage.internal, Linkage.linkonce_odr)
        passes, builder = self._codegen._module_pass_manager(slp_vectorize=True)
        passes.run(self._final_module, builder)


def _relink(module: Any, new: Linkage, *old: Linkage) -> None:
    for function in module.functions:
        if function.linkage in old and not function.is_declaration:
            function.linkage = new


def _cannot_overlap(arguments: tuple[Any, ...]) -> bool:
    """Whether the arguments are just numbers and records of different kinds."""
    records = [kind for kind in arguments if not isinstance(kind, types.Number | types.Boolean)]
    return len(records) == len({kind for kind in records if isinstance(kind, types.Record)})


class Linker(Compiler):  # type: ignore[misc]
    """numba's usual passes, ending in a `_Kernel` if Python can call the function."""

    def compile_extra(self, function: Any) -> Any:
        job = self.state
        job.flags.noalias = _cannot_overlap(job.args)
        library = _Helper if job.flags.no_cpython_wrapper else _Kernel
        job.library = library(job.targetctx.codegen(), function.__qualname__)
        job.library.enable_object_caching()
        return super().compile_extra(function)
