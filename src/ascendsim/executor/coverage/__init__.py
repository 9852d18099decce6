"""Finds which lines of built code ran, with breakpoints that each fire once.

Nothing is compiled for it. `lines.py` reads where each source line's code starts, `device/probes.cpp` puts a breakpoint
at each of those places, and `folder.py` keeps what all the processes of a job have hit.
"""
