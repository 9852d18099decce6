"""Each built-in operator against NumPy in float64, over seeded shapes, strides and types."""

import ml_dtypes
import numpy as np
import pytest

import ascendsim
from ascendsim import aclnn

BF16 = ml_dtypes.bfloat16
FLOATS = [np.float16, BF16, np.float32]
# Two operands, and the type of their result by PyTorch's rules.
PROMOTIONS = [
    *((each, each, each) for each in (*FLOATS, np.float64, np.int32, np.int64)),
    (np.float16, BF16, np.float32),
    (np.int64, np.float16, np.float16),
    (np.uint8, np.int8, np.int16),
    (np.bool_, np.int32, np.int32),
    (np.float32, np.float64, np.float64),
]
TOLERANCES = {np.dtype(np.float16): 2e-3, np.dtype(BF16): 2e-2, np.dtype(np.float32): 1e-5}


class Case:
    def __init__(self, machine, seed):
        self.machine, self.random = machine, np.random.default_rng(seed)

    def pick(self, choices):
        return choices[self.random.integers(len(choices))]

    def shape(self, least_rank=0):
        return tuple(int(count) for count in self.random.integers(1, 6, self.random.integers(least_rank, 5)))

    def broadcastable(self, shape):
        return tuple(self.pick([count, count, 1]) for count in shape[self.random.integers(len(shape) + 1) :])

    def tensor(self, shape, dtype):
        """A dense or a permuted and stepped view. Gives the tensor, its values, and a reader of what it holds."""
        rank, strided = len(shape), self.random.random() < 0.6
        order = self.random.permutation(rank) if strided else np.arange(rank)
        steps = self.random.integers(1, 1 + 2 * strided, rank, endpoint=True)
        outer = [shape[axis] * steps[axis] for axis in order]
        offset = self.pick([0, 0, 3])
        signs = 1 if np.dtype(dtype).kind in "ub" else self.random.choice([-1, 1], offset + int(np.prod(outer)))
        whole = np.dtype(dtype).kind in "iub"
        storage = (signs * self.random.integers(1, 9, offset + int(np.prod(outer))) / (1 if whole else 4)).astype(dtype)

        def view(flat):
            stepped = tuple(slice(None, None, step) for step in steps)
            return flat[offset:].reshape(outer).transpose(np.argsort(order))[(*stepped, ...)]

        memory, strides = self.machine.array(storage), [each // storage.itemsize for each in view(storage).strides]

        def read():
            after = memory.numpy()
            found = view(after).astype(np.float64)
            view(after)[...] = view(storage)
            assert np.array_equal(after, storage), "bytes outside the view changed"
            return found

        tensor = aclnn.Tensor(memory, shape, strides=strides, offset=offset, storage_shape=storage.shape)
        return tensor, view(storage).astype(np.float64), read

    def expect(self, want, dtype, name, *arguments, after=()):
        out, _, read = self.tensor(np.shape(want), dtype)
        aclnn.run(name, *arguments, out, *after)
        close(read(), want, dtype)


def close(found, want, dtype):
    tolerance = TOLERANCES.get(np.dtype(dtype), 1e-12)
    np.testing.assert_allclose(found, want, rtol=tolerance, atol=tolerance)


@pytest.fixture
def cases():
    with ascendsim.Machine(devices=1) as machine:
        yield [Case(machine, seed) for seed in range(16)]
    assert not machine.findings


ARITHMETIC = {
    "Add": (lambda x, y: x + 3 * y, (3,)),
    "Sub": (lambda x, y: x - 3 * y, (3,)),
    "Mul": (np.multiply, ()),
    "Div": (np.divide, ()),
}


@pytest.mark.parametrize("name", ARITHMETIC)
def test_arithmetic(cases, name):
    formula, alpha = ARITHMETIC[name]
    for case in cases:
        shape, (first, second, result) = case.shape(), case.pick(PROMOTIONS)
        result = np.float32 if name == "Div" and np.dtype(result).kind in "iu" else result
        (x, xs, _), (y, ys, _) = case.tensor(case.broadcastable(shape), first), case.tensor(shape, second)
        case.expect(formula(xs, ys), result, name, x, y, *alpha)
        with_float = np.float32 if np.dtype(second).kind in "iu" else second
        case.expect(formula(ys, 2.5), with_float, f"{name}s", y, 2.5, *alpha)

        dtype = case.pick(FLOATS)
        for suffix, other, values in [("", *case.tensor(case.broadcastable(shape), dtype)[:2]), ("s", 2.5, 2.5)]:
            target, before, read = case.tensor(shape, dtype)
            aclnn.run(f"Inplace{name}{suffix}", target, other, *alpha)
            close(read(), formula(before, values), dtype)


@pytest.mark.parametrize(
    ("name", "formula"),
    [
        ("Abs", np.abs),
        ("Exp", np.exp),
        ("Relu", lambda x: np.where(x > 0, x, 0)),
        ("Gelu", lambda x: x / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)))),
    ],
)
def test_functions(cases, name, formula):
    for case in cases:
        x, values, _ = case.tensor(case.shape(), dtype := case.pick(FLOATS))
        case.expect(formula(values), dtype, name, x)


