"""pytest runs these in a process of their own, where PyTorch has the device."""

import ctypes
import importlib.util
import math
import signal
import threading
import time

import acl
import pytest
import torch
import torch_npu
from torch_npu.testing import testcase

from ascendsim.torch_npu import _requests

close = torch.testing.assert_close


def numbers(*shape, dtype=torch.float32):
    return torch.randn(shape, generator=torch.Generator().manual_seed(math.prod(shape))).to(dtype)


def integers(*shape, low=-9, high=9, dtype=torch.int8):
    return torch.randint(low, high, shape, generator=torch.Generator().manual_seed(math.prod(shape)), dtype=dtype)


def test_views_alias_and_copies_keep_values():
    def work(x):
        x.t()[1:3].mul_(x[0, 0].clone())
        x[::2, ::3] = x[1::2, 1::3].half()
        return torch.view_as_complex(x.view(4, 3, 2)).conj() * 1j, x.expand(2, 4, 6).flip(1)

    close([each.cpu() for each in work(numbers(4, 6).npu())], list(work(numbers(4, 6))))


def test_an_out_argument_is_resized_and_a_storage_keeps_its_values():
    out = torch.empty(0, device="npu")
    torch.add(numbers(3, 5).npu(), 1, out=out)
    close(out.resize_(40)[:15].cpu(), numbers(3, 5).flatten() + 1)


def test_the_host_does_not_wait_for_a_stream_that_waits_for_it():
    x, gate, acl_stream = numbers(6, 4).npu(), threading.Event(), torch.npu.current_stream().npu_stream
    assert acl.rt.launch_host_func(acl_stream, lambda _: gate.wait(), 0) == 0
    y = (x @ x.t()).softmax(1)
    y[torch.tensor([1, 4])] = 0.5
    total = y.sum(0)
    assert not torch.npu.current_stream().query()
    gate.set()
    expected = (numbers(6, 4) @ numbers(6, 4).t()).softmax(1)
    expected[[1, 4]] = 0.5
    close(total.cpu(), expected.sum(0))


def test_an_operator_sees_what_others_wrote_since_the_last_one():
    x, stream = torch.zeros(8, dtype=torch.int32, device="npu"), torch.npu.current_stream().npu_stream
    table = torch.arange(4, device="npu") * 10
    assert (x + 1 + 1).tolist() == [2] * 8
    assert acl.rt.memset_async(x.data_ptr(), 32, 1, 32, stream) == 0
    assert (x + 1).tolist() == [0x01010102] * 8
    assert acl.rt.memset_async(x.data_ptr(), 32, 0, 32, stream) == 0
    assert table[x].tolist() == [0] * 8  # the outdated values are no valid indices
    worker = threading.Thread(target=lambda: x[2:4].fill_(3))
    worker.start()
    worker.join()
    x[7:].add_(2)
    x[::6].add_(1)
    assert table[x].tolist() == [10, 0, 30, 30, 0, 0, 10, 20]


@pytest.mark.parametrize(
    "view", [lambda x: x, lambda x: x[1:, :, :5], lambda x: x[:, ::2], lambda x: x.transpose(0, 1)]
)
def test_indexing_by_rows(view):
    def work(whole, rows):
        x = view(whole)
        x[rows] = x[rows.flip(0)] * 2
        x[:, rows] += 1
        x.index_add_(-2, rows, x.index_select(1, rows))
        x[x[:, :, 0] > 1] = -3.0
        return whole

    rows = torch.tensor([2, 0])
    close(work(numbers(4, 6, 10).npu(), rows.npu()).cpu(), work(numbers(4, 6, 10), rows))


def test_large_results():
    x = numbers(300, 400)
    y = (x.npu() + 1).t()
    y[::2] *= 2
    close(y.cpu(), (x + 1).t() * torch.tensor([2, 1] * 200)[:, None])


def test_gradients_equal_the_cpus():
    def gradients(device):
        torch.manual_seed(0)
        layers = torch.nn.Conv2d(2, 3, 3), torch.nn.BatchNorm2d(3), torch.nn.Flatten(), torch.nn.LayerNorm(27)
        model = torch.nn.Sequential(*layers).to(device)
        (model(numbers(4, 2, 5, 5).to(device)) * numbers(4, 27).to(device)).sum().backward()
        return [each.grad.cpu() for each in model.parameters()], [each.cpu() for each in model.buffers()]

    close(gradients("npu"), gradients("cpu"))


