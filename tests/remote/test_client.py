import shutil
import subprocess
from pathlib import Path

import pytest
from helpers.programs import Program

from ascendsim.host.libraries import headers
from ascendsim.toolchain.toolkit import ensure_toolkit

PROGRAMS = Path(__file__).with_name("programs")
HOST = Program(PROGRAMS / "host.cpp")
PYTHON_HOST = Program(PROGRAMS / "host.py")


@pytest.mark.parametrize("case", ["calls", "fork", "suppressed", *HOST.bugs])
def test_a_cpp_host(case):
    HOST.check(case)


@pytest.mark.parametrize("options", [(), ("-n", "1")], ids=["embedded", "client"])
@pytest.mark.parametrize("case", ["calls", "fork", *PYTHON_HOST.bugs])
def test_a_python_host(case, options):
    PYTHON_HOST.check(case, *options)


def test_python_and_a_compiled_library_are_one_host_if_the_library_is_loaded_first():
    library = ensure_toolkit().root / "lib64" / "libascendcl.so"
    PYTHON_HOST.check("mixed", arguments=[library])
    outcome = PYTHON_HOST.run("too_late", arguments=[library])
    assert outcome.status == 2 and "load the compiled library before" in outcome.err, outcome


@pytest.mark.parametrize("command", ["gcc -std=c99 -x c", "g++ -std=c++14 -x c++", "clang -std=c11 -x c"])
def test_host_headers_are_plain_c_and_cpp14(command):
    if not shutil.which(command.split()[0]):
        pytest.skip("the compiler is not installed")
    names = ["securec.h", *(header.path for header in headers() if header.library.name == "ascendcl")]
    flags = ["-Wall", "-Wextra", "-Werror", "-fsyntax-only", f"-I{ensure_toolkit().root}/include", "-"]
    source = "".join(f'#include "{name}"\n' for name in names)
    result = subprocess.run([*command.split(), *flags], input=source, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def test_securec():
    Program(PROGRAMS / "securec.c").check()
