"""The CCU engine: a host function records a program once, and a stream task interprets it at each launch."""
