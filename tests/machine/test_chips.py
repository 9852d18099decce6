import ast
import dataclasses
import pickle
import re
from pathlib import Path

import pytest

import ascendsim
from ascendsim.isa.declare import all_operations
from ascendsim.machine.chips import ARCHS, CHIPS, Arch, arch_named, arch_of_unit, default_chip

SOURCE = Path(ascendsim.__file__).parent
NUMBERS = {arch.number for arch in ARCHS}
NAMES = {
    name.lower() for arch in ARCHS for name in (arch.label, arch.compiler_name, arch.type_column, str(arch.number))
}
NAMES |= {name.lower() for chip in CHIPS.values() for name in (chip.name, chip.family, *chip.units)}
IDENTITY = {"number", "label", "compiler_name", "core_version", "type_column", "soc_version", "default_soc"}
IN_CPP = re.compile(r"(ASCENDSIM_ARCH|__NPU_ARCH__|__CCE_AICORE__) *[=!<>]=? *\d\d")


def names_a_chip(node):
    if isinstance(node, ast.Tuple | ast.List | ast.Set):
        return any(map(names_a_chip, node.elts))
    if isinstance(node, ast.Name):
        return node.id == "DEFAULT_ARCH"
    return isinstance(node, ast.Constant) and isinstance(node.value, str) and node.value.lower() in NAMES


def is_identity(node):
    return isinstance(node, ast.Attribute) and node.attr in IDENTITY and ast.unparse(node.value).endswith("arch")


def tells_chips_apart(node):
    match node:
        case ast.Constant(value=int(number)):
            return number in NUMBERS
        case ast.Compare(left=left, comparators=others):
            sides = [left, *others]
            literal = any(isinstance(side, ast.Constant | ast.Tuple) for side in sides)
            return any(map(names_a_chip, sides)) or (literal and any(map(is_identity, sides)))
        case ast.Dict(keys=keys):
            return any(map(names_a_chip, keys))
        case ast.MatchValue(value=value):
            return names_a_chip(value)
        case ast.Call(func=ast.Attribute(attr="startswith") | ast.Name(id="arch_named" | "chip_named"), args=[first]):
            return names_a_chip(first)
        case ast.Subscript(value=ast.Name(id="ARCHS" | "CHIPS"), slice=ast.Constant()):
            return True
        case ast.ImportFrom(module=str(module), names=names):
            return any(re.search(r"\.chips\.dav\d", f"{module}.{each.name}") for each in names)
    return False


def offending_lines(text, suffix=".py"):
    lines = {text.count("\n", 0, found.start()) + 1 for found in IN_CPP.finditer(text)}
    if suffix == ".py":
        lines |= {node.lineno for node in ast.walk(ast.parse(text)) if tells_chips_apart(node)}
    return sorted(lines)


def test_only_the_chip_files_tell_architectures_apart():
    files = [path for path in SOURCE.rglob("*") if path.suffix in (".py", ".h", ".cpp", ".in")]
    found = [
        f"{path.relative_to(SOURCE)}:{line}"
        for path in files
        if not path.is_relative_to(SOURCE / "machine" / "chips")
        for line in offending_lines(path.read_text(), path.suffix)
    ]
    assert not found, "ask for a named fact of machine/chips/facts.py"


@pytest.mark.parametrize(
    "code",
    [
        "core.arch.number == 3510",
        "core.arch.core_version > 300",
        "core.arch is DEFAULT_ARCH",
        "name in ('dav-2201', 'other')",
        "{'ascend910b': 1}",
        "chip.name.startswith('Ascend910_93')",
        "from ascendsim.machine.chips import dav3510",
        "'#if ASCENDSIM_ARCH == 3510'",
    ],
)
def test_each_way_to_tell_them_apart_is_found(code):
    assert offending_lines(code) == [1]


def test_facts_and_matching_architectures_are_allowed():
    assert not offending_lines("core.arch.simt and kernel.arch is chip.arch and variant.arch == chip.arch.number")


def test_no_fact_has_a_default():
    assert all(fact.default is fact.default_factory is dataclasses.MISSING for fact in dataclasses.fields(Arch))


def test_operations_need_facts_that_exist():
    needed = {operation.needs for operation in all_operations()} - {""}
    assert needed and needed <= {fact.name for fact in dataclasses.fields(Arch) if fact.type == "bool"}


@pytest.mark.parametrize("arch", ARCHS, ids=repr)
def test_every_name_leads_to_the_one_object(arch):
    chip = default_chip(arch)
    assert arch_named(arch.label) is arch_named(f"{arch.compiler_name}-vec") is arch_of_unit(chip.family) is arch
    assert pickle.loads(pickle.dumps(chip)).arch is arch
