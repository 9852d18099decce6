"""Cases of the high-level library for the operation table, by family."""

import re

from helpers.operation_table import Case, blank
from isa.basic.vector.cases.lanes import OLD, U8

CLOSE = (2e-5, 1e-5)


def case(name, python, cpp, tensors, chips=OLD, tolerance=CLOSE, **expected):
    """In Python, the case's first call and `adv.` stand for `asc.adv.`. Each case has a temporary buffer, `tmp`."""
    large = re.search("SoftmaxFlashV3|TransData", cpp or "")
    tensors = {**tensors, "tmp": blank(U8, 36 * 1024 if large else 4096)}
    code = python and f"adv = asc.adv; adv.{python}"
    return Case(name, code, tensors, cpp=cpp, chips=chips, scratch=["tmp"], tolerance=tolerance, **expected)
