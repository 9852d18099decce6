"""Vector functions, SIMT or register-level: user code as work for the vector pipe, in either language."""
