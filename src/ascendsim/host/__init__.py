"""The host libraries, as the machine runs them. Internal."""
