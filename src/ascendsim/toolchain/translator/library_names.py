"""Lets a device function have the name of a C library function, such as `div` or `sqrt`.

With C linkage it would clash with the library's declaration, or take the place of the library's function.
"""

import ctypes
from functools import cache

from ascendsim.toolchain.translator.functions import FunctionDefinition
from ascendsim.toolchain.translator.tokens import Tokens


def overload_library_names(tokens: Tokens, functions: list[FunctionDefinition]) -> None:
    for function in functions:
        name = tokens[function.parameters - 1]
        if not tokens.in_user_file[function.parameters] or "__aicpu__" in function.specifiers:
            continue
        if not name.isascii() or not hasattr(_c_library(), name) or name.startswith("_"):
            continue
        block = tokens.enclosing[function.start]
        if '"C"' in function.specifiers:
            linkage = tokens.words.index('"C"', function.start)
            tokens.replace(linkage, linkage, '"C++"')
        elif tokens[block - 1] == '"C"' and "static" not in function.specifiers:
            tokens.prepend(function.start, 'extern "C++" ')


@cache
def _c_library() -> ctypes.CDLL:
    return ctypes.CDLL("libm.so.6")  # a look-up in it also searches libc
