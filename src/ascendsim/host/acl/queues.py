"""Queues of byte messages, and routes that forward from one queue to others."""

from __future__ import annotations

import ctypes
import itertools
from collections import deque
from dataclasses import dataclass, field

from ascendsim.host.acl.channels import wait_at_most
from ascendsim.runtime.c_types import Header
from ascendsim.runtime.errors import ACL, AclCode, RtCode, require
from ascendsim.runtime.headers import ALL_BASE
from ascendsim.runtime.host_calls import host_call
from ascendsim.runtime.hosts import HostProcess, HostThread
from ascendsim.runtime.resources import Resource
from ascendsim.runtime.transfers import load_bytes, store_bytes

_USER_DATA_BYTES = 96
_DEFAULT_DEPTH = 8

QUEUES = Header("acl/acl_tdt_queue.h", ACL, (ALL_BASE.path,))
QUEUES.constants("ACL_TDT_QUEUE_PERMISSION_", MANAGE=1, DEQUEUE=2, ENQUEUE=4)
QUEUES.constants("ACL_TDT_QUEUE_ROUTE_", UNBIND=0, BIND=1, BIND_ABNORMAL=2)
QUEUES.opaque("acltdtQueueAttr", "acltdtQueueRoute", "acltdtQueueRouteList", "acltdtQueueRouteQueryInfo")
QUEUES.enumerators("acltdtQueueAttrType", "ACL_TDT_QUEUE_", "NAME_PTR DEPTH_UINT32")
QUEUES.enumerators("acltdtQueueRouteParamType", "ACL_TDT_QUEUE_ROUTE_", "SRC_UINT32 DST_UINT32 STATUS_INT32")
QUEUES.enumerators("acltdtQueueRouteQueryMode", "ACL_TDT_QUEUE_ROUTE_QUERY_", "SRC DST SRC_AND_DST ABNORMAL=100")
QUEUES.enumerators(
    "acltdtQueueRouteQueryInfoParamType", "ACL_TDT_QUEUE_ROUTE_QUERY_", "MODE_ENUM SRC_ID_UINT32 DST_ID_UINT32"
)


class _Fields(Resource):
    """Numbers that a host sets and gets by their index."""

    layouts: tuple[type[ctypes.c_uint32 | ctypes.c_uint64], ...] = (ctypes.c_uint32,) * 3

    def __init__(self, host: HostThread, *values: int) -> None:
        super().__init__(host)
        self.values = list(values)

    def _size(self, index: int, length: int) -> int:
        require(0 <= index < len(self.values), f"{index} is not a valid type", AclCode.INVALID_PARAM)
        size = ctypes.sizeof(self.layouts[index])
        require(length >= size, f"the value has {size} bytes, not {length}", AclCode.INVALID_PARAM)
        return size

    def set(self, index: int, data: bytes) -> None:
        self.values[index] = int.from_bytes(data[: self._size(index, len(data))], "little")

    def get(self, index: int, length: int) -> tuple[int, bytes]:
        size = self._size(index, length)
        return size, self.values[index].to_bytes(size, "little")


class QueueSettings(_Fields):
    noun = "queue attribute set"
    layouts = (ctypes.c_uint64, ctypes.c_uint32)
    name = ""


class Route(_Fields):
    noun = "queue route"


class RouteQuery(_Fields):
    noun = "route query"


class RouteList(Resource):
    noun = "route list"

    def __init__(self, host: HostThread) -> None:
        super().__init__(host)
        self.routes: list[list[int]] = []  # source, destination, status


@dataclass(eq=False)
class _Queue:
    name: str
    depth: int
    messages: deque[tuple[bytes, bytes]] = field(default_factory=deque)

    @property
    def has_room(self) -> bool:
        return len(self.messages) < self.depth


class _Queues:
    def __init__(self, process: HostProcess) -> None:
        self.by_id: dict[int, _Queue] = {}
        self.ids = itertools.count()
        self.routes: list[tuple[int, int]] = []

    def find(self, qid: int) -> _Queue:
        require(qid in self.by_id, f"there is no queue {qid}")
        return self.by_id[qid]

    def reaches(self, source: int, goal: int) -> bool:
        return source == goal or any(self.reaches(target, goal) for start, target in self.routes if start == source)

    def forward(self) -> None:
        """A message moves on when every queue that its own is routed to has room."""
        for _ in self.routes:
            for source in dict.fromkeys(source for source, _ in self.routes):
                waiting = self.by_id[source].messages
                targets = [self.by_id[target] for start, target in self.routes if start == source]
                while waiting and all(target.has_room for target in targets):
                    message = waiting.popleft()
                    for target in targets:
                        target.messages.append(message)


