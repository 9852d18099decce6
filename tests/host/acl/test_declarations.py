import ctypes

import numpy as np
import pytest
from helpers.hosts import ok

from ascendsim import acl
from ascendsim.host.libraries import host_calls
from ascendsim.runtime.c_types import build, layout_of, plain_data


def test_every_function_binds_to_its_prototype():
    calls = host_calls()
    assert len(calls) > 300
    for call in calls:
        assert len(call.slots) == len(call.signature.parameters)
        if call.function is not None:
            assert len(call._decoders) == sum(slot.role not in ("count", "output") for slot in call.slots), call.name


@pytest.mark.parametrize(
    ("name", "size"),
    [("aclrtMemLocation", 8), ("aclrtLaunchKernelAttr", 20), ("aclrtPhysicalMemProp", 32), ("aclrtErrorInfo", 2576)],
)
def test_structs_have_their_sizes_in_c(name, size):
    host_calls()
    assert ctypes.sizeof(layout_of(name)) == size


def test_records_survive_plain_data():
    host_calls()
    data = {"flags": 3, "location": {"id": 5, "type": 1}, "rsv": list(range(12))}
    assert plain_data(build(layout_of("aclrtMemAccessDesc"), data)) == data
    with pytest.raises(TypeError, match="no field 'flag'"):
        build(layout_of("aclrtMemAccessDesc"), {"flag": 3})


def test_an_unsupported_call_names_itself(machine, capsys):
    assert acl.rt.set_group(0) == 207000
    assert "aclrtSetGroup is not supported" in acl.get_recent_err_msg()
    assert "aclrtSetGroup is not supported" in capsys.readouterr().err
    with pytest.raises(AttributeError, match=r"acl\.rt\.no_such_call is not supported"):
        acl.rt.no_such_call()


def test_wrong_python_types_raise_and_leave_the_machine_usable(machine):
    with pytest.raises(TypeError):
        acl.rt.malloc("many", 0)
    with pytest.raises(TypeError, match="takes 2 arguments"):
        acl.rt.malloc(64)
    assert ok(acl.rt.malloc(np.int64(64), 0)) % 64 == 0


def test_half_conversions_saturate(machine):
    for bits in range(0, 0x7C00, 97):
        value = float(np.uint16(bits).view(np.float16))
        assert acl.float16_to_float(bits) == value
        assert acl.float_to_float16(-value) == bits | 0x8000
    assert [acl.float16_to_float(bits) for bits in (0x7C00, 0x7E00)] == [65536.0, 98304.0]
    assert [acl.float_to_float16(value) for value in (np.inf, -np.inf, np.nan)] == [0x7BFF, 0xFBFF, 0x7BFF]
