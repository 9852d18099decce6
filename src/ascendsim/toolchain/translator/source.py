"""One preprocessed source, and its translation for a host pass or a device pass."""

import re

from ascendsim.toolchain.translator.address_registers import pass_loop_counters
from ascendsim.toolchain.translator.aicpu import aicpu_kernel_names
from ascendsim.toolchain.translator.cpu_debug import mark_debugged_functions, route_streams
from ascendsim.toolchain.translator.device_tables import rewrite_tables
from ascendsim.toolchain.translator.functions import find_functions
from ascendsim.toolchain.translator.kernels import (
    KernelDefaults,
    KernelDefinition,
    find_kernels,
    write_entry,
    write_launch_function,
    write_stub,
)
from ascendsim.toolchain.translator.keywords import KEYWORD_PATTERN, drop_keywords, route_library_calls
from ascendsim.toolchain.translator.launches import rewrite_launches
from ascendsim.toolchain.translator.library_names import overload_library_names
from ascendsim.toolchain.translator.onchip import rewrite_casts, rewrite_variables
from ascendsim.toolchain.translator.patterns import rename_pattern_namespace
from ascendsim.toolchain.translator.qualified_overloads import DEVICE, HOST, separate_overloads
from ascendsim.toolchain.translator.registers import rewrite_register_functions
from ascendsim.toolchain.translator.simt import rewrite_threads, route_clock, write_launch_bounds
from ascendsim.toolchain.translator.structures import trace_structures
from ascendsim.toolchain.translator.tensor_api import rewrite_tensor_api
from ascendsim.toolchain.translator.tokens import Tokens
from ascendsim.toolchain.translator.variables import watch_variables

# Hints, which clang++ rejects once the body around their loop has been dropped.
_LOOP_PRAGMA = re.compile(r"^#pragma (?:unroll|nounroll|clang loop)\b.*", re.MULTILINE)
_NEEDED_BY_HOST = {"__global__", "__host__", "__host_aicore__", "constexpr", "consteval", "auto"}


class Source:
    """Translating edits the tokens, so each instance serves one pass."""

    def __init__(self, text: str, *, cpu_debug: bool = False) -> None:
        self._cpu_debug = cpu_debug
        self.tokens = Tokens(_LOOP_PRAGMA.sub("", text), KEYWORD_PATTERN)
        # With brackets unmatched nothing has an extent, and the compiler explains the mistake best if we keep out.
        self.functions = find_functions(self.tokens) if self.tokens.balanced else []
        if cpu_debug and self.tokens.balanced and mark_debugged_functions(self.tokens, self.functions):
            self.tokens = Tokens(self.tokens.render(), KEYWORD_PATTERN)
            self.functions = find_functions(self.tokens)
        self.launch_prototypes: dict[str, str] = {}  # by kernel name, once `for_host` has defined them

    def kernels(self, defaults: KernelDefaults) -> list[KernelDefinition]:
        return find_kernels(self.tokens, self.functions, defaults, cpu_debug=self._cpu_debug)

    def for_host(self, launch_functions: bool = False, *, coupled: bool = False) -> str:
        self._rewrite_syntax(other_side=DEVICE)
        for function in self.functions:
            if function.body is not None and not function.specifiers & _NEEDED_BY_HOST:
                end = self.tokens.partner[function.body]
                if end > function.body + 1:
                    self.tokens.replace(function.body, end, "{ ::ascendsim::DeviceOnly(__func__); }")
        for kernel in self.kernels(KernelDefaults(coupled=coupled)):
            write_stub(self.tokens, kernel, cpu_debug=self._cpu_debug)
            if launch_functions and "template" not in kernel.function.specifiers:
                self.launch_prototypes[kernel.name] = write_launch_function(self.tokens, kernel)
        return self.tokens.render()

    def for_device(self, core: str, defaults: KernelDefaults) -> str:
        kernels = self.kernels(defaults)
        write_launch_bounds(self.tokens, self.functions, kernels)
        self._rewrite_syntax(other_side=HOST)
        rewrite_threads(self.tokens, self.functions, kernels, all_simt=defaults.simt)
        route_clock(self.tokens, self.functions)
        rewrite_tables(self.tokens, self.functions)
        if self._cpu_debug:
            route_streams(self.tokens)
        rewrite_register_functions(self.tokens, self.functions)
        trace_structures(self.tokens, self.functions)
        watch_variables(self.tokens, self.functions)
        for kernel in kernels:
            write_entry(self.tokens, kernel, core, defaults.workspace_from_end, cpu_debug=self._cpu_debug)
        return self.tokens.render()

    def _rewrite_syntax(self, other_side: str) -> None:
        drop_keywords(self.tokens)
        overload_library_names(self.tokens, self.functions)
        separate_overloads(self.tokens, self.functions, other_side)
        route_library_calls(self.tokens, self.functions)
        pass_loop_counters(self.tokens)
        rename_pattern_namespace(self.tokens)
        rewrite_casts(self.tokens)
        rewrite_tensor_api(self.tokens)
        rewrite_variables(self.tokens, self.functions)
        rewrite_launches(self.tokens, aicpu_kernel_names(self.tokens, self.functions))
