"""Makes pyACL's functions from the declarations of the host calls."""

from __future__ import annotations

import difflib
import itertools
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from ascendsim.host.libraries import ACL_PACKAGE, host_calls
from ascendsim.machine.python_sites import python_site
from ascendsim.remote import session
from ascendsim.runtime.c_types import declared_constants, is_callback
from ascendsim.runtime.errors import ACL
from ascendsim.runtime.host_calls import HostCall
from ascendsim.runtime.host_memory import function_number
from ascendsim.support.signatures import snake_case

_PREFIXES = {"aclrt": "acl.rt.", "aclmdl": "acl.mdl.", "acltdt": "acl.tdt.", "aclsys": "acl.sys_", "acl": "acl."}
_CALLED_ONCE = ("aclrtLaunchCallback", "aclrtLaunchHostFunc")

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

    def function(*arguments: Any) -> Any:
        given = _number_callbacks(call, arguments) if takes_callback else arguments
        return call.python_result(session.current().call(call, given, python_site()))

    function.__name__ = function.__qualname__ = name
    function.__doc__ = call.prototype
    return function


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
