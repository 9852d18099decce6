"""The checks, which observe the machine. Internal."""
