"""The options that `run` and `op` share."""

from pathlib import Path

import click

report_option = click.option(
    "--report",
    "reports",
    multiple=True,
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Write a .json, .html or .sarif report. You can give several.",
)
junit_option = click.option(
    "--junit",
    type=click.Path(path_type=Path),
    envvar="ASCENDSIM_JUNIT",
    metavar="FILE",
    help="Write a JUnit .xml report, for a CI server.",
)
baseline_option = click.option(
    "--baseline",
    type=click.Path(path_type=Path),
    envvar="ASCENDSIM_BASELINE",
    metavar="FILE",
    help="Fail only on what this earlier .json report lacks.",
)
