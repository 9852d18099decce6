"""Links an operator's library. A function that no source gave becomes a stub, which names it if it is ever called.

Hand-written aclnn functions refer to operators of other repositories on paths that most tests never take.
"""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from ascendsim.optest.sources import demangled
from ascendsim.support.compilers import BuildError, run_tool
from ascendsim.toolchain.toolkit import Toolkit

MISSING_FUNCTION = "ascendsim: error: the operator calls a function that was not built: "
_UNDEFINED = re.compile(r"undefined (?:reference to [`']|symbol: )([\w.$]+)")
_STUB_HEAD = """#include <stdio.h>
#include <unistd.h>
static void Missing(const char* name) { fflush(NULL); fprintf(stderr, "%s%s\\n%s", kStart, name, kCauses); _exit(2); }
"""


def library_options(toolkit: Toolkit) -> list[str]:
    folder = str(toolkit.root / "lib64")
    # A Python program that has loaded libascendcl.so shares its machine with the compiled code.
    libraries = ["-Wl,--no-as-needed", "-lopapi", "-lascendcl", "-pthread"]
    return [f"-L{folder}", "-Xlinker", "-rpath", "-Xlinker", folder, *libraries]


def link_with_stubs(objects: Sequence[Path], output: Path, errors: Mapping[Path, str], toolkit: Toolkit) -> None:
    """`errors` has the sources that did not compile, which may be why a function is missing."""
    flags = "-Wl,-Bsymbolic,--allow-multiple-definition,--no-demangle,-z,defs,--warn-unresolved-symbols"
    command = [toolkit.compiler.path, "-shared", flags, f"-Wl,-soname,{output.name}", *map(str, objects), f"-o{output}"]
    symbols = sorted(set(_UNDEFINED.findall(run_tool([*command, *library_options(toolkit)]))))
    if not symbols:
        return
    names = demangled(symbols)
    causes = "".join(f"{path} did not compile:\n{_first_lines(error)}\n" for path, error in errors.items())
    for symbol, name in zip(symbols, names, strict=True):
        if symbol != name and "(" not in name:
            raise BuildError(f"{causes}no source defines {name}")
    lines = [f"static const char kStart[] = {_literal(MISSING_FUNCTION)}, kCauses[] = {_literal(causes)};", _STUB_HEAD]
    lines += [
        f"void {symbol}(void) {{ Missing({_literal(name)}); }}" for symbol, name in zip(symbols, names, strict=True)
    ]
    (stubs := output.with_name("stubs.c")).write_text("\n".join(lines) + "\n")
    run_tool([*command, "-fPIC", "-x", "c", stubs, "-x", "none", *library_options(toolkit)])


def _first_lines(error: str) -> str:
    return "\n".join([line for line in error.splitlines() if "error" in line][:3])


def _literal(text: str) -> str:
    return '"' + "".join(f"\\{byte:03o}" for byte in text.encode(errors="replace")) + '"'
