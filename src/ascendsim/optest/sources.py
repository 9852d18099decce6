"""Gathers the host sources that one operator needs.

The vendor's build links a whole repository. This starts from the operator's own sources, and adds another only for a
function or a registration that is still missing.
"""

import ctypes
import re
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from ascendsim.optest.build_files import BuildFiles
from ascendsim.optest.folders import Operator, source_text
from ascendsim.optest.host_objects import HostObject, compile_host, symbols_of
from ascendsim.optest.workspace import Workspace
from ascendsim.support.compilers import BuildError, run_tool
from ascendsim.toolchain.operators.aclnn_calls import snake_case

# With the second, ops-nn looks for the toolkit's closed tiling library at run time, and does without it.
_DEFINES = ("-DLOG_CPP", "-DNN_ENABLE_DLOPEN_LEGACY", '-DOPS_UTILS_LOG_SUB_MOD_NAME="OP_TILING"')
_LAUNCHED = re.compile(r"ADD_TO_LAUNCHER_LIST_AICORE\s*\(\s*(\w+)")
_DEFINED = re.compile(r"(?:OP_ADD\s*\(|class)\s*(\w+)\s*(?:[,)]|:\s*public\s+(?:ops::)?OpDef)")
_GENERATED_CALL = re.compile(r"aclnn(?:Inner)?(\w+?)(?:Tensor)?GetWorkspaceSize")
_EVERY_ARCH = [f"arch{number}" for number in range(10, 100)]
_OF_THE_LINKER = re.compile(r"_GLOBAL_OFFSET_TABLE_|__dso_handle|ascendsim_\w+")


class HostSources:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.objects: dict[Path, HostObject] = {}  # the operator's own come first, and win
        self.errors: dict[Path, str] = {}  # of the sources that did not compile
        self.operators: list[Operator] = []  # whose definitions are among them
        self.generated: Path | None = None  # the folder of aclnnInner headers
        self._sought: set[str] = set()

    def add_operator(self, operator: Operator, *, needed: bool) -> None:
        """Its definition, tiling and InferShape, wherever its dependencies keep them."""
        if operator in self.operators:
            return
        self.add(self._host_sources(operator), needed=needed)
        self.operators.append(operator)
        types = {name for path in operator.definitions for name in _DEFINED.findall(source_text(path))}
        types.add(operator.name.title().replace("_", ""))
        registration = re.compile(rf"(?:IMPL_OP|REGISTER_)\w*\s*\(\s*\"?(?:{'|'.join(types)})\b", re.IGNORECASE)
        for other in self._dependencies(operator):
            sources = self._tiling_sources(other)
            if any(registration.search(source_text(path)) for path in sources):
                self.add(sources, needed=False)

    def add_api(self, operator: Operator) -> None:
        """An experimental operator may leave its launch to the l0op function of the one that it replaces.

        That function then comes too. Otherwise the NumPy step of the same name would run in the kernel's place.
        """
        self.add(own := operator.api_sources(), needed=True)
        if own and operator.root and not any(_LAUNCHED.search(source_text(path)) for path in own):
            replaced = [Operator(folder) for folder in operator.root.glob(f"*/{operator.name}")]
            sources = [path for other in replaced for path in other.api_sources()]
            self.add([path for path in sources if not path.name.startswith("aclnn")], needed=False)

    def add_called(self, program: Path) -> None:
        """The hand-written aclnn functions that a program calls, wherever the repository keeps them."""
        workspace = self._workspace
        own = [*workspace.operator.api_sources(), *self.objects]
        generated = workspace.build_files.aclnn_style() == "aclnn"
        for call in _GENERATED_CALL.finditer(_code(program)):
            if _defining_source(call[0], own) or (generated and self._folder_of(call[1]) == workspace.operator):
                continue
            others = [path for other in workspace.siblings.values() for path in other.api_sources()]
            if path := _defining_source(call[0], [path for path in others if call[0] in source_text(path)]):
                self.add([path], needed=True)

    def add(self, paths: Iterable[Path], *, needed: bool) -> None:
        """Raises BuildError only if they are `needed`."""
        wanted = list(dict.fromkeys(paths))
        new = [path for path in wanted if path not in self.objects and path not in self.errors]

        def attempt(path: Path) -> HostObject | str:
            try:
                return self._compile(path)
            except BuildError as error:
                return str(error)

        with ThreadPoolExecutor(self._workspace.settings.jobs) as pool:
            for path, result in zip(new, pool.map(attempt, new), strict=True):
                if isinstance(result, str):
                    self.errors[path] = result
                else:
                    self.objects[path] = result
        if needed and (failed := [self.errors[path] for path in wanted if path in self.errors]):
            raise BuildError("\n".join(failed))

    def complete(self) -> None:
        """Adds sources until nothing more can be found."""
        count = -1
        while count != len(self.objects):
            count = len(self.objects)
            missing = sorted(self.undefined() - self._sought)
            self._sought.update(missing)
            launched = [name for path in self.objects if is_api(path) for name in _LAUNCHED.findall(source_text(path))]
            called = [found[1] for found in map(_GENERATED_CALL.fullmatch, missing) if found]
            candidates = list(dict.fromkeys(self._candidates())) if missing else []
            for name in demangled(missing):
                if path := _defining_source(name, candidates):
                    self.add(self._with_its_group(path), needed=False)
            for name in (*launched, *called):
                if (other := self._folder_of(name)) and other.definitions:
                    self.add_operator(other, needed=False)

    def undefined(self) -> set[str]:
        needed = {name for each in self.objects.values() for name in each.undefined}
        needed.difference_update(*(each.defined for each in self.objects.values()))
        needed -= _toolkit_symbols(self._workspace.toolkit.root / "lib64")
        return {name for name in needed if not _OF_THE_LINKER.fullmatch(name) and not hasattr(_system(), name)}

    def _folder_of(self, operator_type: str) -> Operator | None:
        """Underscores do not always follow the rule: TopKV2 is in top_k_v2."""
        known = self._workspace.siblings
        alike = (each for name, each in known.items() if name.replace("_", "") == operator_type.lower())
        return known.get(snake_case(operator_type)) or next(alike, None)

    def _compile(self, path: Path) -> HostObject:
        workspace, role = self._workspace, "api" if is_api(path) else "host"
        includes = [f"-I{folder}" for folder in workspace.host_includes(path, role)]
        if self.generated and "aclnnInner_" in source_text(path):
            includes.append(f"-I{self.generated}")
        defines = [*_DEFINES, *["-DOP_LOG_LIBOPAPI_ONLY"] * (role == "api")]  # which keeps opdev's logging macros
        options = [*defines, *includes, *workspace.settings.cflags]
        return compile_host(path, role, options, workspace.toolkit, workspace.settings.timeout, workspace.operator.root)

    def _host_sources(self, operator: Operator) -> list[Path]:
        return operator.host_sources(BuildFiles(operator, self._workspace.chip).arch_folders())

    def _tiling_sources(self, operator: Operator) -> list[Path]:
        return [path for path in self._host_sources(operator) if "_def" not in path.stem]

    def _dependencies(self, operator: Operator) -> list[Operator]:
        names, known = BuildFiles(operator, self._workspace.chip).dependencies(), self._workspace.siblings
        return [known[name] for name in names if name in known]

    def _with_its_group(self, path: Path) -> list[Path]:
        """Tiling classes register themselves, so nothing refers to them. They come with the function that uses them."""
        owner = self._owner(path)
        if owner is None or is_api(path) or not re.search(r"TilingRegistry|DoTilingImpl", source_text(path)):
            return [path]
        return [path, *self._tiling_sources(owner)]

    def _owner(self, path: Path) -> Operator | None:
        return next((Operator(up.parent) for up in reversed(path.parents) if up.name in ("op_host", "op_api")), None)

    def _candidates(self) -> Iterator[Path]:
        """The sources near the headers that were read, and the shared ones."""
        workspace = self._workspace
        root, opbase = workspace.operator.root, workspace.opbase
        read = dict.fromkeys(path for each in self.objects.values() for path in each.read)
        if opbase:
            yield from sorted(opbase.glob("src/op_common/**/*.cpp"))
        if root:
            read = {path: None for path in read if path.is_relative_to(root)}
            yield from sorted(root.glob("common/src/**/*.cpp"))
            yield from sorted(workspace.operator.folder.parent.glob("common/src/**/*.cpp"))
            # A stub header declares the l0op function of the folder that it is named after.
            named = [workspace.siblings.get(path.stem) for path in read if path.is_relative_to(root / "common")]
            yield from (path for other in named if other for path in other.api_sources())
        beside = (path.with_suffix(".cpp") for path in read if path.parent != self.generated)
        yield from (path for path in beside if path.is_file())
        near = [self._owner(path) for path in read if not path.is_relative_to(workspace.toolkit.root)]
        for other in dict.fromkeys([*near, *(each for one in self.operators for each in self._dependencies(one))]):
            if other is not None:
                yield from (*other.api_sources(), *other.host_sources(_EVERY_ARCH))


