"""The high-level vector library. Each call is one instruction on the vector pipe, with its exact operands."""
