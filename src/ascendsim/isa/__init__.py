"""What each instruction does. Internal."""
