"""An operator's golden and input plug-ins: the Python files that the vendor's ops-test-kit loads."""

import inspect
import pkgutil
import re
import runpy
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from ascendsim.optest.folders import source_text

_REGISTRIES = {"golden": "__golden__", "customize_inputs": "__input__"}


@dataclass
class Plugin:
    """The fields of a TestSpec class that a kernel case uses."""

    golden: Any = None
    customize_inputs: Any = None
    pre_compare: Any = None
    compare: Any = None
    tolerance: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)


@cache
def load_plugin(folders: tuple[Path, ...], operator: str) -> Plugin:
    """Runs only those files that register something under this op_name. A TestSpec wins over the older tables."""
    usual_class = f"{operator.title().replace('_', '')}TestSpec"
    registers = re.compile(rf"__(?:golden|input|spec)__\s*=[\s\S]*[\"']{re.escape(operator)}[\"']|class {usual_class}")
    plugin, specs = Plugin(), []
    for path in dict.fromkeys(path for folder in folders for path in sorted(folder.glob("**/[!_]*.py"))):
        if not registers.search(source_text(path)):
            continue
        sys.path.insert(0, str(path.parent))
        names = runpy.run_path(str(path), run_name=path.stem)
        for attribute, registry in _REGISTRIES.items():
            if function := names.get(registry, {}).get("kernel", {}).get(operator):
                setattr(plugin, attribute, names[function] if isinstance(function, str) else function)
        spec = names.get("__spec__")
        specs.append(names.get(spec.get(operator, usual_class) if isinstance(spec, dict) else usual_class))
    for spec in specs:
        vars(plugin).update({name: getattr(spec, name) for name in vars(plugin) if getattr(spec, name, None)})
    return plugin


def call(function: Any, inputs: Mapping[str, Any], named: Mapping[str, Any], defaults: Mapping[str, Any]) -> Any:
    """Calls a function, a class or a dotted name. It gets an attribute's default only if it has none of its own."""
    if isinstance(function, str):
        return _call_by_name(function, list(inputs.values()), {name: named[name] for name in defaults if name in named})
    inputs = {name: _as_in_older_numpy(value) for name, value in inputs.items()}
    if inspect.isclass(function):
        pool = {**inputs, **named}
        instance: Any = function(**_accepted(function, pool, defaults))
        parameters = inspect.signature(instance).parameters
        if set(inputs) & set(parameters):
            return instance(**_accepted(instance, pool, defaults))
        function = instance
    listed = inspect.signature(function).parameters.values()
    positional = [each.name for each in listed if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)]
    values = list(inputs.values())
    room = next((index for index, name in enumerate(positional) if name in {*named, *defaults}), len(positional))
    while len(values) > room and values[-1] is None:
        values.pop()
    keywords = _accepted(function, named, defaults)
    return function(*values, **{name: keywords[name] for name in keywords if name not in positional[: len(values)]})


class _OneValue(np.ndarray[Any, Any]):
    """Plug-ins call int() on an array of shape (1,), which NumPy allowed until release 2.4."""

    def __int__(self) -> int:
        return int(self.item())

    def __float__(self) -> float:
        return float(self.item())


def _as_in_older_numpy(value: Any) -> Any:
    return value.view(_OneValue) if isinstance(value, np.ndarray) and value.size == 1 and value.ndim else value


def _accepted(function: Callable[..., Any], named: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    parameters = inspect.signature(function).parameters
    takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
    required = {
        name: defaults[name] for name, each in parameters.items() if each.default is each.empty and name in defaults
    }
    return required | {name: value for name, value in named.items() if takes_any or name in parameters}


def _call_by_name(name: str, inputs: Sequence[Any], attributes: Mapping[str, Any]) -> Any:
    function, given = pkgutil.resolve_name(name), [value for value in inputs if value is not None]
    if name.startswith("torch."):
        given = list(map(sys.modules["torch"].from_numpy, given))
    return function(*given, **attributes)
