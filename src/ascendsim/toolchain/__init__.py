"""The stand-in for CANN's compiler and toolkit. Internal."""
