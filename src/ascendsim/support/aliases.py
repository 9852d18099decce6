"""Lets one of ascendsim's packages, with all its submodules, answer to the vendor's name as well."""

import importlib
import importlib.util
import sys
from collections.abc import Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType


class _Aliases(MetaPathFinder, Loader):
    """Without this, `import asc.language` would run that module a second time, under its other name."""

    def __init__(self, package: str) -> None:
        self._prefix = f"{package}."

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        real_name = f"ascendsim.{name}"
        if name.startswith(self._prefix) and (real_name in sys.modules or importlib.util.find_spec(real_name)):
            return ModuleSpec(name, self)
        return None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = importlib.import_module(f"ascendsim.{module.__name__}")


def alias_package(name: str) -> None:
    sys.modules[name] = importlib.import_module(f"ascendsim.{name}")
    sys.meta_path.insert(0, _Aliases(name))
