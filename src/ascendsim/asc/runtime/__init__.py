"""pyasc's `asc.runtime`."""

from ascendsim.asc.runtime import config

__all__ = ["config"]
