"""The host's side of operators that communicate from inside a kernel: contexts, windows and the server."""
