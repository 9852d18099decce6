"""One table of operations, run through both languages and held against NumPy.

    TABLE = Table([
        Case("add", "asc.add(z, x, y, 100)", dict(x=x, y=y, z=blank(np.float32, 128)), z=(x + y)[:100]),
    ])

    @pytest.mark.parametrize(("language", "chip", "case"), TABLE.runs)
    def test_operation(language, chip, case):
        TABLE.check(language, chip, case)

A case's code is a Python kernel's body, in which each array is a tensor in UB (or with `in_gm`, a global one). Keywords
give what tensors must start with afterwards; every other byte must be unchanged, and there must be no finding. The C++
is translated from the code unless `cpp` gives it, as it must for template arguments. All C++ cases are one program.
"""

import ast
import functools
import linecache
import tempfile
import textwrap
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from helpers import programs

import ascendsim
from ascendsim import asc
from ascendsim.isa.cpp_types import TYPES
from ascendsim.isa.declare import all_operations
from ascendsim.isa.dtypes import BY_CODE, DataType, from_numpy
from ascendsim.support.cache import cached_folder, content_key

SOCS = {2201: "Ascend910B1", 3510: "Ascend950PR_9599", 2002: "Ascend310P3", 3002: "Ascend310B4"}
BOTH = (2201, 3510)
_ALIGNMENT = 512


class Typed(NamedTuple):
    """Stored bytes whose element type NumPy lacks, such as int4 or hifloat8."""

    array: np.ndarray
    dtype: DataType


def blank(dtype, count):
    """A destination whose old contents would be noticed."""
    return (np.arange(count) % 23 + 100).astype(dtype)


