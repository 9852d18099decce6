"""What the built-in operators take and refuse at their edges."""

import numpy as np
import pytest

import ascendsim
from ascendsim import aclnn

OLD, NEW = "Ascend910B1", "Ascend950PR_9599"
WHOLE = np.array([7, -7, 2**31 - 1, 0], np.int32)
TRUTHS = np.array([False, False, True, True]), np.array([False, True, False, True])
SQUARE = (1 + np.arange(4, dtype=np.float32) / 4096).reshape(2, 2)
INT32 = 3


def result(soc, name, arguments, like, after=()):
    with ascendsim.Machine(soc, devices=1) as machine:
        out = machine.array(np.zeros_like(like))
        aclnn.run(
            name, *(machine.array(each) if isinstance(each, np.ndarray) else each for each in arguments), out, *after
        )
        found = out.numpy()
    assert not machine.findings
    return found


@pytest.mark.parametrize(
    ("name", "arguments", "wanted", "after"),
    [
        ("Sub", (*TRUTHS, 1), TRUTHS[0] ^ TRUTHS[1], ()),
        ("Div", (WHOLE, np.array([2, 2, 1, 5], np.int32)), np.array([3, -3, 2**31 - 1, 0], np.int32), ()),
        ("Abs", (np.array([3 + 4j, -12 - 5j], np.complex64),), np.array([5, 13], np.float32), ()),
        ("Cast", (np.array([np.nan, -2.5], np.float32), INT32), np.array([0, -2], np.int32), ()),
        ("Matmul", (SQUARE, np.eye(2, dtype=np.float32)), SQUARE, (4,)),
        ("Relu", (WHOLE.reshape(4, *[1] * 7),), WHOLE.clip(0).reshape(4, *[1] * 7), ()),
    ],
)
def test_what_is_taken(name, arguments, wanted, after):
    np.testing.assert_array_equal(result(OLD, name, arguments, wanted, after), wanted)


@pytest.mark.parametrize(
    ("soc", "name", "arguments", "like", "reason"),
    [
        (OLD, "Relu", (WHOLE.astype(np.int16),), WHOLE.astype(np.int16), "not int16"),
        (OLD, "Exp", (WHOLE,), WHOLE.astype(np.float32), "only int64"),
        (OLD, "Mul", (np.ones([1] * 9, np.float32),) * 2, np.ones([1] * 9, np.float32), "9 dimensions"),
        (NEW, "Div", (WHOLE, WHOLE), WHOLE, "cannot be cast"),
    ],
)
def test_what_is_refused(soc, name, arguments, like, reason):
    with pytest.raises(aclnn.AclnnError, match=reason) as refusal:
        result(soc, name, arguments, like)
    assert refusal.value.code == 161002
