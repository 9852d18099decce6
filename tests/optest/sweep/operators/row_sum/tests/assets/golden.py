import numpy as np

__golden__ = {"kernel": {"row_sum": "row_sum_golden"}}


def row_sum_golden(x, **kwargs):
    return x.astype(np.float64).sum(axis=1).astype(x.dtype)
