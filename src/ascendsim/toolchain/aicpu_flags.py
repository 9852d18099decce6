"""The options that let the checks see AI CPU code, and the two ways in which a project's own build gets them.

A CMake target gets them by linking `ccl_kernel`. Any other build gets them from the toolkit's cross compiler.
"""

import shlex

from ascendsim.support.compilers import LINE_FLAGS, Compiler

LINK_FLAGS = ("-Wl,--wrap=memcpy,--wrap=memmove,--wrap=memset,--wrap=memcmp", "-Wl,-Bsymbolic", "-pthread")
_HOOKS = "-fsanitize=thread"
_FLAGS = "-fno-builtin -fPIC -fno-optimize-sibling-calls -fno-strict-aliasing -U_FORTIFY_SOURCE -funsigned-char"
# At higher levels the optimiser deletes polling loops and copies memory with no hook.
_GCC_FLAGS = "-Og -fno-gnu-unique -Wno-tsan"
_CLANG_FLAGS = "-O0 -mllvm -tsan-instrument-read-before-write=1"
_CROSS_PREFIX = "toolkit/toolchain/hcc/bin/aarch64-target-linux-gnu-"
_BINUTILS = ("ar", "ld", "nm", "objcopy", "objdump", "ranlib", "readelf", "strip")
# There may be no C compiler beside the C++ one, so that is told which files are C.
_MARK_C_FILES = """for word; do
    shift
    case $word in *.c) set -- "$@" -x c "$word" -x none ;; *) set -- "$@" "$word" ;; esac
done
"""


def compile_flags(is_clang: bool) -> list[str]:
    return [_HOOKS, *_FLAGS.split(), *LINE_FLAGS, *(_CLANG_FLAGS if is_clang else _GCC_FLAGS).split()]


def cmake_variables() -> str:
    """What AICPUConfig.cmake reads."""
    flags = {"GCC": compile_flags(False), "CLANG": compile_flags(True), "LINK": list(LINK_FLAGS)}
    return "".join(f'set(ASCENDSIM_AICPU_{name}_FLAGS "{" ".join(words)}")\n' for name, words in flags.items())


def cross_tools(compiler: Compiler) -> dict[str, str]:
    """Scripts by their path in the toolkit. They build for this computer, whose processor stands in for the AI CPU."""
    flags = compile_flags(compiler.is_clang)
    # The scheduler has the hooks, so the sanitizer's own library must stay out. GCC's driver does not look into -Wp.
    if compiler.is_clang:
        flags += ["-fno-sanitize-link-runtime", "-Qunused-arguments"]
    else:
        flags[flags.index(_HOOKS)] = f"-Wp,{_HOOKS}"
    flags += [*LINK_FLAGS, "-Wl,--unresolved-symbols=ignore-all"]  # CMake tries a compiler on a whole program
    cxx, ending = shlex.quote(compiler.path), f'"$@" {shlex.join(flags)}\n'
    scripts = {"g++": f"exec {cxx} {ending}", "gcc": f"{_MARK_C_FILES}exec {cxx} {ending}"}
    scripts |= {name: f'exec {name} "$@"\n' for name in _BINUTILS}
    return {_CROSS_PREFIX + name: text for name, text in scripts.items()}
