"""Builds shim/shim.cpp against the user's PyTorch, the first time that it is needed, and loads it."""

from __future__ import annotations

import ctypes
import sys
import threading
from pathlib import Path

import torch

from ascendsim.support.cache import CacheError
from ascendsim.support.compilers import BuildError, build_shared_library
from ascendsim.toolchain.toolkit import ensure_toolkit

_TORCH = Path(torch.__file__).parent
_SECONDS_BEFORE_NOTICE = 1.5


def _announce() -> None:
    print(f"ascendsim: building the npu device for PyTorch {torch.__version__}, once (about 20 s)", file=sys.stderr)


def _load() -> tuple[Path, ctypes.PyDLL]:
    root = ensure_toolkit().root
    flags = ["-O0", "-std=c++20", "-w", "-isystem", str(_TORCH / "include"), f"-DTORCH_RELEASE={torch.__version__}"]
    flags.append(f"-D_GLIBCXX_USE_CXX11_ABI={int(torch.compiled_with_cxx11_abi())}")
    libraries = [f"-L{_TORCH / 'lib'}", "-lc10", "-ltorch_cpu"]
    source = Path(__file__).with_name("shim") / "shim.cpp"
    notice = threading.Timer(_SECONDS_BEFORE_NOTICE, _announce)
    notice.start()
    try:
        path = build_shared_library("libshim.so", [source], flags=flags, link_flags=libraries)
    finally:
        notice.cancel()
    # Extensions count on the vendor's library to bring these in. With the first, Python shares their machine.
    for needed in (root / "lib64/libascendcl.so", _TORCH / "lib/libtorch_python.so"):
        ctypes.CDLL(str(needed), ctypes.RTLD_GLOBAL)
    # They also open this one by name, which must work with no LD_LIBRARY_PATH.
    ctypes.CDLL(str(root / "lib64/libopapi.so"))
    return root, ctypes.PyDLL(str(path), ctypes.RTLD_GLOBAL)


try:
    TOOLKIT, shim = _load()
except (BuildError, CacheError) as error:
    raise ImportError(f"ascendsim can't build the npu device for PyTorch {torch.__version__}: {error}") from None
shim.ShimStream.restype = ctypes.c_int64
shim.ShimSetStream.argtypes = [ctypes.c_int, ctypes.c_int64]
shim.ShimPrepare.argtypes = [ctypes.c_int64]
