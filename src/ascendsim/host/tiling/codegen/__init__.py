"""Generates the headers of the tiling classes and size calls."""
