"""Headers that only include others."""

from __future__ import annotations

from ascendsim.runtime.c_types import Header
from ascendsim.runtime.errors import ACL
from ascendsim.runtime.headers import ALL_BASE, RT

for _path in ("acl/acl_mdl.h", "acl/acl_base_mdl.h"):
    Header(_path, ACL, (ALL_BASE.path, RT.path))
