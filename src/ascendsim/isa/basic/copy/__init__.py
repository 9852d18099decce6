"""Moving data between device memory and the on-chip buffers."""
