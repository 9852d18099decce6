"""All the checks, as one observer."""

from __future__ import annotations

from ascendsim.machine.findings import Findings
from ascendsim.machine.observer import Observer


class Checker(Observer):
    def __init__(self, findings: Findings) -> None:
        self.findings = findings
