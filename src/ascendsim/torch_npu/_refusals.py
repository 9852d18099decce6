"""Names of the vendor's package that ascendsim lacks."""

import sys
from importlib.abc import MetaPathFinder


class Unsupported(NotImplementedError, AttributeError):
    """It is an AttributeError too, so that `hasattr` tells a program that the name is missing."""


class MissingPackages(MetaPathFinder):
    """Words the failure of an import. It is asked last, so it hides no package that is installed."""

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        is_vendors = name in ("torchair", "triton") or name.startswith("torch_npu.")
        is_only_asked_about = sys._getframe(2).f_code.co_name == "find_spec"  # by importlib.util
        if is_vendors and not is_only_asked_about:
            raise ModuleNotFoundError(f"No module named {name!r}, and ascendsim does not support it", name=name)


def refusal(module: str, name: str) -> AttributeError:
    if name.startswith("_"):
        return AttributeError(f"module {module!r} has no attribute {name!r}")
    return Unsupported(f"ascendsim does not support {module}.{name}")


def require_defaults(operator: str, others: dict[str, object], **defaults: object) -> None:
    """`others` are keyword arguments that the operator has on a card, and takes here only at their defaults."""
    for name, value in others.items():
        if value is not None and not (isinstance(value, int | float | str) and value == defaults.get(name)):
            raise NotImplementedError(f"ascendsim does not support the argument {name} of torch_npu.{operator}")
