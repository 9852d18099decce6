"""Random SIMT kernels in C++ and in Python. Both schedulers give the same numbers, and both checks the same races."""

import random
import runpy
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
from helpers.kernels import DAV_3510
from helpers.programs import run

import ascendsim
from ascendsim.support.cache import cached_folder, content_key

KERNELS, STEPS, THREADS, WORDS = 48, 7, 96, 128
LINES = STEPS + 4  # of each kernel, in both languages
HOST_H = Path(__file__).parents[3] / "examples" / "host.h"

# A statement in C++ and in Python. `i` is the thread, `v` its value, and `at` a word that the thread chooses.
ACCESSES = [
    ("shared[{at}] = v + {n}", "shared[{at}] = v + {n}"),
    ("v += shared[{at}] % 7", "v += shared[{at}] % 7"),
    ("v += atomicAdd(flags + {n} % 4, 1)", "v += simt.atomic_add(flags + {n} % 4, 1)"),
    ("v += ((volatile int*)flags)[4]", "v += simt.volatile(flags)[4]"),
    ("((volatile int*)flags)[4] = i", "simt.volatile(flags)[4] = i"),
    ("asc_threadfence()", "simt.threadfence()"),
    ("v += asc_ballot(v % 2) % 13", "v += simt.ballot(v % 2) % 13"),
]
BARRIER = ("asc_syncthreads()", "simt.syncthreads()")
PLACES = ["i", "i", "i", "i ^ 1", "(i + 32) % 96", "95 - i", "96 + {n}"]
THREADS_THAT_DO = ["i >= 0", "i >= 0", "i < 32", "i >= 64", "i % 2 == 0", "i == {n}"]


def statements(seed):
    draw = random.Random(seed)
    while True:
        if draw.random() < 0.25:
            yield "i >= 0", *BARRIER
            continue
        n, at, condition = draw.randrange(32), draw.choice(PLACES), draw.choice(THREADS_THAT_DO)
        forms = draw.choices(ACCESSES, [4, 4, 2, 1, 1, 2, 2])[0]
        yield condition.format(n=n), *(each.format(at=at.format(n=n), n=n) for each in forms)
        if forms in ACCESSES[-2:] and "==" in condition:
            # Python's lanes meet again only at the next warp operation, and until then either order is legal.
            yield "i >= 0", *ACCESSES[-1]


def sources():
    """Each statement has the same line in both."""
    cpp, python = [f'#include "{HOST_H}"', '#include "simt_api/asc_simt.h"'], ["from ascendsim.asc import simt", ""]
    for seed in range(KERNELS):
        cpp += ["__global__", f"void k{seed}(int* shared, int* flags, int* out) {{", "int i = threadIdx.x, v = i;"]
        python += ["@simt.function", f"def k{seed}(shared, flags, out):", "    v = i = simt.thread_idx().x"]
        for condition, in_cpp, in_python in islice(statements(seed), STEPS):
            cpp.append(f'if ({condition}) {in_cpp}; asm volatile("" ::: "memory");')
            python.append(f"    if {condition}: {in_python}")
        cpp.append("out[i] = v; }")
        python.append("    out[i] = v")
    launches = " ".join(
        f"Run([&](int* a, int* b, int* c) {{ k{n}<<<1, {THREADS}, 0, s.stream>>>(a, b, c); }});" for n in range(KERNELS)
    )
    cpp.append(f"""
        int main() {{
            Session s;
            auto Run = [&](auto launch) {{
                DeviceVector<int> memory(std::vector<int>(3 * {WORDS}, 1));
                launch(memory.data(), memory.data() + {WORDS}, memory.data() + 2 * {WORDS});
                s.Wait();
                for (int word : memory.ToHost()) std::printf("%d ", word);
            }};
            {launches}
        }}""")
    return {"kernels.asc": "\n".join(cpp), "kernels.py": "\n".join(python)}


def racing_lines(lines, seed):
    return sorted({(line - 3) % LINES for line in lines if (line - 3) // LINES == seed})


@pytest.fixture(scope="module")
def folder():
    texts = sources()

    def write(folder):
        for name, text in texts.items():
            (folder / name).write_text(text)

    return cached_folder("tests", content_key(*texts.values()), write)


@pytest.fixture(scope="module")
def in_cpp(folder):
    outcome = run("--soc", DAV_3510, "--cflags=--enable-simt", folder / "kernels.asc")
    assert outcome.findings and set(outcome.kinds) == {"race"}, outcome
    lines = [site["line"] for finding in outcome.findings for site in finding["sites"]]
    return np.array(outcome.out.split(), np.int32).reshape(KERNELS, -1), lines


@pytest.fixture(scope="module")
def in_python(folder):
    kernels, results = runpy.run_path(str(folder / "kernels.py")), []
    with ascendsim.Machine(DAV_3510, devices=1) as machine:
        for seed in range(KERNELS):
            memory = [np.ones(WORDS, np.int32) for _ in range(3)]
            kernels[f"k{seed}"][1, THREADS](*memory)
            results.append(np.concatenate(memory))
    assert {finding.kind for finding in machine.findings} == {"race"}
    return results, [site.line for finding in machine.findings for site in finding.sites]


@pytest.mark.parametrize("seed", range(KERNELS))
def test_a_random_kernel(seed, in_cpp, in_python):
    assert racing_lines(in_cpp[1], seed) == racing_lines(in_python[1], seed)
    np.testing.assert_array_equal(in_cpp[0][seed], in_python[0][seed])


def test_the_kernels_are_of_both_kinds(in_cpp):
    assert KERNELS // 4 <= sum(bool(racing_lines(in_cpp[1], seed)) for seed in range(KERNELS)) <= 3 * KERNELS // 4
