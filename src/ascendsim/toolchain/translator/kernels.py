"""Kernels: which cores they run on, their stubs in the host pass, and their entries in a device pass.

Both sides know a kernel by `__PRETTY_FUNCTION__`, which tells overloads and template instantiations apart.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ascendsim.toolchain.translator.functions import (
    QUALIFIERS,
    TYPE_WORDS,
    FunctionDefinition,
    declarator_of,
    parameter_name,
    parameters_of,
)
from ascendsim.toolchain.translator.keywords import TASK_TYPE_MARK
from ascendsim.toolchain.translator.tokens import Tokens


class KernelType(NamedTuple):
    cubes: int  # cores to a block
    vectors: int
    mixed: bool  # hardware flags between cores need this, even with one kind of core

    def runs_on(self, core: str) -> bool:
        return (self.vectors if core == "vector" else self.cubes) > 0


VECTOR, CUBE, MIXED = KernelType(0, 1, False), KernelType(1, 0, False), KernelType(1, 2, True)
_TASK_TYPES = {
    "KERNEL_TYPE_AIV_ONLY": VECTOR,
    "KERNEL_TYPE_AIC_ONLY": CUBE,
    "KERNEL_TYPE_MIX_AIV_1_0": KernelType(0, 1, True),
    "KERNEL_TYPE_MIX_AIC_1_0": KernelType(1, 0, True),
    "KERNEL_TYPE_MIX_AIC_1_1": KernelType(1, 1, True),
    "KERNEL_TYPE_MIX_AIC_1_2": MIXED,
}
_COUPLED_TYPES = [f"KERNEL_TYPE_{name}" for name in ("AICORE", "VECTORCORE", "MIX_AICORE", "MIX_VECTOR_CORE")]
_CROSS_CORE_WORDS = re.compile(r"SyncAll|CrossCore\w+|ffts_cross_core_sync|asc_sync_\w*(block|inter)\w*")
_CUBE_WORDS = re.compile(r"Mmad\w*|LoadData\w*|Fixpipe|MatmulImpl|asc_mmad\w*|__c[abc]__|__cbuf__")
_VECTOR_WORDS = re.compile(r"VEC(IN|OUT|CALC)|UB|__ubuf__|__sim[dt]_vf__")
_MATMUL_WORDS = re.compile(r"Matmul")  # a client on the vector cores and a server on the cube core, by default
_CUBE_ONLY_MARK = "MatmulOnCubeAlone"  # matmul_intf.h declares it under ASCENDC_CUBE_ONLY
_NUMBER_WORD = re.compile(r"u?int\d+_t|size_t|" + "|".join(TYPE_WORDS))


class KernelDefaults(NamedTuple):
    type: KernelType | None = None  # of kernels that state none
    simt: bool = False  # a bare `__global__` function is a SIMT kernel
    workspace_from_end: int = 0  # 1 or 2 when the framework manages that argument as the workspace
    coupled: bool = False  # each block is one core with both units, whatever type the kernel states


class KernelDefinition(NamedTuple):
    name: str
    function: FunctionDefinition
    body: int
    type: KernelType | None  # None until it has been inferred
    is_simt: bool
    batch: bool


def find_kernels(
    tokens: Tokens, functions: list[FunctionDefinition], defaults: KernelDefaults, *, cpu_debug: bool = False
) -> list[KernelDefinition]:
    kernels = []
    for function in functions:
        if function.body is None or "__global__" not in function.specifiers or "__aicpu__" in function.specifiers:
            continue
        name = tokens.name_before(function.parameters)
        if defaults.coupled:
            stated: KernelType | None = _coupled_type(tokens, function, functions)
        else:
            stated = _marked_type(tokens, function) or _task_type(tokens, function, any_chip=cpu_debug)
        is_simt = defaults.simt and stated is None and "__aicore__" not in function.specifiers
        stated = stated or (VECTOR if is_simt else _task_type_of_helpers(tokens, functions)) or defaults.type
        batch = _mark_arguments(tokens, function, "__schedmode__") == (1,)
        kernels.append(KernelDefinition(tokens[name], function, function.body, stated, is_simt, batch))
    return kernels


def infer_type(views: Sequence[Tokens]) -> KernelType:
    """The real compiler goes by the instructions that a source uses; their names stand in for them here."""
    words = {word for view in views for word, is_user in zip(view.words, view.in_user_file, strict=True) if is_user}
    cube, vector, matmul, cross_core = (
        any(map(pattern.fullmatch, words)) for pattern in (_CUBE_WORDS, _VECTOR_WORDS, _MATMUL_WORDS, _CROSS_CORE_WORDS)
    )
    if not cube and not matmul:
        # Scalar code that asks whether it is on a cube core expects to be on both kinds.
        return MIXED if "AIC" in words and not vector else KernelType(0, 1, cross_core)
    if vector or (matmul and not any(_CUBE_ONLY_MARK in view.words for view in views)):
        return MIXED
    return KernelType(1, 0, cross_core)


def write_stub(tokens: Tokens, kernel: KernelDefinition, *, cpu_debug: bool = False) -> None:
    arguments = "".join(f", {name}" for name in _arguments(tokens, kernel))
    call = "CallKernel" if cpu_debug else "PackLaunch"
    stub = f"{{ ::ascendsim::{call}(::ascendsim::RegisteredBinary(), __PRETTY_FUNCTION__{arguments}); }}"
    tokens.replace(kernel.body, tokens.partner[kernel.body], stub)


def write_entry(
    tokens: Tokens, kernel: KernelDefinition, core: str, workspace_from_end: int, *, cpu_debug: bool = False
) -> None:
    """Moves the body into a local class, which names this very instantiation with no need to parse the template.

    In CPU debug mode any kind of core may run it, and another kernel may call it.
    """
    end = tokens.partner[kernel.body]
    if kernel.type is None or not (cpu_debug or kernel.type.runs_on(core)):
        tokens.replace(kernel.body, end, "{}")
        return
    items = parameters_of(tokens, kernel.function)
    parameters = ", ".join(tokens.one_line(item.start, item.stop) for item in items)
    marked = [number for number, item in enumerate(items) if any(tokens[i] == "__kfc_workspace__" for i in item)]
    managed = not marked and 0 < workspace_from_end <= len(items)
    workspace = len(items) - workspace_from_end if managed else next(iter(marked), -1)
    traits = ", ".join(str(int(value)) for value in (*kernel.type, kernel.batch, kernel.is_simt, workspace, managed))
    # The same name keeps __func__ and breakpoints right, unless it would hide something that the body uses.
    member = kernel.name + "_kernel" * (kernel.name in tokens.words[kernel.function.parameters : end])
    # gdb reads a local class's variables only if the function around it is kept.
    tokens.prepend(tokens.words.index("__global__", kernel.function.start), "__attribute__((used, retain)) ")
    tokens.prepend(kernel.body, f"{{ struct ascendsim_kernel {{ static void {member}({parameters}) ")
    call = f" ascendsim_kernel::{member}({', '.join(_arguments(tokens, kernel))});" if cpu_debug else ""
    tokens.append(end, f" }}; {_registration(kernel.name, member, traits)}{call} }}")


def write_launch_function(tokens: Tokens, kernel: KernelDefinition) -> str:
    """Defines `aclrtlaunch_NAME`, which ACLRT_LAUNCH_KERNEL calls, and returns its prototype."""
    parameters, arguments = ["uint32_t blockDim", "void* stream"], []
    for number, item in enumerate(parameters_of(tokens, kernel.function)):
        name = parameter_name(tokens, item)
        words = [tokens[i] for i in item if i != name and tokens.current(i).strip() and tokens[i] not in QUALIFIERS]
        is_number = all(_NUMBER_WORD.fullmatch(word) for word in words)
        parameters.append(f"{' '.join(words) if is_number else 'const void*'} argument{number}")
        # Callers can't name the kernel's own types, so they pass a structure by its address.
        conversion = "" if is_number else "::ascendsim::AnyPointer" if "*" in words else "::ascendsim::AnyStructure"
        arguments.append(f"{conversion}{{argument{number}}}" if conversion else f"argument{number}")
    prototype = f"uint32_t aclrtlaunch_{kernel.name}({', '.join(parameters)})"
    launch = f"::ascendsim::Launch(blockDim, 0, stream), {kernel.name}({', '.join(arguments)}), 0"
    definition = f' extern "C" __attribute__((visibility("default"))) {prototype}'
    tokens.append(tokens.partner[kernel.body], f"{definition} {{ return ::ascendsim::Submit(({launch})); }}")
    return prototype


def _registration(name: str, member: str, traits: str) -> str:
    return (
        "static constexpr auto ascendsim_signature = ::ascendsim::Text(__PRETTY_FUNCTION__); "
        "struct ascendsim_description { "
        "static constexpr auto Signature() { return ascendsim_signature; } "
        f'static constexpr auto Name() {{ return ::ascendsim::Text("{name}"); }} '
        f"static constexpr auto Body() {{ return &ascendsim_kernel::{member}; }} "
        f"static constexpr ::ascendsim::KernelTraits Traits() {{ return {{{traits}}}; }} }}; "
        "::ascendsim::KernelRegistration<ascendsim_description>::Keep();"
    )


def _mark_arguments(tokens: Tokens, function: FunctionDefinition, mark: str) -> tuple[int, ...] | None:
    for index in range(function.start, function.parameters):
        if tokens[index] == mark and tokens[index + 1] == "(":
            words = [word for word in tokens.words[index + 2 : tokens.partner[index + 1]] if word not in "(,)"]
            if not all(word.rstrip("uUlL").isdigit() for word in words):
                raise tokens.error(index, f"the arguments of {mark} must be integer literals")
            return tuple(int(word.rstrip("uUlL")) for word in words)
    return None


def _marked_type(tokens: Tokens, function: FunctionDefinition) -> KernelType | None:
    if "__vector__" in function.specifiers:
        return VECTOR
    if "__cube__" in function.specifiers:
        return CUBE
    ratio = _mark_arguments(tokens, function, "__mix__") or _mark_arguments(tokens, function, "core_ratio")
    if ratio is None:
        return None
    if (*ratio, True) not in _TASK_TYPES.values():
        raise tokens.error(function.parameters, "cube to vector cores must be (1, 0), (0, 1), (1, 1) or (1, 2)")
    return KernelType(ratio[0], ratio[1], True)


def _coupled_type(tokens: Tokens, function: FunctionDefinition, functions: list[FunctionDefinition]) -> KernelType:
    """A coupled core runs the vector pass. A mixed kernel also takes the vector cores outside the AI Cores."""
    stated = _stated_type_name(tokens, function)
    names = [stated] if stated else [_stated_type_name(tokens, helper) for helper in _helpers(functions)]
    return KernelType(0, 1, "KERNEL_TYPE_MIX_VECTOR_CORE" in names)


def _stated_type_name(tokens: Tokens, function: FunctionDefinition) -> str:
    """The argument of its KERNEL_TASK_TYPE_DEFAULT. Empty if it has none."""
    body = [] if function.body is None else tokens.words[function.body : tokens.partner[function.body]]
    if TASK_TYPE_MARK not in body:
        return ""
    return tokens[tokens.partner[tokens.words.index(TASK_TYPE_MARK, function.parameters) + 1] - 1]


def _task_type(tokens: Tokens, function: FunctionDefinition, *, any_chip: bool) -> KernelType | None:
    """With `any_chip`, another chip's type is skipped, as in an operator's build and in CPU debug mode."""
    name = _stated_type_name(tokens, function)
    if not name or (name in _COUPLED_TYPES and any_chip):
        return None
    if name not in _TASK_TYPES:
        mark = tokens.words.index(TASK_TYPE_MARK, function.parameters)
        raise tokens.error(mark, f"this chip has no kernel type {name}; use one of {', '.join(_TASK_TYPES)}")
    return _TASK_TYPES[name]


def _task_type_of_helpers(tokens: Tokens, functions: list[FunctionDefinition]) -> KernelType | None:
    return next(filter(None, (_task_type(tokens, helper, any_chip=True) for helper in _helpers(functions))), None)


def _helpers(functions: list[FunctionDefinition]) -> Iterator[FunctionDefinition]:
    """An operator's kernel is among them, since generated entries call it. It serves several chips."""
    return (function for function in functions if "__global__" not in function.specifiers)


def _arguments(tokens: Tokens, kernel: KernelDefinition) -> Iterator[str]:
    """The parameters as arguments of a call. Those without a name are given one."""
    for number, item in enumerate(parameters_of(tokens, kernel.function)):
        declarator = declarator_of(tokens, item)
        if (index := parameter_name(tokens, item)) is not None:
            name = tokens[index]
        else:
            name = f"ascendsim_argument_{number}"
            tokens.append(max(declarator, default=item.start), f" {name}")
        yield name + "..." * any(tokens[index] == "..." for index in declarator)