class Case:
    """`chips` are those that it runs on; `cpp=False` or `code=None` leaves a language out; `scratch` is not compared.

    `tolerance` is (relative, absolute); without it results are exact, to the sign of a zero.
    `core` is "vector", "cube" or "mix".
    """

    def __init__(
        self,
        name,
        code,
        tensors,
        *,
        cpp=None,
        chips=BOTH,
        tolerance=None,
        scratch=(),
        in_gm=(),
        core="vector",
        **expected,
    ):
        self.name, self.code, self.cpp, self.chips = name, code and textwrap.dedent(code), cpp, chips
        self.tolerance, self.scratch, self.in_gm, self.core, self.expected = tolerance, scratch, in_gm, core, expected
        self.tensors, self.offsets, self.size = {}, {}, 0
        for tensor, value in sorted(tensors.items(), key=lambda item: (item[0] in in_gm, item[0] in scratch)):
            array, dtype = value if isinstance(value, Typed) else (value, from_numpy(value.dtype))
            self.tensors[tensor], self.offsets[tensor] = (
                Typed(np.ascontiguousarray(array).reshape(-1), dtype),
                self.size,
            )
            self.size += -(-array.nbytes // _ALIGNMENT) * _ALIGNMENT
        self.ub_size = min((self.offsets[tensor] for tensor in in_gm), default=self.size)
        # Scratch may be left undefined, so it stays in UB.
        self.result_size = min((self.offsets[tensor] for tensor in (*in_gm, *scratch)), default=self.size)
        assert expected and set(expected) <= set(tensors), f"{name} must expect something of its tensors"

    def placed(self):
        for name, (array, dtype) in self.tensors.items():
            yield name, dtype, self.offsets[name], array.nbytes * 8 // dtype.bits

    def image(self):
        image = np.full(self.size, 0x5A, np.uint8)
        for name, (array, _) in self.tensors.items():
            image[self.offsets[name] :][: array.nbytes] = array.view(np.uint8)
        return image

    def verify(self, image):
        before, image = self.image(), image.copy()
        for name, (array, _) in self.tensors.items():
            at = self.offsets[name]
            checked = array.nbytes if name in self.scratch else 0
            if name in self.expected:
                wanted = np.asarray(self.expected[name]).reshape(-1).astype(array.dtype)
                self._compare(name, image[at:][: wanted.nbytes].view(array.dtype), wanted)
                checked = max(checked, wanted.nbytes)
            image[at : at + checked] = before[at : at + checked]
        np.testing.assert_array_equal(image, before, f"other bytes changed; the tensors are at {self.offsets}")

    def _compare(self, name, result, wanted):
        if result.dtype.kind not in "iubc":
            with np.errstate(invalid="ignore"):
                result, wanted = result.astype(np.float64), wanted.astype(np.float64)
        if self.tolerance is None:
            np.testing.assert_array_equal(result, wanted, name)
            if result.dtype.kind == "f":
                zeros = wanted == 0
                np.testing.assert_array_equal(np.signbit(result) & zeros, np.signbit(wanted) & zeros, f"{name}'s zeros")
        else:
            np.testing.assert_allclose(result, wanted, *self.tolerance, err_msg=name)


class Table:
    """`prelude` is C++ to put before the cases; `names` are further globals for the Python ones."""

    def __init__(self, cases, *, prelude="", names=None):
        self.cases, self.prelude, self.names = list(cases), prelude, names or {}
        repeated = [key for key, n in Counter((c.name, chip) for c in self.cases for chip in c.chips).items() if n > 1]
        assert not repeated, f"cases need names of their own: {repeated}"
        self._cpp_results = {}

    @property
    def runs(self):
        return [
            pytest.param(language, chip, case, id=f"{case.name}-{language}-{chip}")
            for case in self.cases
            for language, wanted in (("python", case.code), ("cpp", case.cpp is not False))
            for chip in case.chips
            if wanted
        ]

    def check(self, language, chip, case):
        if language == "python":
            case.verify(self._run_python(chip, case))
            return
        if chip not in self._cpp_results:
            self._cpp_results[chip] = self._run_cpp(chip)
        outcome, images = self._cpp_results[chip]
        assert outcome.findings == [] and outcome.status == 0, outcome
        case.verify(images[case.name])

    def _run_python(self, chip, case):
        file = f"<{case.name}>"
        linecache.cache[file] = (0, None, case.code.splitlines(keepends=True), file)
        # On one chip every whole number is passed as NumPy's, as one that came out of an array would be.
        tree = _WithNumpyArguments().visit(ast.parse(case.code)) if chip == case.chips[-1] else ast.parse(case.code)
        code, image = compile(ast.fix_missing_locations(tree), file, "exec"), case.image()
        kind = {"vector": asc.KernelType.AIV_ONLY, "cube": asc.KernelType.AIC_ONLY}.get(case.core)

        @asc.jit(kernel_type=asc.KernelType.MIX_AIC_1_1 if kind is None else kind)
        def kernel(address):
            names = {"asc": asc, "_as_numpy": _as_numpy, **self.names}
            for name, dtype, offset, count in case.placed():
                if name in case.in_gm:
                    names[name] = _global(address + offset, dtype, count)
                else:
                    names[name] = asc.LocalTensor(dtype, asc.TPosition.VECCALC, offset, count)
            ub, gm = asc.LocalTensor(asc.uint8, asc.TPosition.VECCALC, 0, case.ub_size), _global(address, asc.uint8, 0)
            asc.init_soc_state()
            if case.ub_size:
                asc.data_copy(ub, gm, case.ub_size)
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)
            exec(code, names)
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)
            if case.result_size:
                asc.data_copy(gm, ub, case.result_size)

        with ascendsim.Machine(SOCS[chip], devices=1) as machine:
            kernel[1](image)
        assert not machine.findings
        return image

    def _run_cpp(self, chip):
        cases = [case for case in self.cases if chip in case.chips and case.cpp is not False]
        source = _PROGRAM.format(
            prelude=self.prelude,
            kernels="\n".join(_kernel(index, case) for index, case in enumerate(cases)),
            launches="\n".join(f"    case{i}<<<1, nullptr, stream>>>(Next({c.size}));" for i, c in enumerate(cases)),
        )
        # A lasting path lets a later run use the cached build, and lets a person read the program.
        built = cached_folder("test-tables", content_key(source), lambda folder: _write_table(folder, source))
        path = built / "table.asc"
        with tempfile.TemporaryDirectory() as folder:
            data = Path(folder, "data")
            np.concatenate([case.image() for case in cases]).tofile(data)
            options = "--soc", SOCS[chip], "--devices", "1", f"--cflags=--npu-arch=dav-{chip}"
            outcome = programs.run(*options, path, "--", data, sum(case.size for case in cases))
            images = np.split(np.fromfile(data, np.uint8), np.cumsum([case.size for case in cases]))
        return outcome, {case.name: image for case, image in zip(cases, images, strict=False)}


class _WithNumpyArguments(ast.NodeTransformer):
    def visit_Call(self, call):
        def wrapped(node):
            return node if isinstance(node, ast.Starred) else ast.Call(ast.Name("_as_numpy", ast.Load()), [node], [])

        self.generic_visit(call)
        call.args = [wrapped(each) for each in call.args]
        call.keywords = [ast.keyword(each.arg, wrapped(each.value)) for each in call.keywords]
        return call


def _as_numpy(value):
    return np.int64(value) if type(value) is int and abs(value) < 1 << 63 else value


def _global(address, dtype, count):
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(address.reinterpret_cast(dtype), count)
    return tensor


