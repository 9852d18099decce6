"""Vector and scalar kernels with every check on, against NumPy."""

import runpy

import numpy as np
from harness import EXAMPLES, PROGRAMS, best_of, durations, launches, run_program

import ascendsim

TOTAL = 4 << 20
ROUNDS = 20


def native(name, total=TOTAL, tile=8192, rounds=ROUNDS):
    return run_program(PROGRAMS / "kernels.asc", "--", name, total, tile, rounds)["seconds"]


def python_add(x, y):
    add = runpy.run_path(str(EXAMPLES / "add.py"))["add"]
    with ascendsim.Machine() as machine:
        arrays = machine.array(x), machine.array(y), machine.empty(TOTAL)
        seconds = durations(lambda: add[8](*arrays, TOTAL, 8192), ROUNDS)
        assert np.array_equal(arrays[2].numpy(), x + y) and not machine.findings
    return seconds


def numpy_softmax(matrix):
    powers = np.exp(matrix - matrix.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


def figures():
    x, y = np.random.default_rng(0).normal(size=(2, TOTAL)).astype(np.float32)

    def add():
        return best_of(lambda: x + y, 20)

    yield launches("Add 4 Mi floats in whole tiles of 8192", native("add"), add(), 5)
    yield launches("The same in half precision", native("half"), add(), 8)
    yield launches("The same in floats, tiles of 256", native("add", tile=256, rounds=3), add(), 100)
    yield launches("A Python kernel on device arrays, tiles of 8192", python_add(x, y), add(), 30)
    matrix = x[: 1 << 20].reshape(1024, 1024)
    baseline = best_of(lambda: numpy_softmax(matrix), 20)
    yield launches("Softmax 1024 x 1024, a row to a tile", native("softmax", matrix.size), baseline, 20)
    yield launches("A scalar loop over 4 Mi floats by GetValue and SetValue", native("scalar", rounds=5), add(), 60)


def measure():
    return (figure._replace(speed_up=1) for figure in figures())
