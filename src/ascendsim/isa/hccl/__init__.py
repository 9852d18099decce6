"""HCCL inside a kernel: contexts, and the `Hccl<>` class through which cores give tasks to their rank's server."""
