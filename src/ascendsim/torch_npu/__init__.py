"""PyTorch's `npu` device. Under `ascendsim run` and `ascendsim env` this is `import torch_npu`."""

from __future__ import annotations

import importlib
import importlib.util
import sys
from typing import Any

if importlib.util.find_spec("torch") is None:
    raise ModuleNotFoundError("torch_npu needs PyTorch: pip install 'ascendsim[torch]'", name="torch")

import torch

from ascendsim.toolchain.torch_package import PACKAGE_FOLDER
from ascendsim.torch_npu import _distributed, _registration, npu
from ascendsim.torch_npu._refusals import MissingPackages, refusal
from ascendsim.torch_npu._shim import TOOLKIT

__all__ = ["npu"]
__version__ = torch.__version__.partition("+")[0]
# Projects look for include/ and lib/ beside these.
__file__ = str(TOOLKIT / PACKAGE_FOLDER / "__init__.py")
__path__.insert(0, str(TOOLKIT / PACKAGE_FOLDER))

_SUBMODULES = ("profiler", "testing", "utils")
_LAZY = ("._formats", "._operators", "._matmuls", "._experts")

_registration.register()
_distributed.register()
sys.meta_path.append(MissingPackages())


def __getattr__(name: str) -> Any:
    if name in _SUBMODULES:
        return importlib.import_module(f".{name}", __name__)
    for module in () if name.startswith("_") else _LAZY:
        if name in (found := importlib.import_module(module, __name__)).__all__:
            return getattr(found, name)
    raise refusal("torch_npu", name)
