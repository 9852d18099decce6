"""The machine's side of the AI CPU: its tasks, its scheduler processes, and what their kernels ask for."""
