"""The unit of work, which is one operator, and the messages that come back from the worker that does it."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ascendsim.optest.inputs import Inputs
from ascendsim.optest.results import OperatorResult, TestResult
from ascendsim.optest.settings import Settings


class Task(NamedTuple):
    folder: str
    settings: Settings
    variables: dict[str, str]  # the options of each test's machine
    working_folder: Path
    product: str  # the worker must have the same ascendsim


class Tested(NamedTuple):
    """One test has ended. `inputs` has the files that were read since the last message."""

    folder: str
    soc: str
    test: TestResult
    inputs: Inputs


class Finished(NamedTuple):
    result: OperatorResult
    inputs: Inputs


class Refused(NamedTuple):
    """No operator can be tested, as when there is no compiler."""

    reason: str


class Notice(NamedTuple):
    text: str


Message = Tested | Finished | Refused | Notice
Post = Callable[[Message], None]
