"""Names of the vendor's package that ascendsim lacks."""


class Unsupported(NotImplementedError, AttributeError):
    """It is an AttributeError too, so that `hasattr` tells a program that the name is missing."""


def refusal(module: str, name: str) -> AttributeError:
    if name.startswith("_"):
        return AttributeError(f"module {module!r} has no attribute {name!r}")
    return Unsupported(f"ascendsim does not support {module}.{name}")


def require_defaults(operator: str, others: dict[str, object], **defaults: object) -> None:
    """`others` are keyword arguments that the operator has on a card, and takes here only at their defaults."""
    for name, value in others.items():
        if value is not None and not (isinstance(value, int | float | str) and value == defaults.get(name)):
            raise NotImplementedError(f"ascendsim does not support the argument {name} of torch_npu.{operator}")
