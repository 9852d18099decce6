"""Builds and runs an operator's graph examples, with the small graph API in the folder `api`."""

import json
import re
import shlex
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ascendsim.host.ops.descriptions import DYNAMIC, Record, attribute_kind, setting
from ascendsim.optest.folders import source_text
from ascendsim.optest.host_objects import compile_host
from ascendsim.optest.library import LibraryBuilder
from ascendsim.optest.linking import library_options
from ascendsim.optest.results import Outcome, TestResult
from ascendsim.optest.runs import judge_program, run_program, with_events
from ascendsim.optest.settings import TestKind
from ascendsim.optest.workspace import Workspace
from ascendsim.support.cache import cached_folder, content_key
from ascendsim.support.compilers import run_tool

_API = Path(__file__).with_name("api")
_API_NAMES = """graph tensor operator operator_reg operator_factory attr_value ge_api ge_api_types ge_ir_build
    ge_error_codes ge_api_error_codes"""
# The toolkit's lists of every operator's prototype.
_PROTOTYPE_LISTS = re.compile(r'#\s*include\s*["<]((?:\w+_ops|nn_\w+|ops_proto_\w+)\.h)')
_INCLUDED = re.compile(r'#\s*include\s*"([^"]+)"')


def run_graph_example(builder: LibraryBuilder, source: Path, name: str) -> TestResult:
    workspace, library = builder.workspace, builder.build(api=False)
    program = _program(source, library.operators, workspace)
    with tempfile.NamedTemporaryFile("w", prefix="ascendsim-") as setup:
        json.dump([str(library.path), library.operators, workspace.chip.name], setup)
        setup.flush()
        worker = shlex.join([sys.executable, "-P", "-m", "ascendsim.optest.graphs.worker", setup.name])
        run = run_program(["env", f"ASCENDSIM_GRAPH_WORKER={worker}", program], workspace)
    result = judge_program(TestKind.EXAMPLES, name, run, workspace)
    reasons = {kind: text for event in reversed(run.events) for kind, text in event.items()}
    if result.outcome is not Outcome.FINDING:
        if "unsupported" in reasons:
            return replace(result, outcome=Outcome.SKIPPED, message=reasons["unsupported"])
        # Some examples end with 0 after a graph that failed. Others run wrong graphs on purpose, beside right ones.
        if "graph_error" in reasons and (run.status or "step" not in reasons):
            result = replace(result, outcome=Outcome.FAILED, message=f"its graph failed: {reasons['graph_error']}")
    return with_events(result, run.events, [record["name"] for record in library.operators], workspace)


def _program(source: Path, operators: list[Record], workspace: Workspace) -> Path:
    text, own, toolkit = source_text(source), workspace.operator.folder, workspace.toolkit
    folders = [source.parent, own / "op_graph", own, *filter(None, [workspace.operator.root])]
    included = [folder / name for name in _INCLUDED.findall(text) for folder in folders]
    declared = text + "".join(source_text(path) for path in included if path.is_file())
    prototypes = [line for record in operators for line in _prototype(record, declared, own)]
    files = {f"{place}{name}.h": "" for name in _API_NAMES.split() for place in ("", "graph/", "ge/")}
    files |= {"types.h": "", "ascend_string.h": "", "prototypes.h": "\n".join(prototypes)}
    files |= dict.fromkeys(_PROTOTYPE_LISTS.findall(text), '#include "prototypes.h"')

    def write(folder: Path) -> None:
        for name, content in files.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(f'#pragma once\n// {name}\n#include "graph_session.h"\n{content}\n')

    headers = cached_folder("operator-includes", content_key(json.dumps(files)), write)
    options = [*(f"-I{each}" for each in (*folders[1:], headers, _API)), *workspace.settings.cflags]
    compiled = compile_host(source, "program", options, toolkit, workspace.settings.timeout)

    def link(folder: Path) -> None:
        run_tool([toolkit.compiler.path, compiled.path, *library_options(toolkit), "-o", folder / source.stem])

    key = content_key(compiled.digest, *library_options(toolkit))
    return cached_folder("operator-programs", key, link) / source.stem


def _prototype(record: Record, declared: str, folder: Path) -> Iterator[str]:
    """For an example that expects it from the toolkit. It is in op_graph, or else follows from the OpDef."""
    name = record["name"]
    registers = re.compile(rf"REG_OP\s*\(\s*{name}\s*\)")
    if registers.search(declared):
        return
    for path in sorted(folder.glob("op_graph/*.h")):
        if registers.search(source_text(path)):
            yield f'#include "{path}"'
            return
    yield f"namespace ge {{ REG_OP({name})"
    for side in ("input", "output"):
        for each in record[f"{side}s"]:
            yield f".{'DYNAMIC_' * (setting(each, 'ParamType') == DYNAMIC)}{side.upper()}({each['name']})"
    yield from (f".REQUIRED_ATTR({each['name']}, {attribute_kind(record, each)})" for each in record["attributes"])
    yield f".OP_END_FACTORY_REG({name}) }}"
