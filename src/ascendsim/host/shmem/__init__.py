"""SHMEM on the host: jobs, heaps and teams."""
