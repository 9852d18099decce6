"""Synchronisation within a core and between cores."""
