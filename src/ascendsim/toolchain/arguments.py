"""The compiler driver's command line: the real compiler's options, sorted by the step that needs them."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path

from ascendsim.machine.chips import ARCHS, Arch, UnknownChipError, arch_named, chip_named, labels
from ascendsim.support.compilers import BuildError
from ascendsim.toolchain.tensor_api_checkout import TENSOR_API_VARIABLE, tensor_api_folder

ASCEND_C, AICPU = "asc", "aicpu"
_LANGUAGES = {".asc": ASCEND_C, ".cce": ASCEND_C, ".aicpu": AICPU, ".c": "c", ".s": "assembler"}
_LANGUAGES |= dict.fromkeys((".cpp", ".cc", ".cxx", ".c++", ".C"), "c++") | {".S": "assembler-with-cpp"}
_PREPROCESSOR = ("-I", "-D", "-U", "-include", "-imacros", "-isystem", "-iquote", "-idirafter")
_LINKER = ("-l", "-L", "-Xlinker", "-u", "-z", "-T")
_CPU_DEBUG_MACROS = ("ASCENDC_CPU_DEBUG", "__CCE_KT_TEST__", "ASCENDSIM_CPU_DEBUG")  # the last may name the chip
_TAKES_VALUE = {*_PREPROCESSOR, *_LINKER, "-o", "-x", "-MF", "-MT", "-MQ", "-mllvm", "--param"}
_LINKER_ONLY = re.compile(r"-(no-)?pie|-rdynamic|-s|-static(-.*)?|-fuse-ld=.*|-no(stdlib|defaultlibs)")
# These tune the code generated for real cores, or pick the vendor's own tools. docs/existing-projects.md lists them.
_HINTS = re.compile(
    r"--cce-(simd-vf-fusion|res-usage|fatobj-link|enable-sanitizer|auto-set-ffts|enable-print|long-call"
    r"|disable-kernel-global-attr-check|auto-sync-log|mask-opt|long-scbz"
    r"|aicpu-launch-with-interface|aicore-input-parameter-size|simd-at-voss|enable-oom|prec-div"
    r"|ignore-always-inline|aicpu-toolkit-path|aicpu-sysroot)(=.*)?"
    r"|--sanitizer|--run-mode=(npu|sim)|--gcc-toolchain=.*"
    r"|-Werror(=.*)?|-flto(=.*)?|-X(host|aicore)-(start|end)|-forward-options-to-host-compiler"
)


class Goal(Enum):
    PREPROCESSED = "-E"
    DEPENDENCIES = "-M"
    SYNTAX = "-fsyntax-only"
    OBJECT = "-c"
    ARCHIVE = "-lib"
    LINKED = ""


@dataclass(frozen=True)
class Input:
    path: str
    language: str


@dataclass
class Arguments:
    goal: Goal = Goal.LINKED
    output: str | None = None
    link_line: list[Input | str] = field(default_factory=list)  # sources, objects and linker options, in their order
    preprocessor: list[str] = field(default_factory=list)
    host: list[str] = field(default_factory=list)  # for compiling and linking host code; device passes fix their own
    plain_only: list[str] = field(default_factory=list)  # for sources in plain C and C++
    dependencies: list[str] = field(default_factory=list)  # the -M options
    standard: str | None = None
    arch: Arch | None = None
    soc: str | None = None
    cpu_debug: bool = False
    core: str | None = None  # "vector", "cube" or "mixed": the type of kernels that state none
    auto_sync: bool = True
    flush_dcache: bool = True
    freed_reserves: tuple[str, ...] = ()
    simt: bool = False
    relocatable: bool = False
    device_only: bool = False
    aicpu_library: bool = False
    aicpu_link: list[str] = field(default_factory=list)  # -L and -l, for AI CPU code
    launch_headers: str | None = None  # the folder for aclrtlaunch_*.h

    @property
    def sources(self) -> list[Input]:
        return [item for item in self.link_line if isinstance(item, Input)]

    @property
    def required_arch(self) -> Arch:
        if self.arch is None:
            raise BuildError(f"Ascend C sources need an architecture: give --npu-arch={labels(ARCHS, 'or')}")
        return self.arch


def parse_arguments(words: Sequence[str]) -> Arguments:
    arguments = Arguments()
    language: str | None = None
    aicore_arch, infer, host_only, cpp_is_ascend_c = "", True, False, False
    tensor_api = os.environ.get(TENSOR_API_VARIABLE)
    for option, value in _options(_expand_response_files(words)):
        joined = [option] if value is None else [option, value]
        name, _, setting = option.partition("=")
        host_only = {"-Xhost-start": True, "-Xhost-end": False}.get(option, host_only)
        if not option.startswith("-") or option == "-":
            found = language or language_of(Path(option))
            is_built = option.endswith((".o", ".a", ".so")) or ".so." in option
            arguments.link_line.append(Input(option, found) if found and not is_built else option)
        elif option == "-o":
            arguments.output = value
        elif option == "-x":
            language = {"cce": ASCEND_C, "none": None}.get(value or "", value)
        elif name in ("--npu-arch", "--cce-aicore-arch"):
            arguments.arch = _arch_named(setting)
            aicore_arch = setting if name == "--cce-aicore-arch" else aicore_arch
        elif name in ("--npu-soc", "--cce-soc-version"):
            arguments.soc = setting
        elif name == "--cce-soc-core-type":
            aicore_arch = _core_suffix(setting)
        elif option in ("--cce-aicore-lang", "--asc-aicore-lang"):
            cpp_is_ascend_c = True
        elif option == "--run-mode=cpu":
            arguments.cpu_debug = True
        elif option == "-D" and (macro := (value or "").partition("="))[0] in _CPU_DEBUG_MACROS:
            arguments.cpu_debug |= macro[2] != "0"
            arguments.soc = macro[2] if macro[2][:1].isalpha() else arguments.soc
        elif name == "--cce-auto-infer-kernel-type":
            infer = _switch(option)
        elif option in ("-E", "-fsyntax-only", "-c", "-dc", "-lib", "--cce-build-static-lib", "-M", "-MM"):
            _set_goal(arguments, option)
        elif option.startswith("-mllvm"):
            _set_backend_option(arguments, value or option.removeprefix("-mllvm").lstrip("= "))
        elif name == "--tensor-api":
            tensor_api = setting
        elif _set_device_option(arguments, option):
            pass
        elif option.startswith("-M"):
            arguments.dependencies += joined
        elif _HINTS.fullmatch(option):
            arguments.plain_only += [option] if option.startswith("-Werror") else []
        elif option.startswith(("--cce-", "--npu-", "-cce-")):
            raise BuildError(f"the compiler option {option} is not supported")
        elif option.startswith("-std="):
            arguments.standard = setting
        elif option in _PREPROCESSOR and not host_only:
            arguments.preprocessor += joined
        elif option.startswith("-Wl,"):
            arguments.link_line.append(",".join(filter(None, option.split(","))))  # as clang, which drops empty items
        elif option in _LINKER or _LINKER_ONLY.fullmatch(option) or option in ("-shared", "--shared"):
            arguments.link_line += joined
        else:
            arguments.host += joined
    if cpp_is_ascend_c:
        cpp = {source: Input(source.path, ASCEND_C) for source in arguments.sources if source.language == "c++"}
        arguments.link_line = [cpp.get(item, item) if isinstance(item, Input) else item for item in arguments.link_line]
    if arguments.arch is None and arguments.soc:
        arguments.arch = arch_of_soc(arguments.soc)
    if arguments.cpu_debug:
        arguments.preprocessor += [word for macro in _CPU_DEBUG_MACROS[:2] for word in ("-D", f"{macro}=1")]
    if tensor_api:
        arguments.preprocessor += ["-I", str(tensor_api_folder(Path(tensor_api).expanduser()))]
    if aicore_arch.endswith(("-vec", "-cube")):
        arguments.core = "vector" if aicore_arch.endswith("-vec") else "cube"
    elif not infer:
        arguments.core = "mixed"
    return arguments


def language_of(path: Path) -> str | None:
    """By its extension. Case matters only where the compiler gives it a meaning, as in .C and .S."""
    return _LANGUAGES.get(path.suffix) or _LANGUAGES.get(path.suffix.lower())


def arch_of_soc(name: str) -> Arch:
    try:
        return chip_named(name).arch
    except UnknownChipError as error:
        raise BuildError(str(error)) from None


def _arch_named(name: str) -> Arch:
    try:
        return arch_named(name)
    except UnknownChipError as error:
        raise BuildError(str(error)) from None


def _core_suffix(core_type: str) -> str:
    """As --cce-aicore-arch would end for this kind of core."""
    suffixes = {"VecCore": "-vec", "CubeCore": "-cube", "AICore": ""}
    if core_type not in suffixes:
        raise BuildError(f"--cce-soc-core-type is one of {', '.join(suffixes)}, not '{core_type}'")
    return suffixes[core_type]


def _set_goal(arguments: Arguments, option: str) -> None:
    goal = Goal({"-dc": "-c", "-MM": "-M", "--cce-build-static-lib": "-lib"}.get(option, option))
    order = [Goal.DEPENDENCIES, Goal.PREPROCESSED, Goal.SYNTAX, Goal.OBJECT, Goal.ARCHIVE, Goal.LINKED]
    arguments.goal = min(arguments.goal, goal, key=order.index)
    arguments.relocatable |= option == "-dc"
    arguments.dependencies += [option] if goal is Goal.DEPENDENCIES else []


def _set_device_option(arguments: Arguments, option: str) -> bool:
    match option.partition("="):
        case ("--cce-auto-sync", _, _):
            arguments.auto_sync = _switch(option)
        case ("--cce-no-dcache-flush", _, _):
            arguments.flush_dcache = not _switch(option)
        case ("--cce-disable-asc-reserved-ubuf", _, _):
            arguments.freed_reserves += ("asc",) * _switch(option)
        case ("--cce-disable-vf-stack-reserved-ubuf", _, _):
            arguments.freed_reserves += ("vf-stack",) * _switch(option)
        case ("--enable-simt", _, _):
            arguments.simt = _switch(option)
        case ("--cce-aicore-only", _, _):
            arguments.device_only = True
        case ("--aicpu-library", _, _):
            arguments.aicpu_library = True
        case _ if option.startswith(("--cce-aicpu-L", "--cce-aicpu-l")) and "launch-with" not in option:
            arguments.aicpu_link.append(option.removeprefix("--cce-aicpu"))
        case ("--launch-headers", _, folder):
            arguments.launch_headers = folder
        case _:
            return False
    return True


def _set_backend_option(arguments: Arguments, option: str) -> None:
    """What follows -mllvm. All but these two only tune the code for real cores."""
    match option.lstrip("-").partition("=")[0]:
        case "cce-aicore-dcci-before-kernel-end":
            arguments.flush_dcache &= _switch(option)
        case "cce-aicore-dcci-insert-for-scalar" if _switch(option):
            raise BuildError(f"the compiler option -mllvm {option} is not supported: clean the cache in the kernel")


def _switch(option: str) -> bool:
    setting = option.partition("=")[2].lower()
    if setting not in ("", "on", "true", "1", "off", "false", "0"):
        raise BuildError(f"{option}: the value must be on or off")
    return setting not in ("off", "false", "0")


def _expand_response_files(words: Iterable[str]) -> Iterator[str]:
    for word in words:
        if word.startswith("@") and Path(word[1:]).is_file():
            try:
                yield from shlex.split(Path(word[1:]).read_text(errors="surrogateescape"))
            except ValueError as error:
                raise BuildError(f"can't read the options in {word[1:]}: {str(error).lower()}") from None
        else:
            yield word


def _options(words: Iterator[str]) -> Iterator[tuple[str, str | None]]:
    """Each option with its value, whether that was attached or the next word."""
    for word in words:
        if word in _TAKES_VALUE or word in ("--output", "--npu-arch", "--npu-soc", "--tensor-api"):
            value = next(words, None)
            if value is None:
                raise BuildError(f"the compiler option {word} needs a value")
            yield (
                (f"{word}={value}", None)
                if word.startswith(("--npu", "--tensor"))
                else (word.replace("--output", "-o"), value)
            )
        elif word != "-lib" and (attached := re.fullmatch(r"(-[IDULlox]|-M[FTQ]|-isystem|-iquote)(.+)", word, re.S)):
            yield attached[1], attached[2]
        else:
            yield word, None
