"""The host calls of ACL, one family to a module."""
