"""Which devices share a server or a pod, and so whose memory each can reach."""

from __future__ import annotations

from collections.abc import Mapping

from ascendsim.machine.chips import Chip

SERVER_LAYER, POD_LAYER = 0, 1
# For each layer of the network, the name of the part that a device belongs to. Devices in one part are linked there.
Location = Mapping[int, str]


def share_layer(one: Location, other: Location, layer: int) -> bool:
    return layer in one and one[layer] == other.get(layer)


class Network:
    """It starts as `servers` equal servers, all in one pod. A rank table may then move its devices."""

    def __init__(self, chip: Chip, device_count: int, servers: int) -> None:
        self._chip = chip
        self.servers, self.devices_per_server = servers, device_count // servers
        self.locations: list[Location] = [
            {SERVER_LAYER: f"server {device // self.devices_per_server}", POD_LAYER: ""}
            for device in range(device_count)
        ]
        self.is_split = servers > 1 and not chip.super_pods  # some device may not reach some other

    def move(self, device: int, location: Location) -> None:
        self.locations[device] = location
        self.is_split = not all(self.reaches(0, other) for other in range(len(self.locations)))

    def reaches(self, device: int, other: int) -> bool:
        """Whether `device` can load from and store to the memory of `other`."""
        here, there = self.locations[device], self.locations[other]
        is_in_pod = self._chip.super_pods and share_layer(here, there, POD_LAYER)
        return is_in_pod or share_layer(here, there, SERVER_LAYER)