def demangled(symbols: list[str]) -> list[str]:
    return run_tool(["c++filt", *symbols]).splitlines() if symbols else []


def is_api(path: Path) -> bool:
    return "op_api" in path.parts


def _defining_source(name: str, candidates: list[Path]) -> Path | None:
    """Goes by the text. A wrong guess costs a compilation, and leaves the symbol undefined."""
    plain = re.sub(r"\[abi:\w+\]|<[^()]*>", "", name.replace("(anonymous namespace)", "")).partition("(")[0]
    *scopes, last = map(re.escape, plain.rpartition(" ")[2].split("::"))
    body = r"\s*(?:<[^;{}()]*>)?\s*\((?:[^;{}()]|\([^;{}()]*\))*\)\s*(?:const\s*)?(?:noexcept\s*)?[{:]"
    if name.startswith(("vtable for", "typeinfo for")):
        patterns = [rf"{last}::~?\w+{body}"]
    elif "(" in name or not scopes:
        patterns = [rf"{scope}::{last}{body}" for scope in scopes[-1:]] + [rf"{last}(?<![\w:.>]{last}){body}"]
    else:
        patterns = [rf"{last}\b(?:\[\w*\])?\s*[=({{]"]
    for pattern in map(re.compile, patterns):
        for path in candidates:
            text = _code(path)
            if pattern.search(text) and (not scopes or scopes[-1] in text):
                return path
    return None


@cache
def _code(path: Path) -> str:
    return re.sub(r"//[^\n]*|/\*.*?\*/", "", source_text(path), flags=re.DOTALL)


@cache
def _toolkit_symbols(folder: Path) -> set[str]:
    return {name for library in ("libascendcl.so", "libopapi.so") for name in symbols_of(folder / library)[0]}


@cache
def _system() -> ctypes.CDLL:
    """It finds the symbols of the C library too."""
    return ctypes.CDLL("libstdc++.so.6")
