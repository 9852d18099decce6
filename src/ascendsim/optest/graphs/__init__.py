"""Graph examples: programs that reach an operator through the vendor's graph engine."""