@host_call("acltdtQueueAttr* acltdtCreateQueueAttr()", QUEUES)
def create_settings(host: HostThread) -> QueueSettings:
    return QueueSettings(host, 0, _DEFAULT_DEPTH)


@host_call("aclError acltdtDestroyQueueAttr(const acltdtQueueAttr* attr)", QUEUES)
def destroy_settings(host: HostThread, attr: QueueSettings) -> None:
    attr.retire(host.site)


@host_call(
    "aclError acltdtSetQueueAttr(acltdtQueueAttr* attr, acltdtQueueAttrType type, size_t len, const void* param)",
    QUEUES,
    counts={"param": "len"},
)
def set_setting(host: HostThread, attr: QueueSettings, type: int, param: bytes) -> None:
    attr.set(type, param)
    if type == 0:
        attr.name = host.memory.read_string(attr.values[0])


@host_call(
    """aclError acltdtGetQueueAttr(const acltdtQueueAttr* attr, acltdtQueueAttrType type, size_t len,
    size_t* paramRetSize, void* param)""",
    QUEUES,
)
def get_setting(host: HostThread, attr: QueueSettings, type: int, len: int) -> tuple[int, bytes]:
    return attr.get(type, len)


@host_call("aclError acltdtCreateQueue(const acltdtQueueAttr* attr, uint32_t* qid)", QUEUES)
def create_queue(host: HostThread, attr: QueueSettings | None) -> int:
    queues, queue = (
        host.process.state(_Queues),
        _Queue(attr.name, attr.values[1]) if attr else _Queue("", _DEFAULT_DEPTH),
    )
    require(queue.depth, "the depth is 0", AclCode.INVALID_PARAM)
    taken = queue.name and any(other.name == queue.name for other in queues.by_id.values())
    require(not taken, f"a queue is already named {queue.name}", AclCode.INVALID_PARAM)
    queues.by_id[qid := next(queues.ids)] = queue
    return qid


@host_call("aclError acltdtDestroyQueue(uint32_t qid)", QUEUES)
def destroy_queue(host: HostThread, qid: int) -> None:
    queues = host.process.state(_Queues)
    queues.find(qid)
    require(not any(qid in route for route in queues.routes), f"queue {qid} is still part of a route", AclCode.FAILURE)
    del queues.by_id[qid]


@host_call(
    """aclError acltdtEnqueueData(uint32_t qid, const void* data, size_t dataSize, const void* userData,
    size_t userDataSize, int32_t timeout, uint32_t rsv)""",
    QUEUES,
    counts={"userData": "userDataSize"},
)
def enqueue(host: HostThread, qid: int, data: int, data_size: int, user_data: bytes, timeout: int, rsv: int) -> None:
    require(
        data and data_size and len(user_data) <= _USER_DATA_BYTES and not rsv, "a size is not valid, or data is null"
    )
    queues = host.process.state(_Queues)
    queue = queues.find(qid)
    wait_at_most(host, lambda: queue.has_room, f"for room in queue {qid}", timeout, RtCode.QUEUE_FULL)
    if host.system.memory.contains(data):
        queue.messages.append((load_bytes(host.system.host, host.call_name, host.site, data, data_size), user_data))
    else:
        queue.messages.append((host.memory.read(data, data_size), user_data))
    queues.forward()


@host_call(
    """aclError acltdtDequeueData(uint32_t qid, void* data, size_t dataSize, size_t* retDataSize, void* userData,
    size_t userDataSize, int32_t timeout)""",
    QUEUES,
)
def dequeue(
    host: HostThread, qid: int, data: int, data_size: int, user_data: int, user_data_size: int, timeout: int
) -> int:
    queues = host.process.state(_Queues)
    queue = queues.find(qid)
    wait_at_most(host, lambda: queue.messages, f"for data in queue {qid}", timeout, RtCode.QUEUE_EMPTY)
    content, note = queue.messages[0]
    require(data and len(content) <= data_size, f"the message needs {len(content)} bytes")
    if host.system.memory.contains(data):
        store_bytes(host.system.host, host.call_name, host.site, data, content)
    else:
        host.memory.write(data, content)
    if user_data and note[:user_data_size]:
        host.memory.write(user_data, note[:user_data_size])
    queue.messages.popleft()
    queues.forward()
    return len(content)


