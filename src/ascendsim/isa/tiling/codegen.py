"""Generates the list of TCubeTiling's fields, for the Matmul object and the host's tiling classes."""

from ascendsim.isa.cpp_types import Record, declaration_of
from ascendsim.isa.tiling.cube import TCubeTiling


def generate() -> dict[str, str]:
    tiling = declaration_of(TCubeTiling)
    assert isinstance(tiling, Record)
    fields = " ".join(f"X({field.cpp.name})" for field in tiling.fields)
    return {"include/ascendsim/generated/cube_tiling_fields.h": f"#define ASCENDSIM_CUBE_TILING_FIELDS(X) {fields}\n"}
