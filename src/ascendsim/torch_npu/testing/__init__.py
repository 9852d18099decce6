"""`torch_npu.testing`."""
