"""`torch_npu.utils`."""

from ascendsim.torch_npu.utils import cpp_extension

__all__ = ["cpp_extension"]
