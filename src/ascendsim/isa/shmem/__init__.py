"""SHMEM on the device: the processing elements, their symmetric heaps and engines, and what kernels call."""
