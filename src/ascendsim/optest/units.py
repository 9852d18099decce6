"""Builds and runs an operator's kernel unit tests: GoogleTest programs for CPU debug mode."""

import json
import re
import shlex
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ascendsim.host.ops.descriptions import rows_of
from ascendsim.machine.chips import Chip
from ascendsim.optest.build_files import BuildFiles, Call
from ascendsim.optest.folders import Operator, source_text
from ascendsim.optest.host_objects import compile_host, run_limited
from ascendsim.optest.library import LibraryBuilder
from ascendsim.optest.linking import library_options
from ascendsim.optest.results import Outcome, TestResult
from ascendsim.optest.runs import judge_program, run_program, with_events
from ascendsim.optest.settings import TestKind
from ascendsim.optest.workspace import Workspace
from ascendsim.support.cache import cached_folder, content_key
from ascendsim.support.compilers import BuildError, read_dependencies, run_tool
from ascendsim.toolchain.operators.first_use import LazyKernels, beside
from ascendsim.toolchain.operators.templates import Instance

_SUPPORT_FOLDERS = ("tests/ut/op_kernel", "tests/ut/framework_normal/op_kernel")  # of a repository
_TILING_HELPERS = ("tiling_context_faker.cpp", "tiling_case_executor.cpp")  # in the folder `common` beside it
_INCLUDES_KERNEL = re.compile(r'#\s*include\s*"[^"]*\.cpp"')
_TEST = re.compile(r"^\s*TEST(?:_[FP])?\s*\(\s*(\w+)\s*,\s*(\w+)", re.MULTILINE)


def unit_test_files(operator: Operator, chip: Chip) -> list[Path]:
    """In a repository, a test that no AddOpTestCase gives for this chip is not built."""
    files = operator.unit_tests(chip)
    if not files or (operator.root and not _test_case(operator, chip)):
        return []
    # test_NAME_apt.cpp is for the kernel NAME_apt.cpp, which the chips with register vectors use.
    return [path for path in files if ("_apt" in path.stem) == chip.arch.register_vectors] or files


def run_unit_tests(builder: LibraryBuilder, source: Path, name: str) -> Iterator[TestResult]:
    """Each test gets a machine of its own, so that its findings are its own."""
    workspace = builder.workspace
    if not has_picked_tests(source, name, workspace):
        return
    program = _program(builder, source)
    for test in picked_tests(program, name, workspace):
        if isinstance(test, TestResult):
            yield test
            continue
        with working_folder(workspace.operator, _support_folder(workspace.operator)) as folder:
            run = run_program([program, f"--gtest_filter={test}"], workspace, folder)
        result = judge_program(TestKind.UNITS, f"{name}::{test}", run, workspace)
        own = [event["step"] for event in run.events]  # the program holds no other kernel
        yield with_events(result, run.events, own or [workspace.operator.name], workspace)


def has_picked_tests(source: Path, name: str, workspace: Workspace) -> bool:
    """By the text, so that nothing is built in vain."""
    return any(
        workspace.settings.picks(f"{name}::{suite}.{test}") for suite, test in _TEST.findall(source_text(source))
    )


def picked_tests(program: Path, name: str, workspace: Workspace) -> Iterator[str | TestResult]:
    """The name of each test to run, and the result of each that is skipped."""
    settings = workspace.settings
    for index, test in enumerate(test for test in _listed(program, workspace) if settings.picks(f"{name}::{test}")):
        if settings.max_tests is not None and index >= settings.max_tests:
            yield TestResult(TestKind.UNITS, f"{name}::{test}", Outcome.SKIPPED, "it is beyond --max-tests")
        elif settings.selection.wants(f"{name}::{test}"):
            yield test


def _test_case(operator: Operator, chip: Chip) -> Call | None:
    for call in BuildFiles(operator, chip).calls("addops?testcase"):
        words = call.values("SOC_VERSION") or call.words[:2]
        if any(soc.startswith(chip.units) for word in words for soc in word.lower().split(";")):
            return call
    return None


def _stated_options(call: Call | None) -> list[str]:
    words = [] if call is None else call.values("OTHER_COMPILE_OPTIONS") or call.words
    return [option for word in words if word.lstrip().startswith("-") for option in shlex.split(word.replace(";", " "))]


def _support_folder(operator: Operator) -> Path | None:
    folders = [operator.root / name for name in _SUPPORT_FOLDERS] if operator.root else []
    return next((folder for folder in folders if folder.is_dir()), None)


