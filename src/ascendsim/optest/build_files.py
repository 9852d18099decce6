"""What an operator's CMake files and its repository's ascendc_config.json say about its build. None of them is run."""

import json
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from cmake_parser import ast, parse_tree
from cmake_parser.error import CMakeError
from cmake_parser.interpreter import Context, eval_expr, resolve_args

from ascendsim.machine.chips import Chip
from ascendsim.optest.folders import Operator, arch_folder, source_text
from ascendsim.support.compilers import BuildError

_FILES = ("", "op_host", "op_kernel", "tests/ut/op_kernel")
_CONFIGURATION = "scripts/kernel/binary_config/ascendc_config.json"
_KEYWORD = re.compile(
    r"OPTYPE|ACLNNTYPE|DEPENDENCIES|COMPUTE_UNITS?|TILING_DIR|DISABLE_IN_OPP|HOSTCPU|HOSTNAME|MODE|DIR|KERNEL_\w+"
    r"|SIMPLIFIED_KEY|AUTO_SYNC|IMPL_MODE|OPTIONS|OP_NAME|OP_TYPE|OP_MC2_ENABLE|SOC_VERSION|OTHER_COMPILE_OPTIONS"
    r"|TILING_SRC_FILES|UT_SRC_DIR|UT_SRC_FILES"
)
_MODE_MACROS = {"high_performance": "-DHIGH_PERFORMANCE=1", "high_precision": "-DHIGH_PRECISION=1"}


class Call(NamedTuple):
    name: str  # in lower case
    words: list[str]

    def values(self, keyword: str = "") -> list[str]:
        """The words after a keyword, or those before the first."""
        current, found = "", []
        for word in self.words:
            if _KEYWORD.fullmatch(word):
                current = word
            elif current == keyword:
                found.append(word)
        return found


class BuildFiles:
    def __init__(self, operator: Operator, chip: Chip) -> None:
        self._operator, self._chip = operator, chip
        paths = [operator.folder / part / "CMakeLists.txt" for part in _FILES]
        self._calls = [call for path in paths if path.is_file() for call in _read(path, chip)]
        self._modules = self.calls(r"add_\w*modules_sources")

    def calls(self, pattern: str) -> list[Call]:
        return [call for call in self._calls if re.fullmatch(pattern, call.name)]

    def dependencies(self) -> list[str]:
        """Names of operator folders."""
        listed = [name for call in self._modules for name in call.values("DEPENDENCIES")]
        stated = [call.words[1:] for call in self.calls("set") if call.words[0].endswith("_depends")]
        return [Path(name).name for name in (*listed, *(word for words in stated for word in words))]

    def arch_folders(self) -> list[str]:
        """The folders of op_host that are for this chip."""
        pairs = [zip(call.values("COMPUTE_UNIT"), call.values("TILING_DIR"), strict=False) for call in self._modules]
        return [folder for each in pairs for unit, folder in each if unit in self._chip.units] or [
            arch_folder(self._chip)
        ]

    def aclnn_style(self) -> str:
        """aclnn or aclnn_inner if the build generates the operator's functions, else aclnn_exclude."""
        styles = [style for call in self._modules for style in call.values("ACLNNTYPE")]
        if "aclnn_inner" in styles:  # some list both, and write the outer function by hand
            return "aclnn_inner"
        style = styles[0] if styles else "aclnn_exclude" if self._operator.api_sources() else "aclnn"
        return style if style == "aclnn" else "aclnn_exclude"

    def kernel_file(self, operator_type: str) -> str | None:
        """Below op_kernel."""
        for call in self._kernel_calls(operator_type):
            for name in (*call.values("KERNEL_SRC"), *call.values("KERNEL_FILE")):
                return str(Path(*call.values("KERNEL_DIR"), name.removesuffix(".cpp") + ".cpp"))
        return None

    def kernel_options(self, operator_type: str) -> list[str]:
        entry = self._configuration(operator_type)
        auto_sync = self._setting(entry, "auto_sync", True)
        mode = self._setting(entry, "impl_mode", "high_performance")
        options = list(self._setting(entry, "compile_options", []))
        for call in self._kernel_calls(operator_type):
            if call.name == "add_kernel_sources":
                auto_sync = auto_sync and "false" not in map(str.lower, call.values("AUTO_SYNC"))
                mode = next(iter(call.values("IMPL_MODE")), mode)
            options += call.values("OPTIONS")
        macros = [macro for name, macro in _MODE_MACROS.items() if mode.startswith(name)]
        try:
            words = [word for option in options for word in shlex.split(option)]
        except ValueError as error:
            raise BuildError(f"can't read the kernel options of {self._operator.folder}: {error}") from None
        return [*macros, "-DDETERMINISTIC_MODE=0", *["--cce-auto-sync=off"] * (not auto_sync), *words]

    def _kernel_calls(self, operator_type: str) -> Iterator[Call]:
        for call in self.calls("add_kernel_sources|add_ops_compile_options|npu_op_kernel_(sources|options)"):
            units = [unit.lower() for unit in (*call.values("COMPUTE_UNITS"), *call.values("COMPUTE_UNIT"))]
            unnamed = call.values()[call.name.startswith("npu_") :]  # those start with a target
            types = {*unnamed, *call.values("OP_NAME"), *call.values("OP_TYPE")}
            if (not units or set(units) & set(self._chip.units)) and (not types or types & {"ALL", operator_type}):
                yield call

    def _configuration(self, operator_type: str) -> dict[str, Any]:
        entries = configurations(self._operator.root) if self._operator.root else []
        own = [entry for entry in entries if entry.get("name") == operator_type]
        units = set(self._chip.units)
        return next((entry for entry in own if units & set(self._setting(entry, "compute_units", []))), {})

    def _setting(self, entry: dict[str, Any], name: str, default: Any) -> Any:
        """It has the type of `default`, and may be given for each chip."""
        if isinstance(value := entry.get(name), dict):
            value = next((value[unit] for unit in self._chip.units if unit in value), None)
        if value is None:
            return default
        if type(value) is not type(default) or (isinstance(value, list) and set(map(type, value)) - {str}):
            raise BuildError(f"{name} of {entry['name']} has the wrong type, in {self._operator.root}/{_CONFIGURATION}")
        return value


