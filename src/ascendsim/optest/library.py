"""Builds an operator into one shared library: its host code, its aclnn functions, and recipes for its kernels."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ascendsim.host.ops.descriptions import Archive, Record, rows_of, setting, write_archive
from ascendsim.optest.build_files import BuildFiles
from ascendsim.optest.cpu_kernels.library import embed, launched_libraries
from ascendsim.optest.folders import Operator
from ascendsim.optest.host_objects import compile_host
from ascendsim.optest.linking import library_options, link_with_stubs
from ascendsim.optest.sources import HostSources, is_api
from ascendsim.optest.workspace import Workspace
from ascendsim.support.cache import cached_folder, content_key
from ascendsim.support.compilers import BuildError, run_tool
from ascendsim.toolchain.operators.aclnn_calls import Described, describe, snake_case, write_calls
from ascendsim.toolchain.operators.first_use import LazyKernels
from ascendsim.toolchain.operators.kernel_source import KernelSource
from ascendsim.toolchain.operators.kernels import Kernels, archive_source, compile_all

LIBRARY_NAME = "libcust_opapi.so"
_REGISTRATION = "ascendsim_operator_"


class Library(NamedTuple):
    path: Path
    operators: list[Record]  # those that the folder itself defines
    headers: list[Path]  # of its aclnn functions


class LibraryBuilder:
    """Does each step once, and only when it is asked for."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.sources = workspace, HostSources(workspace)

    def own_operators(self) -> list[Record]:
        """Builds the host code."""
        operator = self.workspace.operator
        self.sources.add_operator(operator, needed=True)
        self.sources.complete()
        own = [record for record, owner in self._operators() if owner == operator]
        if not own and not operator.cpu_kernel_types:
            raise BuildError(f"no source in {operator.folder / 'op_host'} has an OP_ADD")
        return own

    def kernels(self, record: Record, owner: Operator) -> LazyKernels | None:
        """None if the operator is not defined for this chip."""
        workspace, config = self.workspace, self._config(record)
        if config is None:
            return None
        files, name = BuildFiles(owner, workspace.chip), record["name"]
        stem = setting(config, "opFile.value", snake_case(name))
        options = [
            f"--npu-arch={workspace.chip.arch.label}",
            *(f"-I{folder}" for folder in workspace.kernel_includes(owner)),
            *files.kernel_options(name),
            *workspace.settings.cflags,
        ]
        source = KernelSource(
            record,
            setting(config, "opInterface.value", snake_case(name)),
            str(_kernel_file(owner, files.kernel_file(name) or f"{stem}.cpp")),
            options,
            *_tiling_records(self._described(), name),
        )
        return LazyKernels(source, workspace.kernel_layouts(owner), {})

    def build(self, *, api: bool, pinned: bool = False, all_kernels: bool = False) -> Library:
        """`api` adds the aclnn functions. A `pinned` library refuses to compile kernels whose sources have changed."""
        workspace, own = self.workspace, self.own_operators()
        if not any(map(self._config, own)) and not workspace.operator.cpu_kernel_types:
            raise BuildError(f"{own[0]['name']} has no AddConfig for {workspace.chip.units[0]}")
        headers: list[Path] = []
        if api:
            self.sources.generated = self._calls()
            self.sources.add_api(workspace.operator)
            self.sources.complete()
            generated = self._calls()
            headers = [path for folder in workspace.operator.api_folders() for path in folder.glob("aclnn_*.h")]
            headers += generated.glob("aclnn_*.h")
        objects = [each for path, each in self.sources.objects.items() if api or not is_api(path)]
        if api:
            objects += [compile_host(path, "host", [], workspace.toolkit) for path in generated.glob("aclnn*.cpp")]
        plans = [(record, self._pin(self.kernels(record, owner), owner, pinned)) for record, owner in self._operators()]
        archives = [self._lazy_archive(record, kernels) for record, kernels in plans]
        on_cpu = launched_libraries([*filter(is_api, self.sources.objects)] if api else [], workspace, pinned=pinned)

        def link(folder: Path) -> Iterator[Path]:
            for index, (record, kernels) in enumerate(plans):
                if all_kernels and kernels:
                    wanted = Kernels(workspace.chip.arch, kernels.laid_out(), archives[index].recipes[0].rows)
                    archives[index], read = compile_all(record, [wanted], folder, workspace.toolkit)
                    yield from read
            (source := folder / "archives.cpp").write_text("".join(archive_source(each, folder) for each in archives))
            run_tool([workspace.toolkit.compiler.path, "-c", source, "-o", source.with_suffix(".o")])
            inputs = [*(each.path for each in objects), source.with_suffix(".o")]
            inputs += embed(on_cpu, folder, workspace.toolkit, whole=all_kernels)
            link_with_stubs(inputs, folder / LIBRARY_NAME, self.sources.errors, workspace.toolkit)

        parts = [*(each.digest for each in objects), *self.sources.errors.values()]
        key = content_key(
            *parts,
            *map(write_archive, archives),
            workspace.toolkit.key,
            str(all_kernels),
            json.dumps(on_cpu),
            *library_options(workspace.toolkit),
        )
        return Library(cached_folder("operator-libraries", key, link) / LIBRARY_NAME, own, sorted(headers))

    def _pin(self, kernels: LazyKernels | None, owner: Operator, pinned: bool) -> LazyKernels | None:
        folder = owner.folder / "op_kernel"
        if kernels is None or not pinned or not folder.is_dir():
            return kernels
        return kernels._replace(pinned={str(folder): content_key(folder)})

    def _lazy_archive(self, record: Record, kernels: LazyKernels | None) -> Archive:
        if kernels is None:
            return Archive(record)
        rows = rows_of(record, self._config(record) or {})
        return Archive(record, recipes=[kernels.recipe(self.workspace.chip.arch, rows)])

    def _config(self, record: Record) -> Record | None:
        return config_for(record, self.workspace.chip.units)

    def _described(self) -> Described:
        objects = [each for path, each in self.sources.objects.items() if not is_api(path)]

        def build(folder: Path) -> None:
            described = describe([each.path for each in objects], self.workspace.toolkit)
            (folder / "described.json").write_text(json.dumps(described))

        folder = cached_folder("operator-descriptions", content_key(*(each.digest for each in objects)), build)
        described: Described = json.loads((folder / "described.json").read_bytes())
        return described

    def _operators(self) -> list[tuple[Record, Operator]]:
        """Each with the folder that defines it."""
        owners = {
            symbol.removeprefix(_REGISTRATION): owner
            for owner in reversed(self.sources.operators)
            for path, compiled in self.sources.objects.items()
            if path.is_relative_to(owner.folder)
            for symbol in compiled.defined
            if symbol.startswith(_REGISTRATION)
        }
        return [
            (record, owners[record["name"]]) for record in self._described()["operator"] if record["name"] in owners
        ]

    def _calls(self) -> Path:
        """The folder of the generated aclnn sources."""
        operators = self._operators()
        styles = {record["name"]: BuildFiles(owner, self.workspace.chip).aclnn_style() for record, owner in operators}
        described = {"operator": [record for record, _ in operators]}
        key = content_key(json.dumps([described, styles]), Path(write_calls.__code__.co_filename))
        return cached_folder("operator-calls", key, lambda folder: write_calls(described, folder, styles))


def config_for(record: Record, units: Sequence[str]) -> Record | None:
    """The last AddConfig for one of a chip's names."""
    return next((each for each in reversed(record["configs"]) if each["name"] in units), None)


def _kernel_file(owner: Operator, name: str) -> Path:
    """If there is none, the path that it should have: that is an error only once the kernel is launched."""
    folder = owner.folder / "op_kernel"
    candidates = [folder / name, *sorted(folder.glob(f"**/{Path(name).name}")), folder / f"{owner.name}.cpp"]
    return next((path for path in candidates if path.is_file()), candidates[0])


def _tiling_records(described: Described, name: str) -> tuple[list[Any], list[Any]]:
    """The fields and registrations of one operator alone, so that its kernels do not depend on the others'."""
    records = sorted(each for each in described["record"] if re.fullmatch(rf"{name}(_\d+)?", each[0]))
    wanted = {record for _, record in records}
    while more := {kind for record, kind, *_ in described["field"] if record in wanted} - wanted:
        wanted |= more
    return sorted((field for field in described["field"] if field[0] in wanted), key=lambda field: field[0]), records
