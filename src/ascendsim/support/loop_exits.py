"""Reads Python source to tell whether a value that a loop reads could end it."""

from __future__ import annotations

import ast
import linecache
from collections.abc import Iterable, Iterator
from functools import lru_cache
from types import FrameType

_Loop = ast.For | ast.While


def turns_left(frames: Iterable[FrameType], most: int) -> int | None:
    """Of the innermost running loop that a value could end: how many more turns it may make, up to `most`.

    0 if there is no such loop. None if its turns cannot be counted, or the source cannot be read.
    """
    for frame in frames:
        loops = _loops_around(frame.f_code.co_filename, frame.f_lineno)
        if loops is None or frame.f_code.co_name == "<genexpr>":
            return None
        for loop in loops:
            left = _range_left(loop, frame)
            return None if left is None else min(left, most)
    return 0


@lru_cache(maxsize=1024)
def _loops_around(file: str, line: int) -> list[_Loop] | None:
    """Those that a value could end, innermost first, within the function."""
    try:
        node: ast.AST | None = ast.parse("".join(linecache.getlines(file)) or "?")
    except SyntaxError:
        return None
    loops: list[_Loop] = []
    while node is not None:
        if isinstance(node, ast.FunctionDef):
            loops = []
        elif isinstance(node, _Loop) and _may_end_on_a_value(node):
            loops.insert(0, node)
        node = next((child for child in ast.iter_child_nodes(node) if _holds_line(child, line)), None)
    return loops


def _holds_line(node: ast.AST, line: int) -> bool:
    if isinstance(node, ast.stmt):
        return node.lineno <= line <= (node.end_lineno or 0)
    return any(_holds_line(child, line) for child in ast.iter_child_nodes(node))


def _may_end_on_a_value(loop: _Loop) -> bool:
    if isinstance(loop, ast.For) and _range_arguments(loop) is None and isinstance(loop.iter, ast.Call):
        return True  # an iterator may read
    stores = [node for node in ast.walk(loop) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)]
    counted = [_counter(statement) for statement in loop.body] + [getattr(loop, "target", None)]
    varying = {node.id for node in stores if not any(node is counter for counter in counted)}
    return any(
        isinstance(node, ast.Call | ast.Subscript | ast.Attribute) or getattr(node, "id", None) in varying
        for test in _exit_tests(loop)
        for node in ast.walk(test)
    )


def _counter(statement: ast.stmt) -> ast.expr | None:
    """The target of `i += 1`."""
    is_count = isinstance(statement, ast.AugAssign) and isinstance(statement.value, ast.Constant)
    return statement.target if isinstance(statement, ast.AugAssign) and is_count else None


def _exit_tests(loop: _Loop) -> Iterator[ast.expr]:
    if isinstance(loop, ast.While):
        yield loop.test
    exits = ast.Break | ast.Return | ast.Raise
    has_exit = any(isinstance(node, exits) for node in ast.walk(loop))
    for node in ast.walk(loop):
        # Any branch may skip an exit with `continue`.
        if isinstance(node, ast.Assert) or (has_exit and isinstance(node, ast.If)):
            yield node.test
        elif has_exit and isinstance(node, ast.Match):
            yield node.subject


def _range_arguments(loop: _Loop) -> list[ast.expr] | None:
    is_call = isinstance(loop, ast.For) and isinstance(loop.iter, ast.Call)
    return loop.iter.args if is_call and getattr(loop.iter.func, "id", None) == "range" else None  # type: ignore[union-attr]


def _range_left(loop: _Loop, frame: FrameType) -> int | None:
    arguments = _range_arguments(loop)
    if arguments is None or any(isinstance(node, ast.Call) for each in arguments for node in ast.walk(each)):
        return None
    try:
        codes = (compile(ast.Expression(each), "<range>", "eval") for each in arguments)
        turns = range(*(eval(code, frame.f_globals, frame.f_locals) for code in codes))
        return len(turns) - 1 - turns.index(frame.f_locals[loop.target.id])  # type: ignore[union-attr]
    except Exception:  # its variables have changed since it started
        return None
