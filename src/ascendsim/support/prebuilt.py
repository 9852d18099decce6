"""Parts of the toolkit that were built at install, so that a first run need not wait for them.

They serve only while the package's sources, the compiler and the processor are the same as then. Otherwise they are
built into the cache, like everything else. toolchain/prebuild.py makes them.
"""

from functools import cache
from pathlib import Path

from ascendsim.support.cache import content_key

PACKAGE = Path(__file__).resolve().parent.parent
FOLDER = PACKAGE / "_compiled" / "prebuilt"
# libascendcl.so is built with this in place of a Python's path, since a wheel may be built by another than runs it.
PYTHON_PLACEHOLDER, PYTHON_BYTES = "<the Python of ascendsim>", 4096
_EXTENSIONS = ("avx2", "f16c", "fma")


def prebuilt(name: str, compiler_identity: str) -> Path | None:
    if not FOLDER.is_dir():
        return None
    path = folder_for(compiler_identity) / name
    return path if path.exists() else None


@cache
def folder_for(compiler_identity: str) -> Path:
    parts = [part for part in sorted(PACKAGE.iterdir()) if part.name not in ("_compiled", "__pycache__")]
    return FOLDER / content_key(compiler_identity, *processor_flags(), *parts)


def native_sources() -> list[Path]:
    """All that a prebuilt library may have been made from."""
    return [path for path in PACKAGE.rglob("*") if path.suffix in (".cpp", ".h")]


def processor_flags() -> list[str]:
    """For code that is worth vectorising."""
    has_all = set(_EXTENSIONS) <= set(Path("/proc/cpuinfo").read_text().split())
    return [f"-m{name}" for name in _EXTENSIONS] if has_all else []
