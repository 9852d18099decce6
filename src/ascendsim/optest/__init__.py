"""`ascendsim op`: finds operator folders, builds them from their own sources, and runs their tests."""
