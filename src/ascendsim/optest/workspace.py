"""Where one operator's sources look for their headers, as the vendor's build arranges it."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ascendsim.machine.chips import Chip
from ascendsim.optest.build_files import BuildFiles
from ascendsim.optest.folders import Operator, siblings
from ascendsim.optest.repository_headers import MISSING_HEADER
from ascendsim.optest.settings import Settings
from ascendsim.toolchain.toolkit import Toolkit

_OPBASE_INCLUDES = ("include", "include/op_common", "include/op_common/op_host", "pkg_inc", "pkg_inc/op_common")
_COMMON_INCLUDES = {
    "host": ("{}", "{}/op_host", "{}/op_api", "{}/common", "stub/op_tiling"),
    "api": ("{}", "{}/op_api", "{}/external", "stub/op_api"),
}
_OF_OPBASE = re.compile(r"(.*/)?(op_common|atvoss|log|utils?|op_kernel|op_host)/.*|log\.h|status\.h")
_OF_DEBIAN = {
    "nlohmann": "nlohmann-json3-dev",
    "gtest": "libgtest-dev",
    "gmock": "libgmock-dev",
    "Eigen": "libeigen3-dev",
    "unsupported": "libeigen3-dev",
}


@dataclass(frozen=True)
class Workspace:
    operator: Operator
    chip: Chip
    settings: Settings
    toolkit: Toolkit

    @cached_property
    def build_files(self) -> BuildFiles:
        return BuildFiles(self.operator, self.chip)

    @cached_property
    def siblings(self) -> dict[str, Operator]:
        return siblings(self.operator)

    @cached_property
    def opbase(self) -> Path | None:
        """The user's checkout: the one named, or one beside the repository or in its third_party."""
        root = self.operator.root
        places = [root.parent / "opbase", root / "third_party" / "opbase"] if root else []
        return self.settings.opbase or next((path for path in places if (path / "include/op_common").is_dir()), None)

    def host_includes(self, source: Path, role: str) -> list[Path]:
        """`role` is host or api. They depend on the source alone, so that operators can share its object."""
        folders = [self.opbase / name for name in _OPBASE_INCLUDES] if self.opbase else []
        if self.opbase and source.is_relative_to(self.opbase):
            return folders
        own = next((up.parent for up in source.parents if up.name in ("op_host", "op_api")), source.parent)
        own = own.parent if own.name == "op_host" else own
        if root := self.operator.root:
            names = [name.format(inc) for name in _COMMON_INCLUDES[role] for inc in ("inc", "include")]
            folders += [root, *(root / "common" / name for name in names), own.parent]
            folders += [own.parent / name for name in ("common", "common/inc", "3rd")]
        folders += [own / name for name in ("op_host", "op_api", "op_host/op_api", "op_kernel", "")]
        named = BuildFiles(Operator(own), self.chip).dependencies()
        folders += [self.siblings[name].folder / "op_host" for name in named if name in self.siblings]
        if root:
            folders += [root / name for name in ("matmul", "conv", "vfusion", "mc2", "mc2/3rd", "mc2/common/inc")]
        return [folder for folder in dict.fromkeys(folders) if folder.is_dir()]

    def kernel_includes(self, operator: Operator) -> list[Path]:
        folders = [operator.folder / "op_kernel"]
        folders += [self.opbase / "pkg_inc/op_common", self.opbase / "include/op_common"] if self.opbase else []
        if root := operator.root:
            folders += [root / "common/include/kernel", *self._common_kernels(operator), root / "matmul/common"]
        return [folder for folder in folders if folder.is_dir()]

    def kernel_layouts(self, operator: Operator) -> list[dict[str, str]]:
        """The folders that a kernel finds as ../NAME. Several are copied into `common`, so each has a layout."""
        beside = {name: each.folder / "op_kernel" for name, each in self.siblings.items() if name != "common"}
        commons = []
        if root := operator.root:
            beside["inc"] = root / "common/inc/op_kernel"
            commons = [*self._common_kernels(operator), root / "common/include/kernel", root / "matmul/common"]
        commons += [self.opbase / "pkg_inc/op_common", self.opbase / "include/op_common"] if self.opbase else []
        first = {name: str(beside[name]) for name in sorted(beside) if beside[name].is_dir()}
        return [first, *({"common": str(folder)} for folder in commons if folder.is_dir())]

    def with_advice(self, error: str) -> str:
        """Adds what to install, if a build stopped at a header that is not the operator's or ours."""
        if not (missing := MISSING_HEADER.search(error)):
            return error
        if package := _OF_DEBIAN.get(missing[1].partition("/")[0]):
            return f"{error}\nhelp: install the library of {missing[1]}; on Debian and Ubuntu it is {package}"
        if self.opbase is None and _OF_OPBASE.fullmatch(missing[1]):
            advice = "clone the vendor's repository cann/opbase, and name it with --opbase PATH"
            return f"{error}\nhelp: {missing[1]} may come from opbase: {advice}"
        return error

    def _common_kernels(self, operator: Operator) -> list[Path]:
        """What its category shares, and what the build copies for every category."""
        categories = [operator.folder.parent, *([operator.root / "conv"] if operator.root else [])]
        return list(dict.fromkeys(category / "common" / "op_kernel" for category in categories))