def test_cast(cases):
    for case in cases:
        x, values, _ = case.tensor(case.shape(), case.pick([*FLOATS, np.int8, np.bool_]))
        dtype = case.pick([*FLOATS, np.int32, np.bool_])
        case.expect({np.int32: np.trunc(values), np.bool_: values != 0}.get(dtype, values), dtype, "Cast", x, dtype)


def test_softmax_and_sum(cases):
    for case in cases:
        x, values, _ = case.tensor(case.shape(1), dtype := case.pick(FLOATS))
        dim = case.pick(range(-values.ndim, values.ndim))
        case.expect(np.exp(values) / np.exp(values).sum(dim, keepdims=True), dtype, "Softmax", x, dim)
        dims, keep = [axis for axis in range(values.ndim) if case.pick([0, 1])], case.pick([False, True])
        case.expect(values.sum(tuple(dims) or None, keepdims=keep), np.float32, "ReduceSum", x, dims, keep, np.float32)


def test_cat(cases):
    for case in cases:
        shape, (*dtypes, result) = case.shape(1), case.pick(PROMOTIONS)
        axis = case.pick(range(len(shape)))
        parts = [case.tensor((*shape[:axis], case.pick([1, 3]), *shape[axis + 1 :]), dtype) for dtype in dtypes]
        case.expect(np.concatenate([part[1] for part in parts], axis), result, "Cat", [part[0] for part in parts], axis)


def test_matmul(cases):
    for case in cases:
        batch, dtype = case.shape()[:2], case.pick(FLOATS)
        a, left, _ = case.tensor(case.pick([(*batch, 3, 7), (*batch, 3, 7), (7,)]), dtype)
        b, right, _ = case.tensor(case.pick([(*case.broadcastable(batch), 7, 5), (7, 2), (7,)]), dtype)
        case.expect(left @ right, dtype, "Matmul", a, b, after=[case.pick(range(4))])


def test_rms_norm(cases):
    for case in cases:
        shape, dtype = case.shape(1), case.pick(FLOATS)
        kept = case.pick(range(len(shape)))
        (x, values, _), (gamma, weights, _) = case.tensor(shape, dtype), case.tensor(shape[kept:], dtype)
        scale = (np.mean(values**2, tuple(range(kept, len(shape))), keepdims=True) + 0.01) ** -0.5
        rstd, _, read = case.tensor(scale.shape, np.float32)
        case.expect(values * scale * weights, dtype, "RmsNorm", x, gamma, 0.01, after=[rstd])
        close(read(), scale, np.float32)


def test_empty_tensors(cases):
    machine = cases[0].machine
    empty, out = machine.empty((0, 3)), machine.empty(3)
    assert aclnn.plan("Abs", empty, empty).steps == ()
    aclnn.run("ReduceSum", empty, [0], False, np.float32, out)
    assert out.numpy().tolist() == [0, 0, 0]


def test_bad_arguments(cases):
    empty = cases[0].machine.empty
    x, whole = empty((2, 3)), empty((2, 3), np.int32)
    for code, reason, call in [
        (161001, "other is null", ("Mul", x, None, x)),
        (161002, r"\[2, 3\] and \[2\] do not broadcast", ("Mul", x, empty(2), x)),
        (161002, r"output has shape \[3\]", ("Mul", x, x, empty(3))),
        (161002, "cannot be cast to the output's int32", ("Div", whole, x, whole)),
        (161002, "alpha is a float", ("Add", whole, whole, 0.5, whole)),
        (161002, "Gelu takes .*not int32", ("Gelu", whole, whole)),
        (161002, "dimension 2 is outside", ("Softmax", x, 2, x)),
        (161002, "cannot be multiplied", ("Matmul", x, x, x, 0)),
        (161002, "stride of 0", ("Abs", x, aclnn.Tensor(x, strides=(0, 1)))),
        (161002, "not ndarray", ("Abs", np.ones(3), x)),
        (161002, r"takes \(self, out\)", ("Abs", x)),
        (161002, "no built-in operator Tan", ("Tan", x, x)),
    ]:
        with pytest.raises(aclnn.AclnnError, match=reason) as caught:
            aclnn.plan(*call)
        assert caught.value.code == code


@pytest.mark.parametrize(("code", "name"), [(34, "hifloat8"), (29, "int4")])
def test_types_that_only_kernels_take_are_refused(code, name):
    with ascendsim.Machine() as machine:
        x, out = aclnn.Tensor(machine.array(np.arange(4, dtype=np.uint8)), dtype=code), machine.empty(4)
        with pytest.raises(aclnn.AclnnError, match=name):
            aclnn.run("Cast", x, np.float32, out)
