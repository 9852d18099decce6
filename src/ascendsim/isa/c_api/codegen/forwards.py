"""One-line C++ functions from rows of a table."""

import re


def forward(prototype: str, expression: str) -> str:
    """`$` stands for `AscendC::`. A prototype that uses the types T or U is a template of them."""
    template, _, prototype = prototype.rpartition("|")
    types = [f"typename {name}" for name in "TUI" if re.search(rf"\b{name}\b", prototype)]
    head = f"template <{template or ', '.join(types)}> " * bool(template or types)
    body = f"{expression};" if prototype.startswith("void ") else f"return {expression};"
    return f"{head}ASCENDSIM_INLINE {prototype} {{ {body} }}".replace("$", "::AscendC::")


def refusal(name: str) -> str:
    message = f'"ascendsim does not support {name}"'
    check = f"static_assert(sizeof...(Arguments) > 99, {message});"
    return f"template <typename... Arguments> int64_t {name}(Arguments&&...) {{ {check} return 0; }}"
