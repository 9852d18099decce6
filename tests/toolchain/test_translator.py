import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ascendsim.support.compilers import BuildError
from ascendsim.toolchain.translator.kernels import KernelDefaults, infer_type
from ascendsim.toolchain.translator.source import Source

SEEDED = settings(derandomize=True, max_examples=200, deadline=None, database=None)
LOOKALIKES = [
    '"k<<<1>>>(x)"',
    'R"x(__global__ )" <<<\n)x"',
    "'<'",
    "'\\''",
    '"\\"__ubuf__"',
    "1'000'000",
    "// k<<<1>>>(__gm__ x)\n",
    "/* __aicore__ <<< \n */",
    "std::vector<std::vector<std::vector<int>>>(3)",
    "operator<<<T>(out, x)",
    "out << x",
    "x >> 2 > (y)",
    "table[aicore] = 1",
    "my__gm__",
    "__gm__x",
    'printf("%d", x)',
    "log.printf(x)",
    "(float*)p",
    "reinterpret_cast<int*>(p)",
    "float tile[4]",
    "\xd6\xd0\xce\xc4",
    "\n#pragma message <<<\n",
]
ordinary_cpp = st.recursive(
    st.sampled_from(LOOKALIKES),
    lambda inner: st.builds(
        lambda brackets, gap, parts: brackets[:1] + gap.join(parts) + brackets[1:],
        st.sampled_from(["()", "{}", "[]", "  "]),
        st.sampled_from([", ", ";\n", ";\r\n", " + ", ";\t"]),
        st.lists(inner, max_size=5),
    ),
)
DEVICE_WORDS = """__global__ __aicore__ __vector__ __mix__ __ubuf__ __gm__ [aicore] [[ ]] bisheng :: ( ) ( ) { } { }
    [ ] < >
    <<< >>> ; , = * ... void k x 1 printf reinterpret_cast extern alignas template __ascendsim_task_type__ (1,2)"""


def both_passes(text):
    return Source(text).for_host(launch_functions=True), Source(text).for_device("vector", KernelDefaults())


def squeezed(text):
    return re.sub(r"\s+", "", text).replace("::ascendsim::", "")


@SEEDED
@given(ordinary_cpp)
def test_ordinary_cpp_is_left_as_it_is(text):
    assert both_passes(text) == (text, text)


@SEEDED
@given(st.sampled_from(["{}", "__global__ __vector__ void k({}) {{}}", "__aicore__ void f() {{ {}; }}"]), st.data())
def test_any_tokens_keep_their_lines_or_get_an_error_with_its_line(frame, data):
    words = data.draw(st.lists(st.sampled_from([*DEVICE_WORDS.split(), "\n"]), max_size=16))
    text = frame.format(" ".join(words))
    try:
        assert [result.count("\n") for result in both_passes(text)] == [text.count("\n")] * 2
    except BuildError as error:
        assert re.match(r"<source>:\d+: error: ", str(error))


@pytest.mark.parametrize(
    "callee", ["k", "::a::b::k", "k<A<B<int>>, (1 > 2)>", "(k)", "a::template k<T>", "table[i].k", "pick(3)"]
)
@pytest.mark.parametrize("before", ["", "if (x) ", "return ", "else "])
def test_a_launch_takes_the_whole_callee(before, callee):
    text = Source(f"{before}{callee}<<<cast<A<B<int>>>(n), 0, s>>>(x, y);").for_host()
    assert squeezed(text) == squeezed(f"{before}Submit((Launch(cast<A<B<int>>>(n), 0, s), {callee}(x, y), 0));")


@pytest.mark.parametrize(
    "text",
    ["sizeof(__ubuf__ int*) * 2", "void f(__ubuf__ int*) const;", "void (*f)(__ubuf__ int*);", "(__ubuf__ int**)p"],
)
def test_what_only_looks_like_an_on_chip_cast_just_loses_its_qualifier(text):
    assert squeezed(Source(text).for_host()) == squeezed(text.replace("__ubuf__", ""))


@pytest.mark.parametrize(
    ("kernel", "expected"),
    [
        ("__global__ __vector__ void k() {}", (0, 1, False)),
        ("__cube__ __aicore__ __global__ void k() {}", (1, 0, False)),
        ("__schedmode__(1) __mix__(1, 2) __global__ void k() {}", (1, 2, True)),
        ('extern "C" [[bisheng::core_ratio(0,1)]] __global__ [aicore] void k() {}', (0, 1, True)),
        ("__global__ __aicore__ void k() { __ascendsim_task_type__(KERNEL_TYPE_MIX_AIC_1_1); }", (1, 1, True)),
        ("__global__ __aicore__ void k() { x[0] = 1; }", (0, 1, False)),
        ("__global__ __aicore__ void k() { Add(); SyncAll(); }", (0, 1, True)),
        ("__aicore__ void f() { Mmad(); } __global__ __aicore__ void k() { f(); }", (1, 0, False)),
        ("__global__ __aicore__ void k() { Mmad(); TQue<VECIN> q; }", (1, 2, True)),
        ("__global__ __aicore__ void k() { Matmul<A, B, C> product; }", (1, 2, True)),
        ("void MatmulOnCubeAlone(); __global__ __aicore__ void k() { Matmul<A, B, C> product; }", (1, 0, False)),
        ("__global__ __aicore__ void k() { if (core == AIC) return; TQue<VECIN> q; }", (0, 1, False)),
    ],
)
def test_kernel_types(kernel, expected):
    source = Source(kernel)
    (found,) = source.kernels(KernelDefaults())
    assert (found.type or infer_type([source.tokens])) == expected


@pytest.mark.parametrize(
    ("in_helper", "in_kernel", "takes_vector_cores"),
    [("MIX_VECTOR_CORE", "", True), ("AICORE", "", False), ("MIX_VECTOR_CORE", "AICORE", False), ("", "", False)],
)
def test_a_coupled_kernel_takes_the_type_that_an_operators_function_states(in_helper, in_kernel, takes_vector_cores):
    helper, kernel = (name and f"__ascendsim_task_type__(KERNEL_TYPE_{name});" for name in (in_helper, in_kernel))
    source = Source(f"__aicore__ void f() {{ {helper} }} __global__ __aicore__ void k() {{ {kernel} f(); }}")
    (found,) = source.kernels(KernelDefaults(coupled=True))
    assert found.type == (0, 1, takes_vector_cores)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("k<<<1, 0>>(x);", "expected '>>>'"),
        ("__global__ __mix__(2, 1) void k() {}", "must be \\(1, 0\\)"),
        ("__global__ void k() { __ascendsim_task_type__(KERNEL_TYPE_AICORE); }", "no kernel type KERNEL_TYPE_AICORE"),
    ],
)
def test_mistakes_are_named_at_their_line(text, message):
    with pytest.raises(BuildError, match=f"a.asc:8: error: .*{message}"):
        Source(f'# 7 "a.asc"\n\n{text}').for_host()


def test_the_host_does_not_choose_a_device_overload_beside_one_for_both_sides():
    host = Source(
        "__aicore__ long Half(unsigned long x) { return 1; } __host_aicore__ long Half(long x) { return 2; }"
        " template <class T> T Half(T x) { return 3; } int main() { return Half(8ul); }"
    ).for_host()
    assert "Half_on_device(unsigned long" in host and "Half(long" in host and "return Half(8ul)" in host
