"""Atomics on another PE's memory. One that returns a value is complete when it does; the others after a quiet."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from ascendsim.isa import dtypes
from ascendsim.isa.declare import Types, scalar_call
from ascendsim.isa.dtypes import Scalar
from ascendsim.isa.shmem import engines
from ascendsim.isa.shmem.definitions import Engine
from ascendsim.isa.shmem.mte import GENERIC
from ascendsim.isa.shmem.places import remote_element
from ascendsim.isa.shmem.udma_entries import REDUCES, WANTS_COMPLETION, Opcode, WorkEntry
from ascendsim.isa.tensors import Pointer
from ascendsim.machine.core import Core
from ascendsim.machine.instructions import Instruction, PipeId

Change = Callable[[Any, Any], Any]  # of the old value and the operand

INTEGERS = [dtypes.int32, dtypes.uint32, dtypes.int64, dtypes.uint64]
BY_COPY_PIPE = [dtypes.int8, dtypes.int16, dtypes.int32, dtypes.float16, dtypes.bfloat16, dtypes.float32]
_WITH_FLOAT = [*INTEGERS, dtypes.float32]
_LOGIC = {"and": operator.and_, "or": operator.or_, "xor": operator.xor}


def _apply(
    core: Core, engine: Engine, name: str, dst: Pointer, pe: int, change: Change, value: Scalar, *, fetch: bool
) -> Any:
    region, operand = remote_element(core, dst, pe), dst.dtype.convert(value)
    old: list[Scalar] = []

    def run() -> None:
        element = region.load(dst.dtype.numpy)
        old.append(element.item())
        element[0] = change(element[0], operand)

    work = Instruction(name, [region], [region], run, site=core.site, atomic=True, consumes=fetch, tensors=False)
    work.adds = dst.dtype.numpy if change is operator.add else None
    if engine is not Engine.MTE:
        opcode = Opcode.FETCH_AND_ADD if change is operator.add else Opcode.COMPARE_AND_SWAP
        entry = WorkEntry(opcode, region.address, 0, region.size, (dst.dtype.to_bits(value), 0))
        if dst.dtype.is_float():
            entry = entry._replace(opcode=Opcode.WRITE, flag=WANTS_COMPLETION | REDUCES)
        engines.post(core, engine, name, pe, [work], entry, by_mte3=False)
        if fetch:
            engines.wait_for(core, engine, pe)
    elif not fetch and change is operator.add and dst.dtype in BY_COPY_PIPE:
        core.fence()
        work.pipe = PipeId.MTE3
        core.issue(work)
    else:
        core.access(work)
        core.fence()
        if not fetch:
            core.polls.progress()
    return old[0] if fetch else None


def _declare(engine: Engine, prefix: str, namespace: str) -> None:
    def declare(form: str, operands: str, fetch: bool, types: Types, function: Callable[..., Any]) -> None:
        name = f"{prefix}atomic_{form}"
        prototype = f"template <typename T> {'T' if fetch else 'void'} {name}(T* dst, {operands}int32_t pe)"
        scalar_call(prototype, namespace=namespace, python=name.removeprefix("aclshmemx_"), types=types)(function)

    def with_value(form: str, change: Change, types: Types, *, fetch: bool) -> None:
        def function(core: Core, dst: Pointer, value: Scalar, pe: int) -> Any:
            return _apply(core, engine, f"{prefix or 'aclshmem_'}atomic_{form}", dst, pe, change, value, fetch=fetch)

        declare(form, "T value, ", fetch, types, function)

    def adding(form: str, value: int, *, fetch: bool) -> None:
        def function(core: Core, dst: Pointer, pe: int) -> Any:
            name = f"{prefix or 'aclshmem_'}atomic_{form}"
            return _apply(core, engine, name, dst, pe, operator.add, value, fetch=fetch)

        declare(form, "", fetch, numbers, function)

    def compare_swap(core: Core, dst: Pointer, cond: Scalar, value: Scalar, pe: int) -> Any:
        name = f"{prefix or 'aclshmem_'}atomic_compare_swap"
        return _apply(core, engine, name, dst, pe, lambda old, new: new if old == cond else old, value, fetch=True)

    integers = Types((), INTEGERS)
    numbers = integers if engine is Engine.ROCE else Types((), _WITH_FLOAT)
    addends = Types(BY_COPY_PIPE, list(dict.fromkeys(BY_COPY_PIPE + INTEGERS))) if engine is Engine.MTE else numbers
    with_value("add", operator.add, addends, fetch=False)
    with_value("fetch_add", operator.add, numbers, fetch=True)
    with_value("set", lambda old, new: new, numbers, fetch=False)
    with_value("swap", lambda old, new: new, numbers, fetch=True)
    adding("inc", 1, fetch=False)
    adding("fetch_inc", 1, fetch=True)
    adding("fetch", 0, fetch=True)
    declare("compare_swap", "T cond, T value, ", True, integers, compare_swap)
    for form, change in _LOGIC.items() if prefix != "aclshmemx_mte_" else ():
        with_value(form, change, integers, fetch=False)
        with_value(f"fetch_{form}", change, integers, fetch=True)


_declare(Engine.MTE, "", GENERIC)
for _engine in (Engine.MTE, Engine.ROCE, Engine.UDMA):
    _declare(_engine, f"aclshmemx_{_engine.name.lower()}_", "")
