import os
import subprocess
import sys

import ml_dtypes
import numpy as np
import pytest
from helpers.hosts import add_to, ok, pattern, raises
from helpers.programs import run

import ascendsim
from ascendsim import acl


@pytest.mark.parametrize(
    "values",
    [pattern().reshape(8, 8).T, pattern(dtype=ml_dtypes.bfloat16), np.int64(7), np.zeros((0, 3)), [[1, 2], [3, 4]]],
)
def test_arrays_go_in_and_out(values):
    with ascendsim.Machine() as machine:
        back = machine.array(values, device=5).numpy()
    assert back.dtype == np.asarray(values).dtype and np.array_equal(back, values)


def test_torch_tensors_go_in():
    torch = pytest.importorskip("torch")
    with ascendsim.Machine() as machine:
        back = machine.array(torch.arange(6.0, requires_grad=True).to(torch.bfloat16).reshape(2, 3).T).numpy()
    assert back.dtype == ml_dtypes.bfloat16 and back.astype(int).tolist() == [[0, 3], [1, 4], [2, 5]]


def test_kernels_use_arrays_in_place_on_any_device():
    with ascendsim.Machine() as machine:
        stream, x, y = machine.stream(device=3), machine.array(pattern(), 3), machine.empty(64, device=3)
        add_to.queue[1, stream](x, y, 0.5)
        assert np.array_equal(y.numpy(), pattern() + 0.5)
        x.copy_from(pattern(1))
        add_to[1, stream](x, y, 0.5)
        assert np.array_equal(y.numpy(), pattern(1) + 0.5)
    assert machine.findings == []


def test_machines_nest_and_are_fresh():
    with ascendsim.Machine(soc="Ascend910B3", devices=2):
        with ascendsim.Machine(soc="Ascend950PR_9599", devices=1):
            assert (acl.get_soc_name(), ok(acl.rt.get_device_count())) == ("Ascend950PR_9599", 1)
        assert (acl.get_soc_name(), ok(acl.rt.get_device_count())) == ("Ascend910B3", 2)


def test_failures_are_exceptions_even_at_the_end_of_the_block():
    with pytest.raises(ascendsim.CallFailed, match="on purpose") as caught, ascendsim.Machine() as machine:
        with pytest.raises(ascendsim.CallFailed, match="there is no device 8"):
            machine.empty(4, device=8)
        array = machine.empty(4)
        raises.queue[1, machine.stream()]()
    assert caught.value.code == 507035
    with pytest.raises(RuntimeError, match="inside its `with` block"):
        array.numpy()


@pytest.mark.parametrize(("check", "expected"), [(True, [("uninitialized", "warning")]), (False, [])])
def test_findings_outlast_the_machine(check, expected):
    with ascendsim.Machine(check=check) as machine:
        assert np.isnan(machine.empty(4).numpy()).all()
    assert [(finding.kind, finding.severity) for finding in machine.findings] == expected
    assert all(finding.sites[0].file == __file__ for finding in machine.findings)


def test_util_converts_between_objects_and_addresses():
    values = pattern(dtype=np.float16).reshape(8, 8)
    address, kept = acl.util.numpy_contiguous_to_ptr(values.T)
    assert np.array_equal(acl.util.ptr_to_numpy(address, kept.shape, 23), values.T)
    with ascendsim.Machine() as machine, pytest.raises(ValueError, match="is device memory"):
        acl.util.ptr_to_bytes(machine.empty(4).address, 4)


def test_importing_the_package_stays_light():
    code = "import sys, ascendsim; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_numpy_takes_a_device_array_for_its_values():
    with ascendsim.Machine() as machine:
        np.testing.assert_array_equal(machine.array(pattern()), pattern(), strict=True)


def test_a_machine_follows_the_options_of_the_run_and_reports_to_it(tmp_path):
    (tmp_path / "own.py").write_text(
        "import acl, ascendsim\n"
        "with ascendsim.Machine(devices=3) as machine:\n"
        "    print(acl.get_soc_name(), acl.rt.get_device_count()[0])\n"
        "    array = machine.empty(8)\n"
        "    array.free()\n"
        "    acl.rt.free(array.address)\n"
    )
    outcome = run("--soc", "Ascend910B4", "--devices", 2, "--trace", "trace.json", "own.py", cwd=tmp_path)
    assert (outcome.status, outcome.out, outcome.kinds) == (66, "Ascend910B4 3\n", ["use-after-free"]), outcome
    assert (tmp_path / "trace.json").exists()


@pytest.mark.parametrize(
    ("mistake", "said"),
    [
        (lambda: ascendsim.Machine(devices="2"), "devices must be a whole number"),
        (lambda: acl.rt.memcpy(0, 16, pattern(), 16, 1), "src must be an address, not ndarray"),
        (lambda: acl.rt.malloc(64.0, 0), "size must be an integer, not float"),
        (lambda: acl.rt.synchronise_stream, "did you mean synchronize_stream"),
    ],
)
def test_a_mistake_is_named(ascendsim_machine, mistake, said):
    with pytest.raises((TypeError, ValueError, AttributeError), match=said):
        mistake()


def test_a_path_may_be_a_path_object_in_any_encoding(ascendsim_machine, tmp_path):
    path = tmp_path / os.fsdecode("配置.json".encode("gbk"))
    assert acl.init(path) != 0 and f"{path}: No such file" in acl.get_recent_err_msg()
    path.write_text("{}")
    assert acl.init(path) == 0
