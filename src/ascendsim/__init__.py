"""A virtual Ascend server."""
