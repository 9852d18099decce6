"""Findings and timelines for people. Internal."""