def test_devices_are_apart():
    with torch.npu.device(1):
        x = torch.ones(3, device="npu")
    assert (str(x.device), torch.npu.current_device(), torch.npu.device_count()) == ("npu:1", 0, 8)
    assert torch.npu.get_device_name() == "Ascend910B1"
    for other in (torch.ones(3), torch.ones(3).npu()):
        with pytest.raises(RuntimeError, match="same device"):
            x + other
    assert (x.to("npu:0") + 1).tolist() == [2, 2, 2]
    with pytest.raises(RuntimeError, match="no device 9"):
        torch.npu.set_device(9)


def test_memory_is_counted_and_limited():
    before = torch.npu.memory_allocated()
    x = torch.empty(1000, device="npu")
    assert torch.npu.memory_allocated() == before + 4000
    del x
    assert torch.npu.memory_allocated() == before < torch.npu.max_memory_allocated()
    with pytest.raises(torch.OutOfMemoryError):
        torch.empty(torch.npu.mem_get_info()[1] + 1, dtype=torch.uint8, device="npu")


def test_random_numbers_repeat_and_leave_the_cpus_alone():
    torch.manual_seed(3)
    state, first, second = torch.get_rng_state(), torch.rand(5, device="npu"), torch.rand(5, device="npu")
    torch.npu.manual_seed(3)
    assert torch.equal(torch.rand(5, device="npu"), first) and not torch.equal(first, second)
    assert torch.equal(torch.get_rng_state(), state)


def test_events_measure_estimated_time():
    start, end = torch.npu.Event(enable_timing=True), torch.npu.Event(enable_timing=True)
    start.record(torch.npu.current_stream())
    start.wait(other := torch.npu.Stream())
    other.wait_event(start)
    torch.ones(1 << 16, device="npu").exp()
    end.record()
    end.synchronize()
    assert end.query() and start.elapsed_time(end) > 0
    with torch_npu.profiler.profile(activities=[torch_npu.profiler.ProfilerActivity.NPU]) as profile:
        torch.ones(8, device="npu")
    assert profile.estimated_milliseconds > 0


def test_the_devices_own_rules():
    x = numbers(3, 4).npu()
    assert torch.empty_like(x.t()).is_contiguous()
    with pytest.warns(UserWarning, match="no float64"):
        assert x.double().dtype is torch.float32
    with torch.autocast("npu", torch.bfloat16):
        assert ((x @ x.t()).dtype, (x @ x.t()).softmax(0).dtype) == (torch.bfloat16, torch.float32)


@pytest.mark.parametrize(
    ("use", "name"),
    [
        (lambda: torch.npu.NPUGraph(), "torch.npu.NPUGraph"),
        (lambda: torch_npu.npu_fusion_attention, "torch_npu.npu_fusion_attention"),
        (lambda: torch_npu.npu_format_cast(torch.ones(2, 2).npu(), 29), "FRACTAL_NZ"),
        (lambda: torch_npu.npu_dynamic_quant(torch.ones(2, 2).npu(), quant_mode="pertensor"), "quant_mode"),
    ],
)
def test_what_is_missing_refuses_by_name(use, name):
    with pytest.raises(NotImplementedError, match=name):
        use()


@pytest.mark.parametrize("name", ["torchair", "triton", "torch_npu.dynamo"])
def test_a_missing_package_refuses_by_name(name):
    if importlib.util.find_spec(name) is not None:
        pytest.skip("it is installed")
    with pytest.raises(ModuleNotFoundError, match=f"{name}', and ascendsim does not support it"):
        importlib.import_module(name)


def test_an_extension_that_declares_the_logs_functions_itself_finds_them():
    process = ctypes.CDLL(None)
    assert [process.CheckLogLevel(0, level) for level in (0, 3)] == [0, 1]
    assert hasattr(process, "DlogRecord") and hasattr(process, "DlogFlush")


def test_the_tolerance_never_forgives_a_nan():
    case, x = testcase.TestCase(), numbers(20_000)
    case.assertRtolEqual(x.npu(), x + 5e-5)
    for wrong in (x + 1e-2, x.index_fill(0, torch.tensor([7]), math.nan)):
        with pytest.raises(AssertionError):
            case.assertRtolEqual(x, wrong)


def test_norm_and_activation():
    x, gamma = numbers(3, 8), numbers(8)
    close(torch_npu.npu_rms_norm(x.npu(), gamma.npu())[0].cpu(), torch.nn.functional.rms_norm(x, [8], gamma, 1e-6))
    close(torch_npu.npu_swiglu(x.npu()).cpu(), x[:, :4] * x[:, :4].sigmoid() * x[:, 4:])


