"""Reads rank tables: versions 1.0 and 1.2, which list servers, and 2.0, which lists ranks."""

from __future__ import annotations

import ipaddress
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ascendsim.host.hccl.headers import Result
from ascendsim.runtime.errors import CallError
from ascendsim.runtime.host_files import read_json_object

_VERSIONS = ("1.0", "1.2", "2.0")
_MOST_LAYERS = 8


class _Field:
    """A JSON value that knows its path, so that an error can name it."""

    def __init__(self, value: Any, path: str = "") -> None:
        self.value, self.path = value, path

    def error(self, problem: str, code: Result = Result.E_PARA) -> CallError:
        return CallError(code, f"{self.path or 'the table'} {problem}")

    def wrong(self, expected: str) -> CallError:
        return self.error(f"must be {expected}, not {json.dumps(self.value)[:60]}")

    def get(self, name: str) -> _Field | None:
        if not isinstance(self.value, dict):
            raise self.wrong("an object")
        return _Field(self.value[name], f"{self.path}.{name}".lstrip(".")) if name in self.value else None

    def __getitem__(self, name: str) -> _Field:
        if (found := self.get(name)) is None:
            raise self.error(f"lacks the field {name}")
        return found

    def items(self) -> list[_Field]:
        if not isinstance(self.value, list) or not self.value:
            raise self.wrong("a list that is not empty")
        return [_Field(item, f"{self.path}[{index}]") for index, item in enumerate(self.value)]

    def number(self) -> int:
        """Versions 1.0 and 1.2 put numbers in strings."""
        text = str(self.value)
        if not (text.isascii() and text.isdigit() and len(text) < 11):
            raise self.wrong("a whole number, 0 or more")
        return int(text)

    def text(self, *choices: str) -> str:
        if not isinstance(self.value, str) or (choices and self.value not in choices):
            raise self.wrong(" or ".join(map(json.dumps, choices)) or "a string")
        return self.value

    def check_address(self) -> None:
        try:
            ipaddress.ip_address(self.text())
        except ValueError:
            raise self.wrong("an IP address") from None

    def counted(self, list_name: str, count_name: str) -> list[_Field]:
        items, count = self[list_name].items(), self.get(count_name)
        if count is not None and count.number() != len(items):
            raise count.error(f"is {count.number()}, but {list_name} has {len(items)} entries")
        return items


def read_rank_table(path: Path, device_count: int) -> tuple[int, ...]:
    """The device of each rank."""
    table = _Field(read_json_object(path, Result.E_OPEN_FILE_FAILURE, Result.E_PARA))
    version = table["version"].text(*_VERSIONS)
    if (status := table.get("status") if version == "2.0" else table["status"]) is not None:
        status.text("completed")
    entries = list(_listed_ranks(table) if version == "2.0" else _server_devices(table))
    devices: dict[int, int] = {}
    for entry in entries:
        rank, device = entry["rank_id"], entry["device_id"]
        if rank.number() >= len(entries) or rank.number() in devices:
            raise rank.error(f"is {rank.number()}, but ranks must run from 0 to {len(entries) - 1}, each once")
        if device.number() in devices.values():
            raise device.error(f"is {device.number()} again: each rank needs a device of its own, on one host")
        if device.number() >= device_count:
            raise device.error(f"is {device.number()}, but the machine has {device_count} devices: give --devices")
        devices[rank.number()] = device.number()
    return tuple(devices[rank] for rank in range(len(entries)))


def _several_hosts(field: _Field, count: int) -> CallError:
    return field.error(f"names {count} hosts, and ascendsim runs all ranks on one", Result.E_NOT_SUPPORT)


def _server_devices(table: _Field) -> Iterator[_Field]:
    servers = table.counted("server_list", "server_count")
    if len(servers) > 1:
        raise _several_hosts(table["server_list"], len(servers))
    servers[0]["server_id"].text()
    if (host := servers[0].get("host_ip")) is not None and host.value != "":
        host.check_address()
    for device in servers[0]["device"].items():
        for name in ("device_ip", "backup_device_ip"):
            if (address := device.get(name)) is not None and address.value != "":
                address.check_address()
        _check_numbers(device, "super_device_id", "device_port", "host_port", "backup_device_port")
        yield device
    if (pods := table.get("super_pod_list")) is not None and pods.value != []:
        for pod in pods.items():
            pod["super_pod_id"].text()


def _listed_ranks(table: _Field) -> list[_Field]:
    ranks, instances = table.counted("rank_list", "rank_count"), set()
    for rank in ranks:
        rank["local_id"].number()
        _check_numbers(rank, "device_port", "host_port")
        below = -1
        for level in rank["level_list"].items():
            layer = level["net_layer"]
            if not below < layer.number() < _MOST_LAYERS:
                raise layer.error(f"is {layer.number()}, but layers must ascend from 0 to at most {_MOST_LAYERS - 1}")
            below, instance = layer.number(), level["net_instance_id"].text()
            level["net_type"].text()
            if below == 0:
                instances.add(instance)
            for entry in level["rank_addr_list"].items():
                if entry["addr_type"].text("IPV4", "IPV6", "EID") == "EID":
                    entry["addr"].text()
                else:
                    entry["addr"].check_address()
    if len(instances) > 1:
        raise _several_hosts(_Field(None, "net_instance_id of layer 0"), len(instances))
    return ranks


def _check_numbers(entry: _Field, *names: str) -> None:
    for name in names:
        if (value := entry.get(name)) is not None:
            value.number()
