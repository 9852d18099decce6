"""AI CPU kernels: their definitions in an AI CPU source, and their launches in Ascend C."""

from ascendsim.toolchain.translator.functions import FunctionDefinition
from ascendsim.toolchain.translator.tokens import Tokens

# What tells a kernel from the other functions of its library.
_KERNEL_MARK = '__attribute__((visibility("protected"), used))'


def aicpu_kernel_names(tokens: Tokens, functions: list[FunctionDefinition]) -> set[str]:
    """In Ascend C, where such kernels are only declared."""
    names = set()
    for function in functions:
        if "__aicpu__" in function.specifiers:
            if function.body is not None:
                raise tokens.error(function.parameters, "an __aicpu__ kernel is defined in an .aicpu file, not here")
            names.add(tokens[tokens.name_before(function.parameters)])
            if (tokens[function.start], tokens[function.start + 1]) == ("template", "extern"):
                tokens.replace(function.start, function.start + 1, "extern template")
    return names


def write_aicpu_entries(tokens: Tokens, functions: list[FunctionDefinition]) -> None:
    """Moves each kernel's body into a local class, which the kernel calls with its unpacked arguments."""
    for index in tokens.find("__global__", "__aicpu__"):
        tokens.replace(index, index)
    for function in functions:
        if not {"__global__", "__aicpu__"} <= function.specifiers:
            raise tokens.error(function.parameters, "an AI CPU kernel is marked both __global__ and __aicpu__")
        name = tokens[tokens.name_before(function.parameters)]
        if tokens[tokens.name_before(function.parameters) - 1] == "void":
            raise tokens.error(function.parameters, f"the AI CPU kernel {name} must return its status, not void")
        is_instantiation = tokens[function.start] == "template" and tokens[function.start + 1] != "<"
        if not is_instantiation:
            mark = tokens.words.index("__global__", function.start)
            tokens.replace(mark, mark, _KERNEL_MARK)
        if function.body is not None:
            parameters = tokens.one_line(function.parameters, tokens.partner[function.parameters] + 1)
            tokens.prepend(function.body, f"{{ struct ascendsim_kernel {{ static unsigned {name}{parameters} ")
            # A kernel may leave out its return.
            ending = f"return 0; }} }}; return ::ascendsim::EnterAicpuKernel(&ascendsim_kernel::{name}); }}"
            tokens.replace(tokens.partner[function.body], tokens.partner[function.body], ending)
