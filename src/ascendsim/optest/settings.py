"""The options of `ascendsim op`."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path


class TestKind(StrEnum):
    __test__ = False

    EXAMPLES = "examples"
    CASES = "cases"
    UNITS = "units"


@dataclass(frozen=True)
class Budget:
    """A sweep of one operator ends at the first limit that it meets."""

    cases: int | None = None
    seconds: float | None = None


@dataclass(frozen=True)
class Selection:
    """Which of the picked tests run again, by their whole names. It applies after --max-tests has chosen."""

    only: frozenset[str] | None = None  # a file stands for its tests
    done: frozenset[str] = frozenset()

    def wants(self, name: str) -> bool:
        """`name` is a test, or a file of tests."""
        if self.only is None:
            return name not in self.done
        return any(name == each or each.startswith(f"{name}::") or name.startswith(f"{each}::") for each in self.only)


@dataclass(frozen=True)
class Settings:
    soc: str | None = None
    opbase: Path | None = None
    cflags: tuple[str, ...] = ()  # for host and kernel sources alike
    jobs: int = 1  # compilers or tests at once, within one operator
    patterns: tuple[str, ...] = ()
    kinds: tuple[TestKind, ...] = tuple(TestKind)
    max_elements: int | None = None
    max_tests: int | None = None
    timeout: float = 300.0
    compare: str | None = None
    seed: int = 0
    coverage: bool = False
    sweep: Budget | None = None  # None runs the operator's own tests
    selection: Selection = Selection()

    def picks(self, test: str) -> bool:
        """A test must contain one of the patterns, and none of those that start with "not "."""
        name, patterns = test.lower(), [pattern.lower() for pattern in self.patterns]
        wanted = [pattern for pattern in patterns if not pattern.startswith("not ")]
        unwanted = [pattern.removeprefix("not ") for pattern in patterns if pattern.startswith("not ")]
        return (not wanted or any(each in name for each in wanted)) and not any(each in name for each in unwanted)
