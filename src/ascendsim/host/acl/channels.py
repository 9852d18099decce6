"""Channels that carry sets of tensors. The host is at both ends: no operator here reads or feeds one."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from ascendsim.runtime.allocations import Allocations
from ascendsim.runtime.c_types import Header
from ascendsim.runtime.errors import ACL, AclCode, CallError, RtCode, require
from ascendsim.runtime.headers import ALL_BASE
from ascendsim.runtime.host_calls import host_call, unsupported
from ascendsim.runtime.hosts import HostThread
from ascendsim.runtime.resources import Resource

TDT = Header("acl/acl_tdt.h", ACL, (ALL_BASE.path,))
TDT.enumerators(
    "acltdtTensorType", "ACL_TENSOR_DATA_", "UNDEFINED=-1 TENSOR END_OF_SEQUENCE ABNORMAL SLICE_TENSOR END_TENSOR"
)
TDT.opaque("acltdtDataItem", "acltdtDataset", "acltdtChannelHandle")
unsupported(TDT, "acltdtChannelHandle* acltdtCreateChannel(uint32_t deviceId, const char* name)")


class _Form(NamedTuple):
    tensor_type: int
    dims: list[int]
    data_type: int


class Item(Resource):
    noun = "data item"

    def __init__(self, host: HostThread, form: _Form, address: int, size: int) -> None:
        super().__init__(host)
        self.form, self.address, self.size = form, address, size


class Dataset(Resource):
    noun = "dataset"

    def __init__(self, host: HostThread) -> None:
        super().__init__(host)
        self.items: list[Item] = []
        self.is_received = False  # then it owns its items and their memory

    def drop_received(self, host: HostThread) -> None:
        while self.is_received and self.items:
            item = self.items.pop()
            item.retire(host.site)
            if item.address:
                host.process.state(Allocations).free(host, item.address, pinned=True)


class TdtChannel(Resource):
    noun = "channel"

    def __init__(self, host: HostThread, capacity: int) -> None:
        super().__init__(host)
        self.capacity = capacity
        self.messages: deque[list[tuple[_Form, bytes]]] = deque()
        self.stopped = False


def wait_at_most(host: HostThread, ready: Callable[[], object], reason: str, milliseconds: int, code: int) -> None:
    """0 does not wait, and -1 waits for ever."""
    if milliseconds == 0 and not ready():
        raise CallError(code, f"it would have to wait {reason}")
    host.wait(ready, reason, timeout=milliseconds / 1000 if milliseconds > 0 else None, code=code)


@host_call(
    """acltdtDataItem* acltdtCreateDataItem(acltdtTensorType tdtType, const int64_t* dims, size_t dimNum,
    aclDataType dataType, void* data, size_t size)""",
    TDT,
    counts={"dims": "dimNum"},
)
def create_item(host: HostThread, tdt_type: int, dims: list[int], data_type: int, data: int, size: int) -> Item:
    require(data or not size, "data is null", AclCode.INVALID_PARAM)
    return Item(host, _Form(tdt_type, dims, data_type), data, size)


@host_call("aclError acltdtDestroyDataItem(acltdtDataItem* dataItem)", TDT)
def destroy_item(host: HostThread, data_item: Item) -> None:
    data_item.retire(host.site)


@host_call("acltdtTensorType acltdtGetTensorTypeFromItem(const acltdtDataItem* dataItem)", TDT, on_error=-1)
def get_tensor_type(host: HostThread, data_item: Item) -> int:
    return data_item.form.tensor_type


@host_call("aclDataType acltdtGetDataTypeFromItem(const acltdtDataItem* dataItem)", TDT, on_error=-1)
def get_data_type(host: HostThread, data_item: Item) -> int:
    return data_item.form.data_type


@host_call("void* acltdtGetDataAddrFromItem(const acltdtDataItem* dataItem)", TDT)
def get_address(host: HostThread, data_item: Item) -> int:
    return data_item.address


@host_call("size_t acltdtGetDataSizeFromItem(const acltdtDataItem* dataItem)", TDT)
def get_size(host: HostThread, data_item: Item) -> int:
    return data_item.size


@host_call("size_t acltdtGetDimNumFromItem(const acltdtDataItem* dataItem)", TDT)
def get_rank(host: HostThread, data_item: Item) -> int:
    return len(data_item.form.dims)


@host_call(
    "aclError acltdtGetDimsFromItem(const acltdtDataItem* dataItem, int64_t* dims, size_t dimNum)",
    TDT,
    counts={"dims": "dimNum"},
)
def get_dims(host: HostThread, data_item: Item) -> list[int]:
    return data_item.form.dims


@host_call(
    "aclError acltdtGetSliceInfoFromItem(const acltdtDataItem* dataItem, size_t* sliceNum, size_t* sliceId)", TDT
)
def get_slice(host: HostThread, data_item: Item) -> tuple[int, int]:
    """Only a device slices tensors."""
    return 0, 0


@host_call("acltdtDataset* acltdtCreateDataset()", TDT)
def create_dataset(host: HostThread) -> Dataset:
    return Dataset(host)


@host_call("aclError acltdtDestroyDataset(acltdtDataset* dataset)", TDT)
def destroy_dataset(host: HostThread, dataset: Dataset) -> None:
    dataset.drop_received(host)
    dataset.retire(host.site)


@host_call("aclError acltdtAddDataItem(acltdtDataset* dataset, acltdtDataItem* dataItem)", TDT)
def add_item(host: HostThread, dataset: Dataset, data_item: Item) -> None:
    require(not dataset.is_received, "a received dataset takes no more items", AclCode.FEATURE_UNSUPPORTED)
    dataset.items.append(data_item)


@host_call("acltdtDataItem* acltdtGetDataItem(const acltdtDataset* dataset, size_t index)", TDT)
def get_item(host: HostThread, dataset: Dataset, index: int) -> Item:
    require(index < len(dataset.items), f"the dataset has {len(dataset.items)} items", AclCode.INVALID_PARAM)
    return dataset.items[index]


@host_call("size_t acltdtGetDatasetSize(const acltdtDataset* dataset)", TDT)
def get_dataset_size(host: HostThread, dataset: Dataset) -> int:
    return len(dataset.items)


@host_call("const char* acltdtGetDatasetName(const acltdtDataset* dataset)", TDT, on_error=None)
def get_dataset_name(host: HostThread, dataset: Dataset) -> str:
    """Only a device names datasets."""
    return ""


@host_call(
    "acltdtChannelHandle* acltdtCreateChannelWithCapacity(uint32_t deviceId, const char* name, size_t capacity)", TDT
)
def create_channel(host: HostThread, device_id: int, name: str, capacity: int) -> TdtChannel:
    host.check_device(device_id)
    require(name and 2 <= capacity <= 8192, "a channel has a name, and a capacity of 2 to 8192", AclCode.INVALID_PARAM)
    return TdtChannel(host, capacity)


@host_call("aclError acltdtStopChannel(acltdtChannelHandle* handle)", TDT)
def stop_channel(host: HostThread, handle: TdtChannel) -> None:
    handle.stopped = True


@host_call("aclError acltdtDestroyChannel(acltdtChannelHandle* handle)", TDT)
def destroy_channel(host: HostThread, handle: TdtChannel) -> None:
    handle.stopped = True
    handle.retire(host.site)


@host_call("aclError acltdtCleanChannel(acltdtChannelHandle* handle)", TDT)
def clean_channel(host: HostThread, handle: TdtChannel) -> None:
    handle.messages.clear()


@host_call("aclError acltdtQueryChannelSize(const acltdtChannelHandle* handle, size_t* size)", TDT)
def query_channel_size(host: HostThread, handle: TdtChannel) -> int:
    return len(handle.messages)


@host_call(
    "aclError acltdtSendTensor(const acltdtChannelHandle* handle, const acltdtDataset* dataset, int32_t timeout)", TDT
)
def send(host: HostThread, handle: TdtChannel, dataset: Dataset, timeout: int) -> None:
    items = [Item.from_handle(host, item.handle) for item in dataset.items]
    message = [(item.form, host.memory.read(item.address, item.size) if item.size else b"") for item in items]

    def may_go_on() -> bool:
        return handle.stopped or len(handle.messages) < handle.capacity

    wait_at_most(host, may_go_on, "for room in the channel", timeout, RtCode.QUEUE_FULL)
    require(not handle.stopped, "the channel is stopped", AclCode.FAILURE)
    handle.messages.append(message)


@host_call(
    "aclError acltdtReceiveTensor(const acltdtChannelHandle* handle, acltdtDataset* dataset, int32_t timeout)", TDT
)
def receive(host: HostThread, handle: TdtChannel, dataset: Dataset, timeout: int) -> None:
    require(dataset.is_received or not dataset.items, "the dataset is not empty", AclCode.INVALID_PARAM)
    wait_at_most(
        host, lambda: handle.stopped or handle.messages, "for data in the channel", timeout, RtCode.QUEUE_EMPTY
    )
    require(handle.messages, "the channel is stopped", AclCode.FAILURE)
    message = handle.messages.popleft()
    dataset.drop_received(host)
    dataset.is_received = True
    for form, data in message:
        address = 0
        if data:
            block = host.process.state(Allocations).on_host(host, len(data), "a received tensor")
            block.array.data[:], address = data, block.address
        dataset.items.append(Item(host, form, address, len(data)))