def _program(builder: LibraryBuilder, source: Path) -> Path:
    workspace = builder.workspace
    operator, toolkit, support = workspace.operator, workspace.toolkit, _support_folder(workspace.operator)
    helpers = [path for path in sorted(support.glob("*.cpp")) if "main" not in path.stem] if support else []
    objects = [compile_host(path, "program", [], toolkit).path for path in helpers]
    tiling = _tiling_inputs(builder, support) if support and "ExecuteTiling" in source_text(source) else []
    folders = [source.parent, *([support, support.parent / "common"] if support else [])]
    folders += [*workspace.kernel_includes(operator), *operator.folder.glob("op_kernel/arch*")]
    folders += workspace.host_includes(operator.folder / "op_host" / source.name, "host")
    options = [
        "--run-mode=cpu",
        f"--npu-soc={workspace.chip.name}",
        f'-DUT_SOC_VERSION="{workspace.chip.name}"',
        "-DKERNELUT=1",
        "-w",
        *("-include", str(_tiling_header(builder, source))),
        *_stated_options(_test_case(operator, workspace.chip)),
        *(f"-I{folder}" for folder in folders),
        *beside(workspace.kernel_layouts(operator)),
        *(option for option in workspace.build_files.kernel_options(_type_of(operator)) if "auto-sync" in option),
        *workspace.settings.cflags,
    ]
    call = _test_case(operator, workspace.chip)
    listed = map(Path, call.values("UT_SRC_FILES") if call else ())
    sources = [source, *(path for path in listed if path.is_file() and not path.name.startswith("test_"))]
    if not any(_INCLUDES_KERNEL.search(source_text(path)) for path in sources):
        sources.append(Path(_kernels(builder).source.path))

    def build(folder: Path) -> Iterator[Path]:
        driver, outputs = toolkit.root / "bin" / "bisheng", [folder / f"{index}.o" for index in range(len(sources))]
        for path, output in zip(sources, outputs, strict=True):
            command = [str(driver), *options, "-MD", "-MF", str(folder / "rule.d"), "-c", str(path), "-o", str(output)]
            run_limited(command, path, workspace.settings.timeout)
            yield from read_dependencies(folder / "rule.d")
        libraries = ["-lgtest_main", "-lgtest", *library_options(toolkit)]
        run_tool([driver, *options[:2], *outputs, *objects, *tiling, *libraries, "-o", folder / source.stem])

    key = content_key(*options, *map(str, sources), *objects, *tiling, toolkit.key)
    return cached_folder("operator-programs", key, build) / source.stem


def _tiling_inputs(builder: LibraryBuilder, support: Path) -> list[str]:
    """What a test that runs the operator's tiling links: the repository's helpers, and the operator's library."""
    workspace, library = builder.workspace, builder.build(api=False).path
    options = [f"-DBUILD_SOC_VERSION={workspace.chip.units[0]}"]
    helpers = [path for name in _TILING_HELPERS if (path := support.parent / "common" / name).is_file()]
    objects = [compile_host(path, "host", options, workspace.toolkit, workspace.settings.timeout) for path in helpers]
    search = ["-Xlinker", "-rpath", "-Xlinker", str(library.parent)]
    return [*(str(each.path) for each in objects), "-Wl,--no-as-needed", str(library), *search]


def _type_of(operator: Operator) -> str:
    found = re.search(r"OP_ADD\s*\(\s*(\w+)", "".join(map(source_text, operator.definitions)))
    return found[1] if found else operator.name.title().replace("_", "")


def _kernels(builder: LibraryBuilder) -> LazyKernels:
    record, workspace = builder.own_operators()[0], builder.workspace
    if (kernels := builder.kernels(record, workspace.operator)) is None:
        raise BuildError(f"{record['name']} has no AddConfig for {workspace.chip.units[0]}")
    return kernels


def _tiling_header(builder: LibraryBuilder, source: Path) -> Path:
    """It defines GET_TILING_DATA. The test's folder has one, or else the vendor's build generates one."""
    operator = builder.workspace.operator
    # The repositories look for different names. Under the other name, a header expects the generated one.
    rules = [operator.root / "cmake/ut.cmake"] if operator.root else []
    has_own_name = any(path.is_file() and "_tiling_def.h" in source_text(path) for path in rules)
    folders = dict.fromkeys([source.parent, operator.folder / "tests/ut/op_kernel"])
    written = [each / f"{operator.name}_tiling{'_def' * has_own_name}.h" for each in folders]
    written.append(operator.folder.parent / "foreach_abs/tests/ut/op_kernel/foreach_abs_tiling_def.h")
    if found := next((path for path in written if path.is_file()), None):
        return found
    kernel = _kernels(builder).laid_out()
    scan = kernel.scan(rows_of(kernel.operator, {})[0], builder.workspace.toolkit)
    records = "\n".join(kernel.tiling_records(scan.text, Instance(0), by_key=False))
    text = f'#include "ascendsim/operators/tiling_data.h"\n#include "kernel_tiling/kernel_tiling.h"\n{records}\n'

    def write(folder: Path) -> None:
        (folder / "tiling_data.h").write_text(text)

    return cached_folder("operator-includes", content_key(text), write) / "tiling_data.h"


def _listed(program: Path, workspace: Workspace) -> list[str]:
    with tempfile.TemporaryDirectory(prefix="ascendsim-") as folder:
        command = ["timeout", str(workspace.settings.timeout), str(program), "--gtest_list_tests"]
        run_tool([*command, "--gtest_output=json:tests.json"], cwd=Path(folder))
        suites = json.loads(Path(folder, "tests.json").read_bytes())["testsuites"]
    names = [f"{suite['name']}.{test['name']}" for suite in suites for test in suite["testsuite"]]
    return [name for name in names if "DISABLED_" not in name]


@contextmanager
def working_folder(operator: Operator, support: Path | None) -> Iterator[Path]:
    """Tests copy their data from paths that start in the repository's build folder. Links stand for the repository."""
    with tempfile.TemporaryDirectory(prefix="ascendsim-") as name:
        folder = Path(name)
        if operator.root and support:
            for entry in operator.root.iterdir():
                if entry.name != "build":
                    (folder / entry.name).symlink_to(entry)
            (folder := folder / "build" / support.relative_to(operator.root)).mkdir(parents=True)
        yield folder
