"""Makes pyACL's functions from the declarations of the host calls."""

from __future__ import annotations

import ctypes
import difflib
import itertools
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from ascendsim.host.libraries import ACL_PACKAGE, host_calls
from ascendsim.machine.python_sites import python_site
from ascendsim.remote import session
from ascendsim.runtime.c_types import build, declared_constants, is_callback, layout_of
from ascendsim.runtime.errors import ACL
from ascendsim.runtime.host_calls import HostCall
from ascendsim.runtime.host_memory import function_number
from ascendsim.support.signatures import snake_case

_PREFIXES = {"aclrt": "acl.rt.", "aclmdl": "acl.mdl.", "acltdt": "acl.tdt.", "aclsys": "acl.sys_", "acl": "acl."}
_CALLED_ONCE = ("aclrtLaunchCallback", "aclrtLaunchHostFunc")
# pyACL takes these structs as a list of dicts. For each: its element, and its fields for the array and the length.
_OPTION_LISTS = {
    "aclrtBinaryLoadOptions*": ("aclrtBinaryLoadOption", "options", "numOpt"),
    "aclrtLaunchKernelCfg*": ("aclrtLaunchKernelAttr", "attrs", "numAttrs"),
}

_waiting_calls: dict[int, tuple[Callable[[Any], object], Any]] = {}
_tickets = itertools.count(1)


def python_name(call: HostCall) -> str | None:
    if call.python is not None:
        return call.python
    prefix = next((prefix for prefix in _PREFIXES if call.name.startswith(prefix)), None)
    return None if prefix is None else _PREFIXES[prefix] + snake_case(call.name.removeprefix(prefix))


@cache
def _by_python_name() -> dict[str | None, HostCall]:
    return {python_name(call): call for call in host_calls(ACL_PACKAGE) if call.library is ACL}


def names_in(module: str) -> list[str]:
    places = [name.rpartition(".") for name in _by_python_name() if name]
    return [name for place, _, name in places if place == module]


def look_up(module: str, name: str, namespace: dict[str, Any]) -> Any:
    """A module's `__getattr__`: a call, or one of the headers' constants."""
    if name.startswith("__"):
        raise AttributeError(name)
    call = _by_python_name().get(f"{module}.{name}")
    if call is None and name not in declared_constants():
        near = "".join(f"; did you mean {each}?" for each in difflib.get_close_matches(name, names_in(module), 1, 0.85))
        raise AttributeError(f"{module}.{name} is not supported by ascendsim{near}")
    namespace[name] = declared_constants()[name] if call is None else python_function(call, name)
    return namespace[name]


def python_function(call: HostCall, name: str) -> Callable[..., Any]:
    """A function with pyACL's conventions, for any library's call."""
    takes_callback = any(is_callback(slot.c_type) for slot in call.slots)
    takes_options = any(slot.c_type.removeprefix("const ") in _OPTION_LISTS for slot in call.slots)

    def function(*arguments: Any) -> Any:
        given = _number_callbacks(call, arguments) if takes_callback else arguments
        arrays: list[object] = []  # the machine reads them during the call
        given = _pack_options(call, given, arrays) if takes_options else given
        return call.python_result(session.current().call(call, given, python_site()))

    function.__name__ = function.__qualname__ = name
    function.__doc__ = call.prototype
    return function


def _pack_options(call: HostCall, arguments: Sequence[Any], arrays: list[object]) -> list[Any]:
    given = list(arguments)
    for index, slot in enumerate(call.slots[at] for at in call.python_forms.get(len(given), ())):
        names = _OPTION_LISTS.get(slot.c_type.removeprefix("const "))
        if names is not None and isinstance(given[index], list):
            element, array_field, length_field = names
            layout = layout_of(element)
            options = [build(layout, {**each, "value": _as_union(each["value"])}) for each in given[index]]
            arrays.append(array := (layout * len(options))(*options))
            given[index] = {array_field: ctypes.addressof(array), length_field: len(options)}
    return given


def _as_union(value: Any) -> Any:
    """A number fills the union from its start, whichever member the option means."""
    return {"rsv": [value & 0xFFFF_FFFF, value >> 32 & 0xFFFF_FFFF, 0, 0]} if isinstance(value, int) else value


def _call_once(ticket: int) -> None:
    function, user_data = _waiting_calls.pop(ticket)
    function(user_data)


def _number_callbacks(call: HostCall, arguments: Sequence[Any]) -> list[Any]:
    """Functions and their user data stay in this process; the machine gets numbers for them."""
    given = list(arguments)
    slots = [call.slots[index] for index in call.python_forms.get(len(given), ())]
    for index, slot in enumerate(slots):
        if not is_callback(slot.c_type) or not callable(function := given[index]):
            continue
        if call.name in _CALLED_ONCE:
            _waiting_calls[ticket := next(_tickets)] = (function, given[index + 1])
            given[index : index + 2] = function_number(_call_once), ticket
        elif index + 1 < len(slots) and slots[index + 1].c_type == "void*":
            given[index : index + 2] = function_number(_with_user_data(function, given[index + 1])), 0
        else:
            given[index] = function_number(function)
    return given


def _with_user_data(function: Callable[..., object], user_data: object) -> Callable[..., object]:
    return lambda *words: function(*words[:-1], user_data)
