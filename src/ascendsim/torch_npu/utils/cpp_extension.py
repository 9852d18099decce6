"""Building extensions with setuptools."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ascendsim.toolchain.torch_package import PACKAGE_FOLDER
from ascendsim.torch_npu._shim import TOOLKIT

PYTORCH_NPU_INSTALL_PATH = str(TOOLKIT / PACKAGE_FOLDER)


def NpuExtension(name: str, sources: Sequence[str], *args: Any, **kwargs: Any) -> Any:
    """A `CppExtension` that also has the headers and the library of torch_npu."""
    from torch.utils.cpp_extension import CppExtension

    includes = ("include", "include/third_party/acl/inc", "include/third_party/op-plugin")
    added = {
        "include_dirs": [f"{PYTORCH_NPU_INSTALL_PATH}/{folder}" for folder in includes],
        "library_dirs": [f"{PYTORCH_NPU_INSTALL_PATH}/lib"],
        "libraries": ["torch_npu"],
    }
    return CppExtension(
        name, sources, *args, **kwargs | {key: [*kwargs.get(key, ()), *more] for key, more in added.items()}
    )
