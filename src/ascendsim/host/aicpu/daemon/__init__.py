"""The AI CPU scheduler: a process of its own for each device. It imports neither the machine nor NumPy."""
