"""`ascendsim op build`: an operator's installer, for the user's own callers."""

from pathlib import Path

from ascendsim.optest.library import LibraryBuilder
from ascendsim.optest.workspace import Workspace
from ascendsim.toolchain.operators.package import installer_name, write_installer


def write_package(workspace: Workspace, folder: Path, *, all_kernels: bool) -> Path:
    """The operator's folder gives the package its vendor name."""
    library = LibraryBuilder(workspace).build(api=True, pinned=True, all_kernels=all_kernels)
    headers = list(library.headers)
    if root := workspace.operator.root:  # which hand-written headers include
        headers += sorted(root.glob("common/inc*/*/aclnn_util.h"))[:1]
    files = [(f"op_api/include{place}", path) for place in ("", "/aclnnop") for path in headers]
    output = folder / f"{workspace.operator.name}_{installer_name()}"
    write_installer(workspace.operator.name, [("op_api/lib", library.path), *files], output)
    return output
