"""The C++ boundary, and the Python that drives it. Internal."""
