"""What the scalar unit does by itself."""
