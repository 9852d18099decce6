"""Builds and runs an operator's aclnn examples."""

import re
from pathlib import Path

from ascendsim.optest.folders import is_graph_example, source_text
from ascendsim.optest.graphs.examples import run_graph_example
from ascendsim.optest.host_objects import compile_host
from ascendsim.optest.library import Library, LibraryBuilder
from ascendsim.optest.linking import library_options
from ascendsim.optest.results import Outcome, TestResult
from ascendsim.optest.runs import judge_program, last_lines, run_program, with_events
from ascendsim.optest.settings import TestKind
from ascendsim.optest.workspace import Workspace
from ascendsim.support.cache import cached_folder, content_key
from ascendsim.support.compilers import run_tool

_PLACES = ("", "aclnnop", "aclnnop/level2", "aclnn")
_INCLUDED = re.compile(r'#\s*include\s*["<](?:aclnnop/(?:level2/)?|aclnn/)?(aclnn_\w+\.h)')


def run_example(builder: LibraryBuilder, source: Path, name: str) -> TestResult:
    if is_graph_example(source):
        return run_graph_example(builder, source, name)
    workspace = builder.workspace
    borrowed = _borrowed_headers(builder, source)
    builder.sources.add([path for each in borrowed if (path := each.with_suffix(".cpp")).is_file()], needed=True)
    if borrowed or workspace.build_files.aclnn_style() != "aclnn":
        builder.sources.add_called(source)
    library = builder.build(api=True)
    run = run_program([_program(source, library, [*library.headers, *borrowed], workspace)], workspace)
    result = judge_program(TestKind.EXAMPLES, name, run, workspace)
    own = dict.fromkeys([*(record["name"] for record in library.operators), *workspace.operator.cpu_kernel_types])
    judged = with_events(result, run.events, list(own), workspace)
    if result.outcome is Outcome.PASSED and judged.outcome is Outcome.FAILED:
        judged.message += f"\n{last_lines(run.output)}"
    return judged


def _borrowed_headers(builder: LibraryBuilder, source: Path) -> list[Path]:
    """An operator with no aclnn function of its own is called through another folder's."""
    workspace = builder.workspace
    generated = f"aclnn_{workspace.operator.name}.h" if workspace.build_files.aclnn_style() == "aclnn" else ""
    found = []
    for name in set(_INCLUDED.findall(source_text(source))) - {generated}:
        if not any((folder / name).is_file() for folder in workspace.operator.api_folders()):
            others = (folder / name for other in workspace.siblings.values() for folder in other.api_folders())
            found += [path for path in others if path.is_file()][:1]
    return sorted(found)


def _program(source: Path, library: Library, headers: list[Path], workspace: Workspace) -> Path:
    def forward(folder: Path) -> None:
        """An installed package has its headers under each of these names."""
        for place in _PLACES:
            (folder / place).mkdir(exist_ok=True)
            for name in lists:
                (folder / place / name).write_bytes(b"".join(b'#include "%s"\n' % bytes(each) for each in headers))
            for header in headers:
                (folder / place / header.name).write_bytes(b'#include "%s"\n' % bytes(header))

    toolkit = workspace.toolkit
    lists = [
        name for name in _INCLUDED.findall(source_text(source)) if name.startswith("aclnn_ops_")
    ]  # of every header
    folders = [cached_folder("operator-includes", content_key(*map(str, headers), *lists, *_PLACES), forward)]
    folders += workspace.host_includes(workspace.operator.folder / "op_api" / source.name, "api")
    options = [*(f"-I{each}" for each in folders), *workspace.settings.cflags]
    compiled = compile_host(source, "program", options, toolkit, workspace.settings.timeout)

    def link(folder: Path) -> None:
        own = [str(library.path), "-Xlinker", "-rpath", "-Xlinker", str(library.path.parent), "-Wl,--disable-new-dtags"]
        run_tool([toolkit.compiler.path, compiled.path, *own, *library_options(toolkit), "-o", folder / source.stem])

    return cached_folder("operator-programs", content_key(compiled.digest, str(library.path)), link) / source.stem
