"""LLVM's share of the compiling, done once.

numba optimizes each function three times and makes its machine code, and does all that again in every function above
it, even for its own `np.zeros` and `min`. Here a function is only tidied, and one that Python calls is optimized with
all that it calls. Loops are not unrolled, which made the code longer and no faster.
"""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from threading import current_thread, main_thread
from typing import Any

import numba
from llvmlite import binding

_WRAPPER = "_ZN7cpython"  # begins the name of a function that converts Python's arguments
_HAS_NEW_PASSES = numba.version_info.short >= (0, 62)


def finished_only_for_python(plain: Any) -> type:
    """In place of numba's class of libraries."""
    prepare, optimize, finish = plain._optimize_functions, plain._optimize_final_module, plain._finalize_final_module
    adopt = plain._set_compiled_object

    class Library(plain):
        is_for_python = False

        def _optimize_functions(self, module: Any) -> None:
            defined = [function for function in module.functions if not function.is_declaration]
            wrappers = [function for function in defined if function.name.startswith(_WRAPPER)]
            self.is_for_python |= bool(wrappers)
            if not _HAS_NEW_PASSES:
                return prepare(self, module)
            module.data_layout = self._codegen._data_layout
            for function in defined:
                if function in wrappers:
                    function.add_function_attribute("noinline")
                    function.add_function_attribute("optnone")
                else:
                    _tidy(function, self._codegen._tm)

        def _set_compiled_object(self, code: bytes) -> None:
            """It comes from the cache, for steering to call."""
            self.is_for_python = True
            adopt(self, code)

        def _optimize_final_module(self) -> None:
            if self.is_for_python and _HAS_NEW_PASSES:
                _optimize(self._final_module, self._codegen._tm)
            elif self.is_for_python:
                optimize(self)

        def _finalize_final_module(self) -> None:
            if self.is_for_python:
                with _interrupts_deferred():
                    finish(self)
            self._finalized = True

    return Library


@contextmanager
def _interrupts_deferred() -> Iterator[None]:
    """LLVM calls back into Python with the machine code, and a Ctrl-C that is raised there is lost."""
    if current_thread() is not main_thread() or not callable(handler := signal.getsignal(signal.SIGINT)):
        yield
        return
    caught: list[Any] = []
    signal.signal(signal.SIGINT, lambda *arguments: caught.append(arguments))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if caught:
            handler(*caught[0])


def _tidy(function: Any, machine: Any) -> None:
    passes = binding.create_new_function_pass_manager()
    passes.add_sroa_pass()
    passes.add_simplify_cfg_pass()
    passes.add_refprune_pass()
    passes.run(function, _builder(machine))


def _optimize(module: Any, machine: Any) -> None:
    builder = _builder(machine)
    passes = builder.getModulePassManager()
    passes.add_refprune_pass()
    passes.run(module, builder)


def _builder(machine: Any) -> Any:
    tuning = binding.create_pipeline_tuning_options(speed_level=3)
    tuning.loop_vectorization, tuning.loop_unrolling, tuning.slp_vectorization = True, False, False
    return binding.create_pass_builder(machine, tuning)
