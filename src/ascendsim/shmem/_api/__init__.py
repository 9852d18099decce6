"""SHMEM's host calls."""
