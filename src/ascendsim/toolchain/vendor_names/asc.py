"""Makes `import asc` give `ascendsim.asc`. This folder is on the path under `ascendsim run` and `env`.

With ASCENDSIM_PYASC=vendor it gives the vendor's own package instead, whose Python need not have ascendsim installed.
"""

import importlib.machinery
import importlib.util
import os
import sys
from pathlib import Path


def _import_vendor_package() -> None:
    here = Path(__file__).resolve().parent
    spec = importlib.machinery.PathFinder.find_spec("asc", [each for each in sys.path if Path(each).resolve() != here])
    if spec is None or spec.loader is None:
        raise ModuleNotFoundError(f"ASCENDSIM_PYASC is vendor, but {sys.executable} has no pyasc package", name="asc")
    sys.modules["asc"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["asc"])


_choice = os.environ.get("ASCENDSIM_PYASC") or "ascendsim"
if _choice == "vendor":
    _import_vendor_package()
elif _choice == "ascendsim":
    from ascendsim.support.aliases import alias_package

    alias_package("asc")
else:
    raise ImportError(f"ASCENDSIM_PYASC is {_choice!r}; it must be ascendsim or vendor", name="asc")
