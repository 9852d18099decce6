"""Sizes for the calls that work element by element. Most take a few buffers, each as large as an operand."""

from __future__ import annotations

import math
from typing import NamedTuple

from ascendsim.isa.tiling.library import SinAlgo, SinConfig
from ascendsim.isa.tiling.sizes.common import FLOAT, REPEAT, Factors, Shape, Sizes, exactly
from ascendsim.machine.chips import Arch
from ascendsim.machine.memory import BLOCK
from ascendsim.support.mapping import round_up


class _Buffers(NamedTuple):
    narrow: int  # for 16-bit operands
    wide: int  # for 32-bit operands
    spared: int = 0  # of `wide`, if the source may be overwritten


BUFFERS = {
    **dict.fromkeys(("Sin", "Cos", "Exp"), _Buffers(8, 3, 1)),
    **dict.fromkeys(("Asin", "Acos", "Cosh"), _Buffers(6, 2)),
    **dict.fromkeys(("Sinh", "Tanh", "Atanh", "Axpy"), _Buffers(4, 1)),
    **dict.fromkeys(("Acosh", "Ceil", "Trunc"), _Buffers(2, 1)),
    **dict.fromkeys(("Asinh", "Sign"), _Buffers(3, 3)),
    **dict.fromkeys(("Sigmoid", "Xor"), _Buffers(1, 1)),
    **dict.fromkeys(("Floor", "Log2"), _Buffers(2, 0)),
    **dict.fromkeys(("Frac", "GeGLU"), _Buffers(4, 0)),
    **dict.fromkeys(("SwiGLU", "ReGlu"), _Buffers(6, 0)),
    **dict.fromkeys(("Log", "Log10", "Hypot"), _Buffers(0, 0)),
    "Tan": _Buffers(10, 4),
    "Atan": _Buffers(12, 5),
    "Erf": _Buffers(8, 3),
    "Erfc": _Buffers(16, 7),
    "Lgamma": _Buffers(26, 8, 1),
    "Digamma": _Buffers(16, 7, 1),
    "Fmod": _Buffers(8, 1),
    "Round": _Buffers(1, 0),
    "Clamp": _Buffers(1, 1),
}


def buffers(name: str, arch: Arch, type_size: int, is_reuse_source: bool = False) -> int:
    narrow, wide, spared = BUFFERS[name]
    if arch.register_vectors and name in ("Round", "Digamma"):
        return 4 if name == "Digamma" and type_size == 2 else 0
    more = name == "Round" and arch.older_library
    return more + (wide - spared * is_reuse_source if type_size == FLOAT else narrow)


def factors(name: str, arch: Arch, type_size: int) -> Factors:
    # For Lgamma of halves, CANN's factor is half of what its size call asks for.
    return Factors(buffers(name, arch, type_size) // (2 if name == "Lgamma" and type_size != FLOAT else 1))


def sizes(name: str, arch: Arch, src_shape: Shape, type_size: int, is_reuse_source: bool) -> Sizes:
    count, number = math.prod(src_shape), buffers(name, arch, type_size, is_reuse_source)
    match name:
        case "Lgamma" if arch.register_vectors:
            return exactly(FLOAT * count)
        case "Digamma" if arch.register_vectors:
            return exactly(number * max(count * type_size, REPEAT))
        case "Exp" | "Log2":  # their buffers hold floats
            return in_floats(number * type_size // FLOAT, src_shape)
        case "Acosh":
            return Sizes(max(number * count, REPEAT) * type_size, number * REPEAT)
        case "Axpy" | "ReGlu" if type_size == FLOAT:
            return exactly(REPEAT * (name == "ReGlu"))
        case "Clamp":  # a byte for each element
            least = REPEAT // (FLOAT if type_size == FLOAT else 2)
            return Sizes(max(count, least), least)
    return Sizes(number * max(count * type_size, REPEAT), number * REPEAT)


def in_floats(number: int, src_shape: Shape) -> Sizes:
    return Sizes(number * max(math.prod(src_shape) * FLOAT, REPEAT), number * REPEAT)


def gelu(src_shape: Shape) -> Sizes:
    return in_floats(3, src_shape)


def drop_out(src_shape: Shape) -> Sizes:
    return in_floats(2, src_shape)


def radians(src_shape: Shape, config: SinConfig | None = None) -> Sizes:
    """SinCos, and Sin or Cos with a config."""
    reduces = config is None or config.algo == SinAlgo.RADIAN_REDUCTION
    return exactly(reduces * (2 * FLOAT * round_up(math.prod(src_shape), BLOCK) + BLOCK))


def radian_factors(type_size: int, config: SinConfig | None = None) -> Factors:
    if config is not None and config.algo != SinAlgo.RADIAN_REDUCTION:
        return Factors(0)
    return Factors(2, BLOCK) if type_size == FLOAT else Factors(4)


def power_factors(arch: Arch, base_is_tensor: bool, exp_is_tensor: bool, type_is_int: bool, type_size: int) -> Factors:
    if arch.register_vectors:
        return Factors(0 if type_is_int else 3 if type_size == FLOAT else 6)
    if not type_is_int and type_size != FLOAT:
        return Factors(14 + 2 * arch.older_library, REPEAT)
    more = arch.older_library + (not (base_is_tensor and exp_is_tensor))
    return Factors(6 + more) if type_is_int else Factors(4 + more, REPEAT)


def power(arch: Arch, base_shape: Shape, exponent_shape: Shape, type_is_int: bool, type_size: int) -> Sizes:
    """A scalar has the shape [1]."""
    base, exponent = (list(shape) != [1] for shape in (base_shape, exponent_shape))
    count = math.prod(base_shape if base else exponent_shape)
    if arch.register_vectors:
        return exactly(0 if type_is_int else 3 * FLOAT * count)
    nodes, extra = power_factors(arch, base, exponent, type_is_int, type_size)
    step = REPEAT if type_size == FLOAT else REPEAT // 2
    return Sizes(nodes * max(count * type_size, step) + extra, nodes * (REPEAT if type_is_int else step) + extra)
