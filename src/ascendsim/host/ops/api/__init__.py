"""The host calls of aclnn."""
