"""Inputs whose values a case gives among its attributes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ascendsim.host.ops.descriptions import Record, rows_of
from ascendsim.optest.cases import CaseError, Tensor
from ascendsim.optest.data import numpy_type, type_code, type_name


def stated_values(name: str, values: Any, dtype: str) -> NDArray[Any]:
    try:
        return np.array(values).astype(numpy_type(dtype))
    except (ValueError, TypeError, OverflowError):
        raise CaseError(f"attributes: the input {name} can't have {values!r:.60} as its {dtype} values") from None


def with_declared_types(inputs: list[Any], record: Record, attributes: Mapping[str, Any]) -> list[Any]:
    """Many rows repeat the data's type for such an input, as float16 for a list of sizes. It then takes the OpDef's."""
    rows = [row for config in record["configs"] for row in rows_of(record, config)]

    def typed(index: int, tensor: Any) -> Any:
        values = attributes.get(name := record["inputs"][index]["name"])
        if values is None or not isinstance(tensor, Tensor):
            return tensor
        numpy_type(tensor.dtype)  # which refuses an unknown one
        if type_code(tensor.dtype) in (codes := dict.fromkeys(row[index][0] for row in rows)):
            return tensor
        exact = (each for each in map(type_name, codes) if np.array_equal(stated_values(name, values, each), values))
        return tensor._replace(dtype=next(exact, tensor.dtype))

    return [typed(*each) for each in enumerate(inputs)]
