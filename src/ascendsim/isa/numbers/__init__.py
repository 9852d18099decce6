"""Number formats: conversions between them, and arithmetic in them."""
