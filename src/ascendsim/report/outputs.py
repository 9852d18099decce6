"""The files that a command writes its results to, and the baseline that it holds them against."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ascendsim.report import document
from ascendsim.report.document import Program, Report
from ascendsim.report.files import write_whole
from ascendsim.support.options import REPORT_SUFFIXES, OptionError, check_destination


class Outputs:
    def __init__(self, reports: Sequence[Path] = (), junit: Path | None = None, baseline: Path | None = None) -> None:
        """Raises OptionError now for what could not be read or written at the end."""
        self.reports = [path.absolute() for path in reports]
        self._junit = junit and junit.absolute()
        for path in self.reports:
            check_destination("report", path, REPORT_SUFFIXES)
        if self._junit:
            check_destination("JUnit report", self._junit, (".xml",))
        self.baseline = None
        if baseline:
            from ascendsim.report.baseline import Baseline

            if baseline.resolve() in map(Path.resolve, self.reports):
                raise OptionError(f"{baseline} can't be both the baseline and the report: new bugs would join it")
            self.baseline = Baseline(baseline)

    @property
    def files(self) -> list[Path]:
        return [*self.reports, *([self._junit] if self._junit else [])]

    def write(self, report: Report, program: Program | None = None) -> None:
        """Tries every file. Then it raises the first OSError, with the name of that file."""
        errors = []
        for path in self.files:
            try:
                if path is self._junit:
                    from ascendsim.report import junit

                    write_whole(path, junit.render(report, program))
                else:
                    document.write_report(path, report, program)
            except OSError as error:
                errors.append(OSError(error.errno, error.strerror, str(path)))
        if errors:
            raise errors[0]
