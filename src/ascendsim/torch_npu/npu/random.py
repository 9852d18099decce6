"""Seeds and states of the devices' random numbers."""

from __future__ import annotations

from typing import Any

from ascendsim.torch_npu import _random
from ascendsim.torch_npu.npu._devices import DeviceLike, current_device, index_of


def manual_seed(seed: int) -> None:
    _random.generator(current_device()).manual_seed(int(seed))


def manual_seed_all(seed: int) -> None:
    _random.seed_all(seed)


def initial_seed() -> int:
    return int(_random.generator(current_device()).initial_seed())


def get_rng_state(device: DeviceLike = "npu") -> Any:
    return _random.generator(index_of(device)).get_state()


def set_rng_state(new_state: Any, device: DeviceLike = "npu") -> None:
    _random.generator(index_of(device)).set_state(new_state)
