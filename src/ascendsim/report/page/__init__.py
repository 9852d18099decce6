"""The HTML report: one page that needs nothing else. Only the page of operators has a script, and it reads without."""

from __future__ import annotations

import base64
import hashlib
from pathlib import Path

import jinja2

from ascendsim.report.document import Report, count_errors
from ascendsim.report.page.findings import finding_view
from ascendsim.report.page.operators import OperatorViews
from ascendsim.report.sources import Sources

_TEMPLATES = Path(__file__).with_name("templates")
_ENVIRONMENT = jinja2.Environment(
    loader=jinja2.FileSystemLoader(_TEMPLATES),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=jinja2.StrictUndefined,
)


def render(report: Report) -> str:
    if "operators" not in report:
        entries, sources = report["findings"], Sources()
        findings, errors = [finding_view(entry, sources) for entry in entries], count_errors(entries)
        return _ENVIRONMENT.get_template("run.html").render(
            findings=findings, errors=errors, warnings=len(entries) - errors
        )
    script = (_TEMPLATES / "operators.js").read_text(encoding="utf-8")
    return _ENVIRONMENT.get_template("operators.html").render(
        page=OperatorViews(report["operators"]),
        complete=report["complete"],
        script=script,
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
