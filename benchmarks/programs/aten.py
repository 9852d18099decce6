"""Times a chain of small aten operators on the npu device, and on the CPU."""

import time

import torch
import torch_npu  # noqa: F401

ROUNDS = 500

for device in ("cpu", "npu") * 3:
    x, y = torch.ones(16, 64, device=device), torch.full((16, 64), 0.5, device=device)
    start = time.perf_counter()
    for _ in range(ROUNDS):
        x = (x * y + y).relu()
    torch.npu.synchronize()
    print(f"{device}={(time.perf_counter() - start) / (3 * ROUNDS)}")
