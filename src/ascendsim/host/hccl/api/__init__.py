"""The host calls of libhccl and libhcomm."""
