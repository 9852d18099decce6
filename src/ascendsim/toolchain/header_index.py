"""Finds the names that the toolkit's C++ headers declare, as the compiler sees them once their macros are expanded."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ascendsim.machine.chips import ARCHS, Arch
from ascendsim.support.cache import cached_folder
from ascendsim.support.compilers import run_tool
from ascendsim.toolchain.arguments import Arguments
from ascendsim.toolchain.passes import Pass
from ascendsim.toolchain.toolkit import Toolkit, ensure_toolkit
from ascendsim.toolchain.translator.functions import statement_start
from ascendsim.toolchain.translator.scopes import Scopes
from ascendsim.toolchain.translator.tokens import LINE_MARKER, Tokens

# Between them these include all that kernels and tiling code use.
_HEADERS = """kernel_operator.h lib/matmul_intf.h c_api/asc_simd.h shmem.h tiling/tiling_api.h
    register/op_def_registry.h register/tilingdata_base.h ascendsim/operators/kernel.h"""
_SIMT_HEADERS = "asc_simt asc_fp16 asc_bf16 asc_fp8 math_functions math_constants cooperative_groups"
_MACRO = re.compile(r"^#define (\w+)(\([^)]*\))?", re.MULTILINE)
_NOISE = re.compile(r"inline __attribute__\(\(.*?\)\)+ |\[\[\w+\]\] |^((public|private|protected): )+")
_OURS = re.compile(r"ASCENDSIM|ascendsim|.*[a-z]_$|k[A-Z]\w*$")
_DECLARERS = {"class", "struct", "union", "enum", "namespace"}
_NO_NAMES = {"__attribute__", "static_assert", "decltype", "noexcept", "alignas", "sizeof", "operator", "const", "void"}


class Declaration(NamedTuple):
    text: str
    header: str
    is_member: bool
    supported: bool  # False if using it stops the build, with a message that says so
    archs: list[str]


def header_index() -> dict[str, list[Declaration]]:
    """By name. It takes a few seconds once, and is then cached."""
    toolkit = ensure_toolkit()

    def build(folder: Path) -> None:
        index: dict[str, dict[tuple[str, str, bool, bool], list[str]]] = defaultdict(lambda: defaultdict(list))
        for arch in ARCHS:
            for header, text in _expanded_headers(toolkit, arch).items():
                for name, declared, is_member, supported in _declarations(text):
                    index[name][declared, header, is_member, supported].append(arch.label)
        listed = {name: [[*key, sorted(set(archs))] for key, archs in each.items()] for name, each in index.items()}
        (folder / "index.json").write_text(json.dumps(listed))

    listed = json.loads((cached_folder("header-index", toolkit.key, build, 4) / "index.json").read_bytes())
    return {name: [Declaration(*each) for each in found] for name, found in listed.items()}


def _expanded_headers(toolkit: Toolkit, arch: Arch) -> dict[str, str]:
    names = [*_HEADERS.split(), *(f"simt_api/{name}.h" for name in _SIMT_HEADERS.split() if arch.simt)]
    flags = Pass("vector", Arguments(arch=arch), toolkit, Path()).preprocessor_flags([])
    includes = [word for name in names for word in ("-include", name)]
    output = run_tool([toolkit.compiler.path, "-std=c++17", "-w", "-E", "-dD", *flags, *includes, "/dev/null"])
    texts: dict[str, str] = defaultdict(str)
    _, *pieces = LINE_MARKER.split(output)
    for path, text in zip(pieces[1::4], pieces[3::4], strict=True):
        for folder in toolkit.pass_includes:
            if path.startswith(f"{folder}/"):
                texts[path.removeprefix(f"{folder}/")] += text
    return texts


@cache
def _declarations(text: str) -> list[tuple[str, str, bool, bool]]:
    """Each one's name and text, whether it is a member, and whether it is supported."""
    macros = [(found[1], found[0], False, True) for found in _MACRO.finditer(text)]
    tokens = Tokens(text, _MACRO)
    return [each for each in (*macros, *(_in_code(tokens) if tokens.balanced else ())) if not _OURS.match(each[0])]


def _in_code(tokens: Tokens) -> Iterator[tuple[str, str, bool, bool]]:
    scopes = Scopes(tokens)
    for brace in (-1, *tokens.find("{")):
        head = tokens.words[statement_start(tokens, brace) : brace] if brace >= 0 else []
        if "enum" in head:
            values = (item.start for item in tokens.split_at_commas(brace + 1, tokens.partner[brace]) if item)
            yield from ((tokens[at], f"a value of {_head_of(tokens, brace)}", True, True) for at in values)
        elif (scope := scopes.inside(brace)) and (scope.is_class or not any(map(_OURS.match, scope.path))):
            for first, end in _statements(tokens, brace + 1):
                body = tokens.words[end : tokens.partner.get(end, end)]
                refuses = "static_assert" in body[:2] and any("does not support" in word for word in body)
                for name in _declared_names(tokens, first, end):
                    yield name, _head_of(tokens, end), scope.is_class, not refuses


def _head_of(tokens: Tokens, end: int) -> str:
    return _NOISE.sub("", " ".join(tokens.one_line(statement_start(tokens, end), end).split()))


def _statements(tokens: Tokens, start: int) -> Iterator[tuple[int, int]]:
    """The first token of each, and its semicolon or the brace of its body."""
    for index in tokens.level(start):
        if tokens[index] in (";", "{"):
            yield start, index
            start = tokens.partner.get(index, index) + 1


def _declared_names(tokens: Tokens, first: int, end: int) -> Iterator[str]:
    skip_to, in_value = -1, False
    for index in tokens.level(first, end):
        word, before, after = tokens[index], tokens[index - 1], tokens[index + 1]
        if index <= skip_to:
            continue
        if word == "<":
            skip_to = tokens.angle_partner(index) or index
        elif word in ("=", ","):
            in_value = word == "="
        elif in_value or not tokens.is_name(index) or word in _NO_NAMES or word in _DECLARERS:
            continue
        elif before in _DECLARERS or after == "(":
            yield word
            return
        elif after in ("=", ",", ";", "[", "{"):
            yield word
