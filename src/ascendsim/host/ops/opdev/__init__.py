"""What aclnn functions that are written by hand in C++ call: the library behind the `opdev/` headers."""
