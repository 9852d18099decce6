"""`torch.npu.amp`: PyTorch's mixed precision, with the device filled in."""

from functools import partial

import torch

autocast = partial(torch.amp.autocast, "npu")
GradScaler = partial(torch.amp.GradScaler, "npu")
