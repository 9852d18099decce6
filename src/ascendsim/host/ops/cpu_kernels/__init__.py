"""AI CPU operators on the framework of cpu_kernel.h: its headers, and their launch from an aclnn function."""
