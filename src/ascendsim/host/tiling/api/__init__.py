"""The host calls behind the C++ tiling classes and size calls."""
