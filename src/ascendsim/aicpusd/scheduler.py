"""What the workers of one scheduler process share."""

from __future__ import annotations

from ascendsim.aicpusd.diagnostics import Diagnostics
from ascendsim.aicpusd.dumps import Dumps
from ascendsim.aicpusd.engine import Engine
from ascendsim.aicpusd.journal import Journal
from ascendsim.aicpusd.libraries import Store
from ascendsim.aicpusd.models import Models
from ascendsim.aicpusd.monitor import Monitor
from ascendsim.aicpusd.settings import Settings


class Scheduler:
    def __init__(self, settings: Settings, journal: Journal, diagnostics: Diagnostics) -> None:
        self.settings = settings
        self.journal = journal
        self.diagnostics = diagnostics
        self.version = 0  # of control messages, until the handshake
        self.store = Store(settings)
        self.engine = Engine(settings, self.store)
        self.monitor = Monitor(journal)
        self.dumps = Dumps(settings.dump_folder)
        self.platform: dict[str, object] = {}
        self.pools: dict[tuple[int, int], dict[int, int]] = {}  # by host and pool: the size at each address
        self._models: dict[int, Models] = {}

    def models_of(self, pid: int) -> Models:
        """Each host process has its own ids for models, queues and notifies."""
        if pid not in self._models:
            self._models[pid] = Models()
        return self._models[pid]
