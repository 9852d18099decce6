"""The basic API: what kernel_operator.h and `asc` offer."""
