"""pyasc compiles `with matmul.iterate() as count:` into a loop. Plain Python cannot, so it is rewritten as `for`."""

from __future__ import annotations

import ast
import inspect
from collections.abc import Callable
from types import CodeType
from typing import Any


class _WithToFor(ast.NodeTransformer):
    def visit_With(self, node: ast.With) -> ast.stmt:
        self.generic_visit(node)
        match node.items:
            case [ast.withitem(ast.Call(func=ast.Attribute(attr="iterate")) as call, target)]:
                loop = ast.For(target or ast.Name("_", ast.Store()), call, node.body, [])
                return ast.fix_missing_locations(ast.copy_location(loop, node))
        return node


def loop_over_blocks(function: Callable[..., Any]) -> None:
    """Rewrites the function in place, keeping its lines."""
    code = getattr(function, "__code__", None)
    if code is None or "iterate" not in code.co_names:
        return
    try:
        lines, _ = inspect.findsource(code)
    except OSError:
        return
    # The whole file is compiled again, so that the function closes over the same names.
    pending = [compile(_WithToFor().visit(ast.parse("".join(lines))), code.co_filename, "exec", dont_inherit=True)]
    while pending:
        each = pending.pop()
        if (each.co_name, each.co_firstlineno, each.co_freevars) == (
            code.co_name,
            code.co_firstlineno,
            code.co_freevars,
        ):
            function.__code__ = each
            return
        pending += [constant for constant in each.co_consts if isinstance(constant, CodeType)]
