"""Reads rank tables: versions 1.0 and 1.2, which list servers, and 2.0, which lists ranks."""

from __future__ import annotations

import ipaddress
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ascendsim.host.hccl.headers import Result
from ascendsim.machine.network import POD_LAYER, SERVER_LAYER, Location, share_layer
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


class TableRank(NamedTuple):
    device: int  # within its server
    location: Location


def read_rank_table(path: Path, devices_per_server: int, *, has_pods: bool = False) -> list[TableRank]:
    """In the order of the ranks."""
    table = _Field(read_json_object(path, Result.E_OPEN_FILE_FAILURE, Result.E_PARA))
    version = table["version"].text(*_VERSIONS)
    if (status := table.get("status") if version == "2.0" else table["status"]) is not None:
        status.text("completed")
    entries = list(_listed_ranks(table) if version == "2.0" else _server_devices(table, has_pods))
    ranks: dict[int, TableRank] = {}
    taken: set[tuple[str, int]] = set()
    for entry, location in entries:
        rank, device = entry["rank_id"], entry["device_id"]
        if rank.number() >= len(entries) or rank.number() in ranks:
            raise rank.error(f"is {rank.number()}, but ranks must run from 0 to {len(entries) - 1}, each once")
        if (location[SERVER_LAYER], device.number()) in taken:
            raise device.error(f"is {device.number()} again: each rank of a server needs a device of its own")
        if device.number() >= devices_per_server:
            raise device.error(f"is {device.number()}, but a server has {devices_per_server} devices: give --devices")
        taken.add((location[SERVER_LAYER], device.number()))
        ranks[rank.number()] = TableRank(device.number(), location)
    first = ranks[0].location
    if not any(all(share_layer(first, each.location, layer) for each in ranks.values()) for layer in first):
        raise table.error("has no layer in which all ranks have the same net_instance_id, so some cannot meet")
    return [ranks[rank] for rank in range(len(entries))]


def _server_devices(table: _Field, has_pods: bool) -> Iterator[tuple[_Field, Location]]:
    servers, names = table.counted("server_list", "server_count"), []
    for server in servers:
        if (name := server["server_id"].text()) in names:
            raise server["server_id"].error(f"is {json.dumps(name)} again: each server needs an id of its own")
        names.append(name)
    pods = _pods(table, names)
    for server, name in zip(servers, names, strict=True):
        if (host := server.get("host_ip")) is not None and host.value != "":
            host.check_address()
        # RoCE links all servers. Where there are pods it lies above them, and a server in none is a pod by itself.
        above = {POD_LAYER: pods.get(name, f"server {name}"), POD_LAYER + 1: ""} if has_pods else {POD_LAYER: ""}
        for device in server["device"].items():
            for field in ("device_ip", "backup_device_ip"):
                if (address := device.get(field)) is not None and address.value != "":
                    address.check_address()
            _check_numbers(device, "super_device_id", "device_port", "host_port", "backup_device_port")
            yield device, {SERVER_LAYER: name, **above}


def _pods(table: _Field, servers: list[str]) -> dict[str, str]:
    """The pod of each server that is in one."""
    pods, listed = dict[str, str](), table.get("super_pod_list")
    for pod in listed.items() if listed is not None and listed.value != [] else ():
        name = f"pod {pod['super_pod_id'].text()}"
        for server in (each["server_id"] for each in pod["server_list"].items()):
            if server.text() not in servers or server.text() in pods:
                raise server.wrong("a server of server_list that is in no other pod")
            pods[server.text()] = name
    return pods


def _listed_ranks(table: _Field) -> Iterator[tuple[_Field, Location]]:
    for rank in table.counted("rank_list", "rank_count"):
        rank["local_id"].number()
        _check_numbers(rank, "device_port", "host_port")
        location: dict[int, str] = {}
        for level in rank["level_list"].items():
            layer = level["net_layer"]
            if not (max(location) < layer.number() < _MOST_LAYERS if location else layer.number() == SERVER_LAYER):
                raise layer.error(f"is {layer.number()}, but layers must ascend from 0 to at most {_MOST_LAYERS - 1}")
            location[layer.number()] = level["net_instance_id"].text()
            level["net_type"].text()
            for entry in level["rank_addr_list"].items():
                if entry["addr_type"].text("IPV4", "IPV6", "EID") == "EID":
                    entry["addr"].text()
                else:
                    entry["addr"].check_address()
        yield rank, location


def _check_numbers(entry: _Field, *names: str) -> None:
    for name in names:
        if (value := entry.get(name)) is not None:
            value.number()
