"""The machine's side of PyTorch's `npu` device. Nothing here imports PyTorch."""
