"""The compiler's built-in functions on raw pointers, such as `vadd`. Each does the work of a C API function."""