_PROGRAM = """#include <cstdio>
#include <cstdlib>
#include "acl/acl.h"
#include "kernel_operator.h"
using namespace AscendC;
{prelude}
template <typename T> __aicore__ __attribute__((noinline)) GlobalTensor<T> Global(GM_ADDR at, uint64_t count)
{{
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer((__gm__ T*)at, count);
    return tensor;
}}
template <typename T> __aicore__ __attribute__((noinline)) LocalTensor<T> Local(uint32_t at, uint32_t count)
{{
    return LocalTensor<T>(TPosition::VECCALC, at, count);
}}
__aicore__ __attribute__((noinline)) void Enter(GM_ADDR image, uint32_t size)
{{
    InitSocState();
    if (size) DataCopy(Local<uint8_t>(0, size), Global<uint8_t>(image, size), size);
    PipeBarrier<PIPE_ALL>();
}}
__aicore__ __attribute__((noinline)) void Leave(GM_ADDR image, uint32_t size)
{{
    PipeBarrier<PIPE_ALL>();
    if (size) DataCopy(Global<uint8_t>(image, size), Local<uint8_t>(0, size), size);
}}
{kernels}
static uint8_t* cursor;
static uint8_t* Next(size_t size) {{ return (cursor += size) - size; }}

int main(int, char** argv)
{{
    size_t size = atol(argv[2]);
    void *host = malloc(size), *device;
    FILE* file = fopen(argv[1], "r+b");
    aclrtStream stream;
    if (fread(host, size, 1, file) != 1 || aclInit(nullptr)) return 1;
    if (aclrtSetDevice(0) || aclrtCreateStream(&stream)) return 1;
    aclrtMalloc(&device, size, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(device, size, host, size, ACL_MEMCPY_HOST_TO_DEVICE);
    cursor = (uint8_t*)device;
{launches}
    if (aclrtSynchronizeStream(stream) || aclrtMemcpy(host, size, device, size, ACL_MEMCPY_DEVICE_TO_HOST)) return 1;
    rewind(file);
    fwrite(host, size, 1, file);
    return fclose(file) || aclrtFree(device) || aclrtDestroyStream(stream) || aclrtResetDevice(0) || aclFinalize();
}}
"""


def _kernel(index, case):
    tensors = " ".join(
        f"auto {name} = Global<{dtype.cpp}>(image_ + {offset}, {count});"
        if name in case.in_gm
        else f"auto {name} = Local<{dtype.cpp}>({offset}, {count});"
        for name, dtype, offset, count in case.placed()
    )
    attribute = {"vector": "__vector__", "cube": "__cube__", "mix": "__mix__(1, 1)"}[case.core]
    body = case.cpp or " ".join(f"{to_cpp(statement)};" for statement in ast.parse(case.code).body)
    return (
        f"__global__ {attribute} void case{index}(GM_ADDR image_) {{ {tensors} Enter(image_, {case.ub_size});\n"
        f"    {body};  // {case.name}\n    Leave(image_, {case.result_size}); }}"
    )


@functools.cache
def _cpp_names(module="asc"):
    names = {dtype.name: dtype.cpp for dtype in BY_CODE.values()}
    names |= {declared.python.__name__: declared.name for declared in TYPES.values()}
    # `asc` and `asc.adv` share some names; the module's own come last.
    operations = sorted(all_operations(), key=lambda each: (each.group == "basic") == (module == "asc"))
    return names | {name: each.name for each in operations for name in each.python_names}


def to_cpp(node):
    """Calls, assignments, records, enumerations, numbers, `x[8:]`, and lists of mask words."""
    match node:
        case ast.Expr(value):
            return to_cpp(value)
        case ast.Assign([ast.Name(name)], value):
            return f"auto {name} = {to_cpp(value)}"
        case ast.Call(function, arguments, []):
            return f"{to_cpp(function)}({', '.join(map(to_cpp, arguments))})"
        case ast.Attribute(ast.Name("asc" as module) | ast.Attribute(ast.Name("asc"), "adv" as module), name):
            all_operations()
            return _cpp_names(module)[name]
        case ast.Attribute(ast.Name(tensor), method):
            return f"{tensor}.{method.title().replace('_', '')}"
        case ast.Attribute(enumeration, member):
            return f"{to_cpp(enumeration)}::{member}"
        case ast.Subscript(tensor, ast.Slice(start, None, None)):
            return f"{to_cpp(tensor)}[{to_cpp(start)}]"
        case ast.List(words):
            return f"std::initializer_list<uint64_t>{{{', '.join(f'{ast.literal_eval(w)}ull' for w in words)}}}.begin()"
        case ast.Constant(bool(value)):
            return str(value).lower()
        case ast.Name() | ast.Constant() | ast.UnaryOp() | ast.BinOp():
            return ast.unparse(node)
    raise ValueError(f"no translation of `{ast.unparse(node)}`: give the case its `cpp`")


def _write_table(folder, source):
    (folder / "table.asc").write_text(source)
