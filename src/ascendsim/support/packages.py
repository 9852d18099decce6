"""Imports the modules of a package whose declarations register themselves."""

import importlib
import pkgutil
from functools import cache


@cache
def import_modules(package_name: str) -> None:
    """Import the package and all that is under it, except its header generator, which only the toolkit needs."""
    package = importlib.import_module(package_name)
    for module in pkgutil.iter_modules(getattr(package, "__path__", ())):
        if module.name != "codegen":
            import_modules(f"{package_name}.{module.name}")