def test_quantisation():
    x, smooth = numbers(5, 8), numbers(2, 8)
    y, scale = torch_npu.npu_dynamic_quant(x.npu(), smooth_scales=smooth.npu(), group_index=torch.tensor([2, 5]).npu())
    for row in range(5):
        values = (x[row] * smooth[int(row >= 2)]).tolist()
        assert scale[row].item() == pytest.approx(max(map(abs, values)) / 127)
        assert y[row].tolist() == [round(value / scale[row].item()) for value in values]
    whole, weights = integers(3, 8, dtype=torch.int32), numbers(1, 8)
    y, scale = torch_npu.npu_dequant_swiglu_quant(whole.npu(), weight_scale=weights.npu(), quant_mode=1)
    left, right = (whole * weights).chunk(2, 1)
    close((y * scale[:, None]).cpu(), right * right.sigmoid() * left, rtol=0, atol=scale.max().item() * 0.51)


def test_block_scales():
    x = torch.tensor([[48.0, -2.0, 6.0, 10.0, 20.0, -28.0, 40.0, 0.0] * 4 + [0.0] * 32])
    y, scales = torch_npu.npu_dynamic_mx_quant(x.npu())
    # Over 8 they are 6, -0.25, 0.75, 1.25, 2.5, -3.5, 5 and 0: each tie goes to the even code.
    assert (y[0, :4].tolist(), scales.tolist()) == ([0x87, 0x22, 0xE4, 0x06], [[[130, 0]]])
    y, scales = torch_npu.npu_dynamic_mx_quant(x.npu(), dst_type=torch.float8_e4m3fn)
    assert (y.cpu().float() / 8).tolist() == x.tolist() and scales[0, 0, 0] == 124


def test_routing():
    tokens, experts, weights = numbers(3, 4), torch.tensor([[2, 0], [1, 2], [0, 1]]), numbers(3, 2)
    rows, places = torch_npu.npu_moe_token_permute(tokens.npu(), experts.npu())
    assert torch.equal(rows.cpu(), tokens[[0, 2, 1, 2, 0, 1]]) and places.tolist() == [4, 0, 2, 5, 1, 3]
    mixed = tokens * weights.sum(1, keepdim=True)
    close(torch_npu.npu_moe_token_unpermute(rows, places, weights.npu()).cpu(), mixed)
    bias, by_slot = numbers(3, 4) * 2, places.view(3, 2).t().flatten()
    total = torch_npu.npu_moe_finalize_routing(
        rows, tokens.npu(), None, bias.npu(), weights.npu(), by_slot, experts.npu()
    )
    close(total.cpu(), tokens + mixed + sum(bias[experts[:, slot]] * weights[:, slot, None] for slot in (0, 1)))


def test_products():
    x, weight, scale, bias = integers(5, 6), integers(2, 6, 4), numbers(2, 4), integers(4, dtype=torch.int32)
    exact = [x.double() @ each.double() for each in weight]
    y = torch_npu.npu_quant_matmul(
        x.npu(), weight[0].npu(), scale[0].npu(), bias=bias.npu(), output_dtype=torch.float32
    )
    close(y.cpu(), ((exact[0] + bias) * scale[0]).float())
    y = torch_npu.npu_weight_quant_batchmatmul(x.float().npu(), weight[1].npu(), scale[1].npu())
    close(y.cpu(), (exact[1] * scale[1]).float(), rtol=1e-5, atol=1e-4)
    groups = {"group_list": torch.tensor([2, 3]).npu(), "group_list_type": 1, "split_item": 2, "group_type": 0}
    (y,) = torch_npu.npu_grouped_matmul(
        [x.npu()], [weight.npu()], scale=[scale.npu()], output_dtype=torch.float32, **groups
    )
    close(y.cpu(), torch.cat([exact[0][:2] * scale[0], exact[1][2:] * scale[1]]).float())


def test_ctrl_c_is_not_lost_while_a_tensor_is_dropped(monkeypatch):
    tensors = [torch.empty(4, device="npu")]
    monkeypatch.setitem(_requests._HANDLERS, b"release", lambda *_: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        tensors.clear()
        time.sleep(0)


def test_ctrl_c_while_a_tensor_is_made_is_a_keyboard_interrupt(monkeypatch):
    monkeypatch.setitem(_requests._HANDLERS, b"allocate", lambda *_: signal.raise_signal(signal.SIGINT))
    for make in (torch.ones(4).npu, lambda: torch.empty(4, device="npu")):
        with pytest.raises(KeyboardInterrupt):
            make()
