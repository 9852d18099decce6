"""What another release built is refused at once, by the name of its file."""

import struct
from pathlib import Path

import pytest
from helpers import programs

from ascendsim.executor.binary import KernelBinary
from ascendsim.support.build_format import BUILD_FORMAT, REBUILD
from ascendsim.support.compilers import find_compiler, run_tool
from ascendsim.toolchain.build import build_target
from ascendsim.toolchain.toolkit import ensure_toolkit

EXAMPLE = Path(__file__).parents[2] / "examples/first_race.asc"
# The first release left no stamp.
UNSTAMPED = 'extern "C" void ascendsimBuiltFor(const char*);\nint main() { ascendsimBuiltFor("dav-2201"); }\n'


def note(build_format):
    return struct.pack("<3I12sI", 10, 4, 1, b"ascendsim", build_format)


def compiled(source, text, *flags):
    libraries = ensure_toolkit().root / "lib64"
    source.write_text(text)
    output = source.with_suffix("")
    run_tool(
        [find_compiler().path, source, *flags, f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-lascendcl", "-o", output]
    )
    return output


@pytest.mark.parametrize("build_format", [BUILD_FORMAT - 1, BUILD_FORMAT, BUILD_FORMAT + 1])
def test_a_program_runs_only_with_this_stamp(tmp_path, build_format):
    content = build_target([EXAMPLE]).read_bytes()
    (program := tmp_path / "demo").write_bytes(content.replace(note(BUILD_FORMAT), note(build_format)))
    program.chmod(0o755)
    outcome = programs.run(program)
    if build_format == BUILD_FORMAT:
        assert outcome.status == 0 and "RESULT RIGHT" in outcome.out, outcome
    else:
        assert (outcome.status, outcome.out) == (2, "") and f"{program} {REBUILD}" in outcome.err, outcome


def test_a_program_with_no_stamp_is_refused(tmp_path):
    program = compiled(tmp_path / "old.cpp", UNSTAMPED)
    outcome = programs.run(program)
    assert outcome.status == 2 and f"{program} {REBUILD}" in outcome.err, outcome


def test_a_library_that_is_loaded_later_is_refused(tmp_path):
    library = compiled(tmp_path / "libold.cpp", UNSTAMPED, "-shared", "-fPIC")
    (source := tmp_path / "main.cpp").write_text(
        '#include <dlfcn.h>\n#include "acl/acl.h"\n'
        "int main(int, char** argv) { aclInit(nullptr); dlopen(argv[1], RTLD_NOW); return aclFinalize(); }\n"
    )
    outcome = programs.run(source, "--", library)
    assert outcome.status == 2 and f"{library} {REBUILD}" in outcome.err, outcome


def test_a_kernel_binary_is_refused_by_its_name(tmp_path):
    content = bytearray(KernelBinary(2201, (), {}).to_bytes())
    content[16] = BUILD_FORMAT - 1
    (binary := tmp_path / "kernel.o").write_bytes(content)
    (source := tmp_path / "main.cpp").write_text(
        '#include <cstdio>\n#include "acl/acl.h"\n'
        "int main(int, char** argv) { aclInit(nullptr); aclrtSetDevice(0); aclrtBinHandle handle;\n"
        "if (aclrtBinaryLoadFromFile(argv[1], nullptr, &handle)) puts(aclGetRecentErrMsg()); }\n"
    )
    outcome = programs.run(source, "--", binary)
    assert f"{binary}: this kernel binary {REBUILD}" in outcome.out, outcome