@cache
def configurations(root: Path) -> list[dict[str, Any]]:
    path = root / _CONFIGURATION
    try:
        entries = json.loads(path.read_bytes()) if path.is_file() else []
    except (ValueError, RecursionError) as error:
        raise BuildError(f"can't read {path}: {error}") from None
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise BuildError(f"{path} must hold a list of objects")
    return entries


def _read(path: Path, chip: Chip) -> list[Call]:
    folder, unit = str(path.parent), chip.units[0]
    variables = dict.fromkeys(("CMAKE_CURRENT_SOURCE_DIR", "CMAKE_CURRENT_LIST_DIR"), folder)
    variables |= {"ASCEND_COMPUTE_UNIT": unit, "CONDITION_UNIT": unit, "CMAKE_BUILD_TYPE": "Release"}
    try:
        text = source_text(path).removeprefix("\xef\xbb\xbf")
        return list(_calls(parse_tree(text, skip_comments=True), Context(var=variables)))
    except (CMakeError, re.error) as error:
        raise BuildError(f"can't read {path}: {error}") from None
    except (IndexError, AttributeError, TypeError, ValueError, RecursionError):  # cmake_parser checks few operands
        raise BuildError(f"can't read {path}: a command or a condition is incomplete, or nested too deeply") from None


def _calls(nodes: Iterable[Any], context: Context) -> Iterator[Call]:
    for node in nodes:
        if isinstance(node, ast.If):
            truth = _truth(resolve_args(context, node.args), context)
            yield from _calls(node.if_true if truth is not False else (), context)
            yield from _calls((node.if_false or ()) if truth is not True else (), context)
        elif isinstance(node, ast.Set | ast.Command):
            name = "set" if isinstance(node, ast.Set) else node.identifier.lower()
            words = [token.value for token in resolve_args(context, node.args)]
            if name == "set" and words:
                context.var[words[0]] = ";".join(words[1:])
            elif name == "list" and words[:1] == ["APPEND"]:
                context.var[words[1]] = ";".join([context.var.get(words[1], ""), *words[2:]])
            if words:
                yield Call(name, words)


def _truth(tokens: Sequence[Any], context: Context) -> bool | None:
    """Of a condition on the chip or the build type. Others ask how the vendor's build was started, and are None."""
    words: list[str] = [token.value for token in tokens]
    values: list[str] = [context.var.get(word, word) for word in words]
    if not any(value.lower().startswith(("ascend9", "ascend3")) or value == "Release" for value in values):
        return None
    if words[-2:-1] == ["IN_LIST"]:
        return (values[-3] in values[-1].split(";")) != (words[0] == "NOT")
    if words[-2:-1] == ["MATCHES"]:
        return bool(re.search(words[-1], values[-3])) != (words[0] == "NOT")
    return bool(eval_expr(context, list(tokens)))
