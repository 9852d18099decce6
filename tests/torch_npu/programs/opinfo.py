"""Holds the first sample of each of PyTorch's OpInfo entries against the CPU. The argument takes every so many."""

import sys
import warnings

import torch
import torch_npu  # noqa: F401
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils._pytree import tree_map

# Their results are arbitrary bytes on any device.
UNDEFINED = ("empty", "empty_like", "empty_strided", "empty_permuted", "new_empty", "new_empty_strided")


def on_device(value):
    """With its strides and offset, which some samples are about."""
    if isinstance(value, torch.Tensor) and value.layout is torch.strided and not value.is_conj():
        whole = torch.empty(0, dtype=value.dtype).set_(value.untyped_storage())
        return whole.npu().as_strided(value.shape, value.stride(), value.storage_offset())
    if isinstance(value, torch.Tensor):
        return value.npu()
    return "npu" if isinstance(value, str | torch.device) and str(value) == "cpu" else value


def on_cpu(value):
    return value.cpu() if isinstance(value, torch.Tensor) else value


def verdict(info):
    types = info.supported_dtypes("cpu")
    dtype = next((each for each in (torch.float32, torch.int64, torch.complex64, torch.bool) if each in types), None)
    sample = dtype and next(iter(info.sample_inputs("cpu", dtype)), None)
    if not sample or info.name in UNDEFINED or "jiterator" in info.name:
        return "skipped"
    arguments = (sample.input, *sample.args), sample.kwargs
    args, kwargs = tree_map(on_device, arguments)
    torch.manual_seed(1)
    expected = info(*arguments[0], **arguments[1])
    try:
        torch.manual_seed(1)
        actual = tree_map(on_cpu, info(*args, **kwargs))
        torch.testing.assert_close(actual, expected, equal_nan=True)
    except Exception as error:
        print(f"{info.full_name}: {str(error).strip()[:200]!r}")
        return "differ"
    return "match"


warnings.simplefilter("ignore")
verdicts = [verdict(info) for info in op_db[:: int(sys.argv[1])]]
print(", ".join(f"{verdicts.count(each)} {each}" for each in ("match", "skipped", "differ")))
