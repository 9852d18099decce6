"""pyasc's calls: kernels written in Python."""
