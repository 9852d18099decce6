"""Chips, memory, cores, pipes and the scheduler. Internal."""
