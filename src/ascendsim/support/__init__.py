"""General helpers that know nothing of the machine. Internal."""
