"""Builds operator projects: what the npu_op CMake functions run."""
