import pkgutil
from importlib import import_module

from ascendsim.machine import problems
from ascendsim.machine.findings import Problem
from ascendsim.report.wording import wordings


def test_every_type_of_problem_has_its_words():
    for module in pkgutil.iter_modules(problems.__path__):
        import_module(f"{problems.__name__}.{module.name}")
    assert set(Problem.__subclasses__()) == set(wordings())
