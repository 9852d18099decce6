"""The two phases of each built-in operator, declared from its parameters."""

from __future__ import annotations

import inspect
from typing import Any

from ascendsim.host.ops.api.executors import PHASE_TWO, run
from ascendsim.host.ops.builtin_operators import BUILTINS, Builtin
from ascendsim.host.ops.executors import Executor
from ascendsim.host.ops.headers import BASE, OPAPI
from ascendsim.host.ops.objects import IntArray, Scalar, Tensor, TensorList
from ascendsim.host.ops.operators import Definition, Parameter, Role, plan_call
from ascendsim.runtime.c_types import Header, declared_headers, plain_type
from ascendsim.runtime.host_calls import host_call
from ascendsim.runtime.hosts import HostThread
from ascendsim.support.signatures import parse_signature

_KINDS: dict[str, type] = {
    "aclTensor*": Tensor,
    "aclTensorList*": TensorList,
    "aclScalar*": Scalar,
    "aclIntArray*": IntArray,
    "double": float,
    "bool": bool,
}
# Each operator's definition, and the C type of each parameter.
DEFINITIONS: dict[str, tuple[Definition, list[str]]] = {}


def _parameter(name: str, c_type: str) -> Parameter:
    if not c_type.startswith("aclTensor"):
        return Parameter(name, Role.ATTRIBUTE)
    role = Role.IN_PLACE if name.endswith("Ref") else Role.OUTPUT if name.lower().endswith("out") else Role.INPUT
    return Parameter(name, role, is_list=c_type == "aclTensorList*")


def _header(stem: str) -> Header:
    path = f"aclnnop/aclnn_{stem}.h"
    if path not in declared_headers():
        Header(f"aclnnop/level2/aclnn_{stem}.h", OPAPI, (path,))
        Header(path, OPAPI, (BASE.path,))
    return declared_headers()[path]


def _declare(name: str, builtin: Builtin) -> None:
    results = "uint64_t* workspaceSize, aclOpExecutor** executor"
    prototype = f"aclnnStatus aclnn{name}GetWorkspaceSize({builtin.parameters}, {results})"
    given = parse_signature(prototype).parameters[:-2]
    c_types = [plain_type(each.type) for each in given]
    parameters = tuple(_parameter(each.name, c_type) for each, c_type in zip(given, c_types, strict=True))
    definition = Definition(name, parameters, lambda host, *arguments: builtin.build(*arguments), name)
    DEFINITIONS[name] = definition, c_types

    def plan(host: HostThread, /, **arguments: Any) -> tuple[int, Executor]:
        executor = plan_call(host, definition, [getattr(each, "value", each) for each in arguments.values()])
        return executor.plan.workspace_bytes, executor

    kinds = {each.python_name: _KINDS.get(c_type, int) for each, c_type in zip(given, c_types, strict=True)}
    named = [inspect.Parameter(each, inspect.Parameter.POSITIONAL_OR_KEYWORD) for each in ("host", *kinds)]
    plan.__annotations__, plan.__dict__["__signature__"] = kinds, inspect.Signature(named)
    host_call(prototype, _header(builtin.header))(plan)
    host_call(PHASE_TWO.format(f"aclnn{name}"), _header(builtin.header))(run)


for _name, _builtin in BUILTINS.items():
    _declare(_name, _builtin)
