"""The results of `ascendsim op test`, for the terminal."""

import os
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from ascendsim.optest.results import OperatorResult, Outcome, TestResult
from ascendsim.optest.settings import Settings, TestKind
from ascendsim.report import coverage, terminal

_MOST_LINES = 40  # of one message
_MOST_KERNELS = 4
_GENERATED = "This shape was generated. If the operator does not mean to support it, its tiling should refuse it."


def shown_path(folder: str) -> str:
    return os.path.relpath(folder) if Path(folder).is_relative_to(Path.cwd()) else folder


def row(result: OperatorResult) -> list[str]:
    """The operator, its chip, its outcome, a count for each kind of test, and the kernels that ran."""
    counts = []
    for kind in TestKind:
        tests = [test for test in result.tests if test.kind == kind and test.outcome != Outcome.SKIPPED]
        counts.append(f"{sum(not test.is_failure for test in tests)}/{len(tests)}" if tests else "-")
    if sweep := result.sweep:
        counts[list(TestKind).index(TestKind.CASES)] = f"{sweep['passed']}/{sweep['passed'] + sweep['failed']}"
    kernels = list(dict.fromkeys(kernel for test in result.tests for kernel in test.kernels))
    more = f" and {len(kernels) - _MOST_KERNELS} more" * (len(kernels) > _MOST_KERNELS)
    ran = result.note or " ".join(kernels[:_MOST_KERNELS]) + more
    return [shown_path(result.folder), result.soc or "-", result.outcome, *counts, ran]


def table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, each, widths)).rstrip() for each in rows)


def render(results: Sequence[OperatorResult], settings: Settings, *, colour: bool) -> str:
    heading = ["operator", "chip", "result", *TestKind, "kernels (operator:tiling key)"]
    parts = [table([heading, *map(row, results)])]
    parts += [text for result in results for text in _failures(result, settings, colour)]
    tests = [test for result in results for test in result.tests]
    reasons = Counter(test.message for test in tests if test.outcome == Outcome.SKIPPED)
    notes = [f"skipped {count}: {reason}" for reason, count in reasons.most_common()]
    passed = [test for test in tests if test.kind == TestKind.CASES and test.outcome == Outcome.PASSED]
    if unchecked := sum(not test.compared for test in passed):
        which = "operators" if settings.sweep else "cases that passed"
        notes.append(f"no golden for {unchecked} of the {which}: their values were not compared")
    for result in results:
        if unknown := dict.fromkeys(name for test in result.tests for name in test.unknown_attributes):
            names = ", ".join(unknown)
            notes.append(f"{shown_path(result.folder)} has no such attribute, so only the golden got it: {names}")
    if generated := sum((Counter(result.sweep) for result in results), Counter[str]()):
        notes.append(f"generated cases: {', '.join(f'{count} {name}' for name, count in generated.items())}")
    if reused := sum(test.reused for test in tests):
        notes.append(f"kept {reused} of the results from an earlier run: no edit could affect them")
    if any(result.coverage for result in results):
        missed_keys = [key for result in results for key in result.missed_keys]
        notes.append(coverage.summary(coverage.merge(result.coverage for result in results), missed_keys))
    counts = Counter(test.verdict for test in tests)
    tally = ", ".join(f"{counts[outcome]} {outcome}" for outcome in Outcome if counts[outcome])
    ran = any(outcome != Outcome.SKIPPED for outcome in counts)
    notes.append(f"ascendsim: {tally}" if ran else "ascendsim: no test ran")
    return "\n\n".join([*parts, "\n".join(notes)])


def _failures(result: OperatorResult, settings: Settings, colour: bool) -> Iterator[str]:
    """Each cause is shown once for an operator. Warnings are shown too. What the baseline has is not."""
    shown: set[object] = set()

    def is_new(cause: object) -> bool:
        return cause not in shown and not shown.add(cause)  # type: ignore[func-returns-value]

    for test in result.tests:
        findings = [
            each
            for each in test.findings
            if not each.get("known") and is_new((each["kind"], *((at["file"], at["line"]) for at in each["sites"])))
        ]
        if test.verdict in (Outcome.KNOWN, Outcome.PASSED, Outcome.SKIPPED) and not findings:
            continue
        body = [terminal.render(entry, colour=colour).rstrip() for entry in findings]
        # The output of a program that met a finding says the same again.
        if test.message and (test.verdict != Outcome.FINDING or test.compared) and is_new(test.message):
            lines = test.message.splitlines()
            cut = [f"... {len(lines) - _MOST_LINES} more lines are in --report", lines[-1]]
            body += lines if len(lines) <= _MOST_LINES else [*lines[: _MOST_LINES - 1], *cut]
        body = body or ["as above"]
        if test.row:
            body += [_GENERATED, test.row.rstrip()]
        body.append(
            f"repeat{', with this row in a CSV file under tests' * bool(test.row)}: {_command(result, test, settings)}"
        )
        title = f"{test.verdict.upper()}: {shown_path(result.folder)} {test.name}"
        yield "\n  ".join([title, *"\n".join(body).splitlines()])


def _command(result: OperatorResult, test: TestResult, settings: Settings) -> str:
    words = ["ascendsim", "op", "test", shown_path(result.folder), "--only", test.kind, "-k", test.name]
    if settings.sweep and not test.row:
        words[2:] = ["sweep", shown_path(result.folder)]
    defaults = Settings()
    words += ["--soc", result.soc] if result.soc else []
    for name in ("opbase", "compare", "seed", "timeout"):
        words += [f"--{name}", str(getattr(settings, name))] * (getattr(settings, name) != getattr(defaults, name))
    return shlex.join(words + [f"--cflags={shlex.join(settings.cflags)}"] * bool(settings.cflags))
