"""Contexts, streams, events, binaries and SQEs. Internal."""
