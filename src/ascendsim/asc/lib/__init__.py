"""pyasc's `asc.lib`."""
