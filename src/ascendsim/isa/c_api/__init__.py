"""The C kernel API (c_api/asc_simd.h): the instructions of the C++ API, on raw pointers."""
