"""A call from a Python API that raises where ACL would return a status. It imports nothing heavy until it is used."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ascendsim.remote.session import Session


class CallFailed(RuntimeError):
    """The machine refused a call, or queued work failed. `code` is the status that the C API returns for it."""

    def __init__(self, code: int, message: str) -> None:
        super().__init__(code, message)
        self.code = code

    def __str__(self) -> str:
        return f"{self.args[1]} (error {self.code})"


def checked_call(
    name: str, *arguments: object, error: type[CallFailed] = CallFailed, machine: Session | None = None
) -> Any:
    """Gives the call's one output, or a tuple of them."""
    from ascendsim.host.libraries import find_call
    from ascendsim.machine.python_sites import python_site
    from ascendsim.remote import session

    declared = find_call(name)
    assert declared is not None
    reply = (machine or session.current()).call(declared, arguments, python_site())
    if reply.status:
        raise error(reply.status, reply.message.removeprefix(f"{name}: "))
    return reply.values[0] if len(reply.values) == 1 else reply.values
