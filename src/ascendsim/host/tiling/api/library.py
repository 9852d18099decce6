"""The call behind the C++ tiling and size calls of the high-level vector library."""

from __future__ import annotations

import json
from types import SimpleNamespace
from typing import Any

import numpy as np

from ascendsim.host.tiling.api.matmul import TILING_CALLS
from ascendsim.host.tiling.declaring import calls
from ascendsim.isa.cpp_types import Record, declaration_of
from ascendsim.isa.dtypes import BY_CODE
from ascendsim.machine.chips import chip_named
from ascendsim.runtime.errors import AclCode, require
from ascendsim.runtime.host_calls import host_call
from ascendsim.runtime.hosts import HostThread
from ascendsim.support.signatures import snake_case

TILING_CALLS.struct("ascendsimLibraryAnswer", "uint32_t words[64]; char error[256]")


@host_call(
    "aclError ascendsimAskLibrary(const char* soc, const char* call, ascendsimLibraryAnswer* answer)", TILING_CALLS
)
def ask_library(host: HostThread, soc: str | None, call: str) -> dict[str, Any]:
    """`call` is a JSON list: the name, the number of its parameters, and an object of its inputs."""
    name, length, given = json.loads(call)
    forms = [each for each in calls().get(name, ()) if len(each.signature.parameters) == length]
    require(bool(forms), f"the library has no call {name} of {length} parameters", AclCode.INVALID_PARAM)
    chip = chip_named(soc) if soc else host.system.chip
    named = {snake_case(key): value for key, value in given.items()}
    named["config"] = SimpleNamespace(**{key.partition(".")[2]: value for key, value in named.items() if "." in key})
    try:
        answer = forms[0].answer(lambda: chip, named)
    except ValueError as error:
        return {"error": f"{name}: {error}"[:255]}
    return {"words": _words(answer)}


def _words(answer: Any) -> list[int]:
    if isinstance(answer, int | tuple):
        return [number % (1 << 32) for number in (answer if isinstance(answer, tuple) else (answer,))]
    record, types = declaration_of(type(answer)), {each.cpp: each for each in BY_CODE.values()}
    assert isinstance(record, Record)
    layout = np.dtype([(field.python_name, types[field.cpp.type].numpy) for field in record.fields], align=True)
    packed = np.zeros(1, layout)
    packed[0] = tuple(types[field.cpp.type].convert(getattr(answer, field.python_name)) for field in record.fields)
    return list(map(int, packed.view(np.uint32)))
