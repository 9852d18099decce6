"""`ascendsim op sweep`: runs an operator on generated shapes.

`sweeping.py` starts `worker.py` against a machine. There, `search.py` picks points of the `templates.py` that the
operator's own cases give. `trials.py` tries them in a child process, and `shrinking.py` makes each failure small.

Tiling costs a millisecond and a kernel a hundred times more. So the search runs the tiling on many shapes, and the
kernel on those whose tiling differs most from all before. Hypothesis cannot steer by such a first step, and its
shrinker needs hundreds of runs, so it is not used.
"""
