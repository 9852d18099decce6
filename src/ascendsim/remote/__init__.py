"""The machine as a server, and its clients. Internal."""
