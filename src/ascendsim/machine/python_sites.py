"""The site of a running Python program. Every call of a kernel asks for it."""

from __future__ import annotations

import sys
from types import CodeType, FrameType
from typing import Final

from ascendsim.machine.sites import UNKNOWN_SITE, Frame, Site, is_users

_python_sites: Final[dict[tuple[int, int], tuple[Site | None, CodeType]]] = {}
_MOST_PYTHON_SITES: Final = 1 << 16


def python_site(frame: FrameType | None = None) -> Site:
    """The innermost Python line outside ascendsim, from `frame` or from the caller."""
    frame = frame or sys._getframe()
    while frame is not None:
        code = frame.f_code
        key = (id(code), frame.f_lasti)
        known = _python_sites.get(key)
        if known is None:
            if len(_python_sites) > _MOST_PYTHON_SITES:
                _python_sites.clear()
            site = Site(Frame(code.co_filename, frame.f_lineno, code.co_name)) if is_users(code) else None
            known = _python_sites[key] = (site, code)  # holding the code keeps its id its own
        if known[0] is not None:
            return known[0]
        frame = frame.f_back
    return UNKNOWN_SITE
