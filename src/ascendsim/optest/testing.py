"""Tests one operator: picks its chip, and runs each kind of test that it has."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from pathlib import Path

from ascendsim.executor.coverage.folder import recording
from ascendsim.host.ops.descriptions import DescriptionError
from ascendsim.machine.chips import Chip, chip_named
from ascendsim.optest.case_runs import picked_cases, run_cases
from ascendsim.optest.cpu_kernels.units import run_cpu_unit_tests
from ascendsim.optest.examples import run_example
from ascendsim.optest.folders import Operator, is_graph_example
from ascendsim.optest.library import LibraryBuilder
from ascendsim.optest.results import OperatorResult, Outcome, TestResult
from ascendsim.optest.settings import Settings, TestKind
from ascendsim.optest.sweep.sweeping import sweep
from ascendsim.optest.units import run_unit_tests, unit_test_files
from ascendsim.optest.workspace import Workspace
from ascendsim.support.compilers import BuildError
from ascendsim.toolchain.toolkit import Toolkit


def choose_chip(operator: Operator, settings: Settings) -> Chip | None:
    """The one named, else the first that has the most kinds of test. None if the operator is not defined for it."""
    if settings.soc is not None:
        chip = chip_named(settings.soc)
        return chip if set(chip.units) & set(operator.units) or operator.cpu_kernel_types else None

    def kinds(chip: Chip) -> int:
        files = (operator.examples(chip), operator.case_files(chip), unit_test_files(operator, chip))
        return sum(bool(found) for kind, found in zip(TestKind, files, strict=True) if kind in settings.kinds)

    return max(operator.chips(), key=kinds, default=None)


def why_no_chip(operator: Operator, settings: Settings) -> str:
    which = f"not for {settings.soc}" if settings.soc else "and none of those is modelled"
    return f"it is defined for {', '.join(operator.units) or 'no chip'}, {which}"


def run_tests(
    operator: Operator, settings: Settings, toolkit: Toolkit, on_result: Callable[[TestResult], None] = lambda _: None
) -> OperatorResult:
    try:
        chip = choose_chip(operator, settings)
    except BuildError as error:
        failure = TestResult(settings.kinds[0], "CMakeLists.txt", Outcome.NOT_BUILT, str(error))
        return OperatorResult(str(operator.folder), "", [failure])
    if chip is None:
        return OperatorResult(str(operator.folder), "", note=why_no_chip(operator, settings))
    result = OperatorResult(str(operator.folder), chip.name)
    workspace = Workspace(operator, chip, settings, toolkit)
    with recording() if settings.coverage else nullcontext() as folder:
        (sweep if settings.sweep else _run_own_tests)(workspace, result, on_result)
        if folder:
            result.coverage = {file: lines for file, lines in folder.lines().items() if _is_own(Path(file), workspace)}
            result.missed_keys = folder.missed_keys()
    return result


def _is_own(file: Path, workspace: Workspace) -> bool:
    """A unit test's own lines don't count, nor do those of the vendor's library."""
    others = [workspace.operator.folder / "tests", *filter(None, [workspace.opbase])]
    return not any(file.is_relative_to(folder.resolve()) for folder in others)


def _run_own_tests(workspace: Workspace, result: OperatorResult, on_result: Callable[[TestResult], None]) -> None:
    tests, settings = _Tests(workspace), workspace.settings
    for test in tests.run():
        if settings.selection.wants(test.name):
            result.tests.append(test)
            on_result(test)
    result.tests.sort(key=lambda test: (test.kind != TestKind.CASES, tests.order.get(test.name, 0)))
    if not result.tests:
        result.note = "no test was picked" if settings.patterns else f"it has no {' or '.join(settings.kinds)}"


class _Tests:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._builder = workspace, LibraryBuilder(workspace)
        self.order: dict[str, int] = {}  # of the cases that run, since they end in any order

    def run(self) -> Iterator[TestResult]:
        workspace = self._workspace
        operator, chip, settings = workspace.operator, workspace.chip, workspace.settings
        if TestKind.CASES in settings.kinds:
            cases, others = picked_cases(workspace)
            yield from others
            if cases := [(name, case) for name, case in cases if settings.selection.wants(name)]:
                self.order = {name: index for index, (name, _) in enumerate(cases, 1)}
                name = cases[0][0].partition("::")[0]
                yield from self._built(TestKind.CASES, name, run_cases(self._builder, cases))
        if TestKind.EXAMPLES in settings.kinds:
            picked = [path for path in operator.examples(chip) if settings.picks(self._name(path))]
            for index, path in enumerate(sorted(picked, key=lambda path: (is_graph_example(path), len(path.name)))):
                if settings.max_tests is not None and index >= settings.max_tests:
                    yield TestResult(TestKind.EXAMPLES, self._name(path), Outcome.SKIPPED, "it is beyond --max-tests")
                elif settings.selection.wants(self._name(path)):
                    yield from self._built(TestKind.EXAMPLES, self._name(path), self._example(path))
        if TestKind.UNITS in settings.kinds:
            for path in unit_test_files(operator, chip):
                if settings.selection.wants(name := self._name(path)):
                    yield from self._built(TestKind.UNITS, name, run_unit_tests(self._builder, path, name))
            for path in operator.cpu_unit_tests():
                if settings.selection.wants(name := self._name(path)):
                    yield from self._built(TestKind.UNITS, name, run_cpu_unit_tests(workspace, path, name))

    def _example(self, path: Path) -> Iterator[TestResult]:
        yield run_example(self._builder, path, self._name(path))

    def _name(self, path: Path) -> str:
        return str(path.relative_to(self._workspace.operator.folder))

    def _built(self, kind: TestKind, name: str, tests: Iterator[TestResult]) -> Iterator[TestResult]:
        try:
            yield from tests
        except (BuildError, DescriptionError, OSError) as error:
            yield TestResult(kind, name, Outcome.NOT_BUILT, self._workspace.with_advice(str(error)))
