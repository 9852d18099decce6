"""SIMT, on dav-3510."""
