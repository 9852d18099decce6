"""The Matmul object of the high-level API."""
