"""The cube core: loading L0A and L0B, multiplying into L0C, and carrying the results out."""
