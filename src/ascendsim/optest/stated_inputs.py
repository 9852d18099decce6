"""The types of inputs whose values a case gives among its attributes."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ascendsim.host.ops.descriptions import Record, rows_of
from ascendsim.optest.cases import Tensor
from ascendsim.optest.data import numpy_type, type_code, type_name


def with_declared_types(inputs: list[Any], record: Record, attributes: Mapping[str, Any]) -> list[Any]:
    """Many rows repeat the data's type for such an input, as float16 for a list of sizes. It then takes the OpDef's."""
    rows = [row for config in record["configs"] for row in rows_of(record, config)]

    def typed(index: int, tensor: Any) -> Any:
        values = attributes.get(record["inputs"][index]["name"])
        if values is None or not isinstance(tensor, Tensor):
            return tensor
        numpy_type(tensor.dtype)  # which refuses an unknown one
        if type_code(tensor.dtype) in (codes := dict.fromkeys(row[index][0] for row in rows)):
            return tensor
        given = np.array(values)
        exact = (name for name in map(type_name, codes) if np.array_equal(given.astype(numpy_type(name)), given))
        return tensor._replace(dtype=next(exact, tensor.dtype))

    return [typed(*each) for each in enumerate(inputs)]
