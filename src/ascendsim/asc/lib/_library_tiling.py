"""The library's tiling and size calls as Python functions: they take C++'s inputs, and return its outputs."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

from ascendsim.asc.lib.runtime import current_platform
from ascendsim.host.tiling.declaring import TilingCall, calls
from ascendsim.host.tiling.platform import PlatformAscendC
from ascendsim.machine.chips import Chip, chip_named
from ascendsim.machine.core import RUNNING_CORE
from ascendsim.support.signatures import snake_case


def lookup(python_name: str) -> Callable[..., Any] | None:
    for name, forms in calls().items():
        if snake_case(name) == python_name:
            return _function(python_name, forms)
    return None


def _signature(form: TilingCall) -> inspect.Signature:
    kind, required = inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.empty
    return inspect.Signature(
        [
            inspect.Parameter(each.python_name, kind, default=required if each.default is None else False)
            for each in form.inputs
        ]
    )


def _chip(platform: PlatformAscendC | None) -> Chip:
    given = platform or RUNNING_CORE.get()
    return given.chip if given else chip_named(current_platform())


def _function(name: str, forms: list[TilingCall]) -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> Any:
        for form in forms:
            try:
                given = _signature(form).bind(*args, **kwargs)
            except TypeError:
                continue
            given.apply_defaults()
            return form.answer(partial(_chip, given.arguments.get("platform")), given.arguments)
        raise TypeError(f"no form of {name} takes these arguments. Its forms: {call.__doc__}")

    call.__name__ = call.__qualname__ = name
    call.__doc__ = "; ".join(str(_signature(form)) for form in forms)
    return call
