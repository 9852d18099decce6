"""HCCL: communicators, collectives and channels."""
