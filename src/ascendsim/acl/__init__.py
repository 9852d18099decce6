"""pyACL's calls."""
