"""An operator folder's AI CPU kernel: its library, and its unit tests."""
