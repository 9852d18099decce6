"""What a scheduler tells about its kernels: the profile, the error-log buffer and the diagnostics record."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ascendsim.host.aicpu.daemon.codes import Refusal
from ascendsim.host.aicpu.daemon.descriptors import ERROR_RECORD, LAST_KERNEL
from ascendsim.host.aicpu.daemon.messages import Meaning
from ascendsim.host.aicpu.daemon.settings import Settings

if TYPE_CHECKING:
    from ascendsim.host.aicpu.daemon.events import Event

AICORE_ERROR, AICPU_ERROR = 1, 2


class Diagnostics:
    def __init__(self, settings: Settings) -> None:
        self.profiling = False
        self.record_address = 0
        self.error_slots: dict[int, bool] = {}  # whether the record at each offset of the buffer is in use
        self.error_buffer = 0
        self._profile = Path(settings.folder, f"{settings.name}.{settings.device}.profile")
        self._kernels_run = 0

    def kernel_ran(self, event: Event, name: str, code: int, nanoseconds: int) -> None:
        self._kernels_run += 1
        if self.profiling:
            with self._profile.open("a") as profile:
                profile.write(f"{name}\t{event.stream_id}\t{event.task_id}\t{event.worker}\t{nanoseconds}\n")
        if self.record_address:
            record = LAST_KERNEL.pack(kernels_run=self._kernels_run, code=code, name=name.encode())
            with suppress(Refusal):  # a freed record must not fail the kernel
                event.write(self.record_address, record)

    def report_error(self, event: Event, error_type: int, name: str, refusal: Refusal, model_id: int = 0) -> None:
        """Log it, and put it in the host's buffer if there is one with room."""
        event.scheduler.journal.record("error", f"{name}: {refusal.reason} (code {refusal.code:d})")
        offset = next((offset for offset, used in self.error_slots.items() if not used), None)
        if offset is None:
            return
        record = ERROR_RECORD.pack(
            error_type=error_type,
            code=refusal.code,
            model_id=model_id,
            stream_id=event.stream_id,
            name=name.encode()[:63],
            reason=refusal.reason.encode()[:127],
        )
        with suppress(Refusal):
            event.write(self.error_buffer + offset, record)
            self.error_slots[offset] = True
            ids = {"stream_id": event.stream_id & 0xFFFF, "task_id": event.task_id}
            event.tell_ts(Meaning.ERROR_MESSAGE, result_code=refusal.code, offset=offset, **ids)
