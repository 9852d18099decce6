"""A package's public names, each imported only when it is first asked for."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from typing import Any


def lazy_names(namespace: dict[str, Any], *modules: str) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """Its `__getattr__` and `__dir__`. Each name in its `__all__` comes from the first of `modules` that has it.

    A module is named as in an import: ".own" or "ascendsim.lower".
    """
    package, names = namespace["__name__"], namespace["__all__"]

    def look_up(name: str) -> Any:
        for module in modules if name in names else ():
            if (found := getattr(importlib.import_module(module, package), name, None)) is not None:
                namespace[name] = found
                return found
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return look_up, lambda: list(names)
