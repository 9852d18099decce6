"""A communicator's rank graph: its layers, and the links of each."""

from __future__ import annotations

from ascendsim.host.hccl.groups import Group
from ascendsim.host.hccl.headers import Protocol, require
from ascendsim.machine.network import POD_LAYER, SERVER_LAYER, share_layer


class Topology:
    """Get it with `group.state(Topology)`, once all ranks have joined."""

    def __init__(self, group: Group) -> None:
        require(group.is_complete, "not every rank has joined the communicator yet")
        system = group.runtime.system
        self._chip = system.chip
        self._locations = [system.network.locations[group.members[rank].device] for rank in range(group.size)]
        # The top layer is the first in which all ranks are linked.
        self._layers: list[int] = []
        for layer in sorted({layer for location in self._locations for layer in location}):
            self._layers.append(layer)
            if all(share_layer(self._locations[0], location, layer) for location in self._locations):
                break

    def layers(self, rank: int) -> list[int]:
        return [layer for layer in self._layers if layer in self._locations[rank]]

    def check_layer(self, rank: int, layer: int) -> int:
        layers = self.layers(rank)
        require(layer in layers, f"there is no layer {layer}: rank {rank} has the layers {layers}")
        return layer

    def instances(self, layer: int) -> list[list[int]]:
        """The ranks of each part of a layer, in the order of their lowest ranks."""
        parts: dict[str, list[int]] = {}
        for rank, location in enumerate(self._locations):
            if layer in location:
                parts.setdefault(location[layer], []).append(rank)
        return list(parts.values())

    def instance_of(self, rank: int, layer: int) -> tuple[int, list[int]]:
        """The number and the ranks of the part that `rank` is in. 0 and nobody if it lacks the layer."""
        return next(((number, ranks) for number, ranks in enumerate(self.instances(layer)) if rank in ranks), (0, []))

    def shape(self, layer: int) -> str:
        """As HCCL names it after COMM_TOPO_."""
        return self._chip.server_topology if layer == SERVER_LAYER else "CLOS"

    def protocols(self, layer: int) -> tuple[Protocol, ...]:
        if layer != SERVER_LAYER and not (layer == POD_LAYER and self._chip.super_pods):
            return (Protocol.ROCE,)
        return (Protocol.UB_CTP, Protocol.UB_MEM) if self._chip.arch.unified_bus else (Protocol.HCCS,)

    def links(self, rank: int, peer: int) -> dict[int, tuple[Protocol, ...]]:
        """By layer. The Unified Bus links two ranks in every layer that they share; other chips only in the lowest."""
        here, there = self._locations[rank], self._locations[peer]
        shared = [layer for layer in self._layers if rank != peer and share_layer(here, there, layer)]
        return {layer: self.protocols(layer) for layer in (shared if self._chip.arch.unified_bus else shared[:1])}
