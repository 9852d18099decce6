import numpy as np

__golden__ = {"kernel": {"row_scale": "row_scale_golden"}}


def row_scale_golden(x, scale, **kwargs):
    return (x.astype(np.float32) * scale.astype(np.float32)).astype(x.dtype)
