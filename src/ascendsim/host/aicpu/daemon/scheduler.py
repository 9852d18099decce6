"""What the workers of one scheduler process share."""

from __future__ import annotations

from ascendsim.host.aicpu.daemon.diagnostics import Diagnostics
from ascendsim.host.aicpu.daemon.dumps import Dumps
from ascendsim.host.aicpu.daemon.engine import Engine
from ascendsim.host.aicpu.daemon.journal import Journal
from ascendsim.host.aicpu.daemon.libraries import Store
from ascendsim.host.aicpu.daemon.models import Models
from ascendsim.host.aicpu.daemon.monitor import Monitor
from ascendsim.host.aicpu.daemon.settings import Settings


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