@host_call("acltdtQueueRoute* acltdtCreateQueueRoute(uint32_t srcId, uint32_t dstId)", QUEUES)
def create_route(host: HostThread, src_id: int, dst_id: int) -> Route:
    return Route(host, src_id, dst_id, 0)


@host_call("aclError acltdtDestroyQueueRoute(const acltdtQueueRoute* route)", QUEUES)
def destroy_route(host: HostThread, route: Route) -> None:
    route.retire(host.site)


@host_call(
    """aclError acltdtGetQueueRouteParam(const acltdtQueueRoute* route, acltdtQueueRouteParamType type, size_t len,
    size_t* paramRetSize, void* param)""",
    QUEUES,
)
def get_route_field(host: HostThread, route: Route, type: int, len: int) -> tuple[int, bytes]:
    return route.get(type, len)


@host_call("acltdtQueueRouteList* acltdtCreateQueueRouteList()", QUEUES)
def create_route_list(host: HostThread) -> RouteList:
    return RouteList(host)


@host_call("aclError acltdtDestroyQueueRouteList(const acltdtQueueRouteList* routeList)", QUEUES)
def destroy_route_list(host: HostThread, route_list: RouteList) -> None:
    route_list.retire(host.site)


@host_call("aclError acltdtAddQueueRoute(acltdtQueueRouteList* routeList, const acltdtQueueRoute* route)", QUEUES)
def add_route(host: HostThread, route_list: RouteList, route: Route) -> None:
    route_list.routes.append(list(route.values))


@host_call(
    "aclError acltdtGetQueueRoute(const acltdtQueueRouteList* routeList, size_t index, acltdtQueueRoute* route)", QUEUES
)
def get_route(host: HostThread, route_list: RouteList, index: int, route: Route) -> None:
    require(index < len(route_list.routes), f"the list has {len(route_list.routes)} routes", AclCode.INVALID_PARAM)
    route.values = list(route_list.routes[index])


@host_call("size_t acltdtGetQueueRouteNum(const acltdtQueueRouteList* routeList)", QUEUES)
def count_routes(host: HostThread, route_list: RouteList) -> int:
    return len(route_list.routes)


@host_call("aclError acltdtBindQueueRoutes(acltdtQueueRouteList* qRouteList)", QUEUES)
def bind_routes(host: HostThread, q_route_list: RouteList) -> None:
    queues = host.process.state(_Queues)
    for route in q_route_list.routes:
        source, target, _ = route
        route[2] = int({source, target} <= queues.by_id.keys() and not queues.reaches(target, source))
        if route[2] and (source, target) not in queues.routes:
            queues.routes.append((source, target))
    queues.forward()
    require(all(status for _, _, status in q_route_list.routes), "a route names no queue, or would close a loop")


@host_call("aclError acltdtUnbindQueueRoutes(acltdtQueueRouteList* qRouteList)", QUEUES)
def unbind_routes(host: HostThread, q_route_list: RouteList) -> None:
    queues = host.process.state(_Queues)
    for route in q_route_list.routes:
        queues.routes, route[2] = [bound for bound in queues.routes if list(bound) != route[:2]], 0


@host_call("acltdtQueueRouteQueryInfo* acltdtCreateQueueRouteQueryInfo()", QUEUES)
def create_query(host: HostThread) -> RouteQuery:
    return RouteQuery(host, 0, 0, 0)


@host_call("aclError acltdtDestroyQueueRouteQueryInfo(const acltdtQueueRouteQueryInfo* info)", QUEUES)
def destroy_query(host: HostThread, info: RouteQuery) -> None:
    info.retire(host.site)


@host_call(
    """aclError acltdtSetQueueRouteQueryInfo(acltdtQueueRouteQueryInfo* param, acltdtQueueRouteQueryInfoParamType type,
    size_t len, const void* value)""",
    QUEUES,
    counts={"value": "len"},
)
def set_query_field(host: HostThread, param: RouteQuery, type: int, value: bytes) -> None:
    param.set(type, value)


@host_call(
    "aclError acltdtQueryQueueRoutes(const acltdtQueueRouteQueryInfo* queryInfo, acltdtQueueRouteList* qRouteList)",
    QUEUES,
)
def query_routes(host: HostThread, query_info: RouteQuery, q_route_list: RouteList) -> None:
    mode, wanted_source, wanted_target = query_info.values
    q_route_list.routes = [
        [source, target, 1]
        for source, target in host.process.state(_Queues).routes
        if mode <= 2 and (mode == 1 or source == wanted_source) and (mode == 0 or target == wanted_target)
    ]
