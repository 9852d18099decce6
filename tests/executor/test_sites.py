import ctypes
import shutil
import subprocess

import pytest

from ascendsim.executor.sites import native_site

TOOLKIT_HEADER = """
extern "C" __attribute__((noinline)) void* here() { asm volatile(""); return __builtin_return_address(0); }
__attribute__((always_inline)) inline void Operation(void** out) { *out = here(); }
"""
SOURCE = """#include <algorithm>
#include "operation.h"
__attribute__((always_inline)) inline void Helper(void** out)
{
    Operation(out);
}
extern "C" char __ehdr_start;
extern "C" long offset()
{
    void* address;
    std::for_each(&address, &address + 1, [](void*& out) __attribute__((always_inline)) {
        Helper(&out);
    });
    return static_cast<char*>(address) - &__ehdr_start;
}
"""


def build(folder, *command):
    (folder / "kit/include/ascendsim").mkdir(parents=True)
    (folder / "kit/include/ascendsim/prelude.h").touch()
    (folder / "kit/include/operation.h").write_text(TOOLKIT_HEADER)
    (folder / "my kernel.cpp").write_text(SOURCE)
    flags = ["-O1", "-shared", "-fPIC", "-Ikit/include"]
    subprocess.run([*command, *flags, "my kernel.cpp", "-o", "k.so"], cwd=folder, check=True)
    return native_site(folder / "k.so", [ctypes.CDLL(str(folder / "k.so")).offset()])


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_the_site_is_the_users_innermost_line_through_inlining(tmp_path, compiler):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    site = build(tmp_path, compiler, "-g")
    assert {frame.file for frame in site.frames} == {str(tmp_path / "my kernel.cpp")}
    assert [frame.line for frame in site.frames] == [5, 12, 11]


def test_without_debug_information_the_site_names_the_file_and_function(tmp_path):
    file, line, function = build(tmp_path, "g++").frame
    assert (file.startswith(f"{tmp_path}/k.so+0x"), line, function) == (True, 0, "offset")


def test_a_line_of_a_header_that_comes_first_stays_in_that_header(tmp_path):
    (tmp_path / "helper.h").write_text(
        'extern "C" void* here();\n' + "\n" * 96 + "inline void* Helper() { return here(); }\n"
    )
    (tmp_path / "main.cpp").write_text(
        '#include "helper.h"\n'
        'extern "C" char __ehdr_start;\n'
        'extern "C" void* here() { return __builtin_return_address(0); }\n'
        'extern "C" long offset() { return static_cast<char*>(Helper()) - &__ehdr_start; }\n'
    )
    subprocess.run(["g++", "-gdwarf-5", "-shared", "-fPIC", "main.cpp", "-o", "k.so"], cwd=tmp_path, check=True)
    site = native_site(tmp_path / "k.so", [ctypes.CDLL(str(tmp_path / "k.so")).offset()])
    assert site.place == (str(tmp_path / "helper.h"), 98)
