"""What an operator package knows of one operator: its OpDef, and its kernels. Packages store this, so it is versioned.

An archive is a header (magic, version, size and CRC-32 of the rest), a line of JSON, and the kernel binaries.
"""

from __future__ import annotations

import itertools
import json
import struct
import zlib
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from ascendsim.host.ops.objects import FORMAT_ND
from ascendsim.support.build_format import BUILD_FORMAT, REBUILD

_MAGIC = b"\x7fASCENDSIM-OPER\n"
_HEADER = struct.Struct("<16sIQI")
_MOST_KEYS_SHOWN = 64
OPTIONAL, REQUIRED, DYNAMIC = 1, 2, 3
_ATTRIBUTE_KINDS = ("Bool", "Float", "Int", "String", "ListBool", "ListFloat", "ListInt", "ListListInt")
_ARRAY_KINDS = {0: "ListFloat", 9: "ListInt", 12: "ListBool"}  # by data type
_FOLLOWS = {"DataType": (0, 1), "Format": (0, 2)}

Record = dict[str, Any]  # as definition.h prints it: each setter's arguments, under its name
Row = list[tuple[int, int]]  # a data type and a format for each input, and then for each output


class DescriptionError(ValueError):
    pass


class Argument(NamedTuple):
    """Of the generated phase 1."""

    name: str
    kind: str  # Tensor, TensorList, Scalar, ScalarList or an attribute's kind
    is_optional: bool
    input: int | None = None  # its place among the declared inputs
    output: int | None = None
    default: Any = None
    version: int = 0  # of the first aclnn function that has it


class Variant(NamedTuple):
    """A kernel, and the calls that it serves."""

    arch: int
    rows: list[Row]
    key: int
    binary: int


class Recipe(NamedTuple):
    """Stands for the kernels of one architecture that are compiled on first use."""

    arch: int
    rows: list[Row]
    command: list[str]  # reads the source, a row and a key as JSON, and prints the path of the kernel binary
    source: Any


class Archive(NamedTuple):
    operator: Record
    variants: Sequence[Variant] = ()
    binaries: Sequence[bytes] = ()
    recipes: Sequence[Recipe] = ()


def no_such_key(operator: str, key: int, known: Iterable[int]) -> str:
    keys = sorted(set(known))
    more = f" and {len(keys) - _MOST_KEYS_SHOWN} more" * (len(keys) > _MOST_KEYS_SHOWN)
    return f"{operator} has no kernel for tiling key {key}, only for {keys[:_MOST_KEYS_SHOWN]}{more}"


def setting(record: Record, name: str, default: Any = None) -> Any:
    return record[name][0] if name in record else default


def arguments_of(operator: Record, *, all_tensors: bool = False) -> list[Argument]:
    """Inputs, attributes, outputs. `all_tensors` is for the form in which values that tiling reads are tensors."""
    outputs = {each["name"]: index for index, each in enumerate(operator["outputs"])}
    found = []
    for index, each in enumerate(operator["inputs"]):
        kind = _tensor_kind(each)
        if depends := setting(each, "ValueDepend"):
            types = {row[index][0] for config in operator["configs"] or [{}] for row in rows_of(operator, config)}
            if not all_tensors or depends == REQUIRED:
                kind = _ARRAY_KINDS.get(min(types), "ListInt")
        is_optional = setting(each, "ParamType") == OPTIONAL
        output, version = outputs.pop(each["name"], None), setting(each, "Version", 0)
        found.append(Argument(each["name"], kind, is_optional, index, output, version=version))
    for each in operator["attributes"]:
        kind = attribute_kind(operator, each)
        is_optional, version = setting(each, "AttrType") == OPTIONAL, setting(each, "Version", 0)
        found.append(Argument(each["name"], kind, is_optional, default=setting(each, kind), version=version))
    for name, index in outputs.items():
        each = operator["outputs"][index]
        found.append(Argument(name, _tensor_kind(each), setting(each, "ParamType") == OPTIONAL, output=index))
    return found


def attribute_kind(operator: Record, attribute: Record) -> str:
    kind = next((kind for kind in _ATTRIBUTE_KINDS if kind in attribute), "")
    if not kind:
        raise DescriptionError(f"the attribute {attribute['name']} of {operator['name']} has no type")
    return kind


def _tensor_kind(record: Record) -> str:
    plain = "TensorList" if setting(record, "ParamType") == DYNAMIC else "Tensor"
    return next((kind for kind in ("Scalar", "ScalarList") if kind in record), plain)


def tensors_of(operator: Record, config: Record, side: str) -> list[Record]:
    """Its "inputs" or "outputs", with what one chip's config changes in them."""
    own = {each["name"]: each for each in config.get(side, ())}
    return [each | own.get(each["name"], {}) for each in operator[side]]


def rows_of(operator: Record, config: Record) -> list[Row]:
    """The combinations of types and formats that it takes on one chip."""
    records = [*tensors_of(operator, config, "inputs"), *tensors_of(operator, config, "outputs")]
    cells = [(index, field) for index in range(len(records)) for field in _FOLLOWS]
    paired = {(index, field): records[index][field][0] for index, field in cells if field in records[index]}
    crossed = {cell: values for cell in cells if (values := setting(records[cell[0]], f"{cell[1]}List"))}
    if len(lengths := set(map(len, paired.values()))) > 1:
        raise DescriptionError(f"the DataType and Format lists of {operator['name']} differ in length")
    names = [each["name"] for each in records]

    def value(chosen: dict[tuple[int, str], int], index: int, field: str) -> int:
        if (index, field) in chosen:
            return chosen[index, field]
        leader, how, *_ = records[index].get("Follow", (None, None))
        if how in _FOLLOWS[field] and leader in names[:index]:
            return value(chosen, names.index(leader), field)
        if field == "Format":
            return FORMAT_ND
        raise DescriptionError(f"{names[index]} of {operator['name']} has no DataType")

    rows = []
    for position, *picks in itertools.product(range(max(lengths, default=1)), *crossed.values()):
        chosen = {cell: values[position] for cell, values in paired.items()} | dict(zip(crossed, picks, strict=True))
        rows.append([(value(chosen, at, "DataType"), value(chosen, at, "Format")) for at in range(len(records))])
    return rows


def write_archive(archive: Archive) -> bytes:
    table = archive._asdict() | {"binaries": list(map(len, archive.binaries))}
    content = b"".join([json.dumps(table).encode(), b"\n", *archive.binaries])
    return _HEADER.pack(_MAGIC, BUILD_FORMAT, len(content), zlib.crc32(content)) + content


def read_archive(read: Callable[[int, int], bytes]) -> Archive:
    """`read(offset, size)` gives its bytes."""
    magic, version, size, checksum = _HEADER.unpack(read(0, _HEADER.size))
    if magic == _MAGIC and version != BUILD_FORMAT:
        raise DescriptionError(f"the operator package {REBUILD}")
    if magic != _MAGIC or size >> 31 or zlib.crc32(content := read(_HEADER.size, size)) != checksum:
        raise DescriptionError("the operator package is damaged; build and install it again")
    text, _, rest = content.partition(b"\n")
    table = json.loads(text)
    ends = itertools.pairwise(itertools.accumulate(table["binaries"], initial=0))
    return Archive(
        table["operator"],
        [Variant(*each) for each in table["variants"]],
        [rest[start:end] for start, end in ends],
        [Recipe(*each) for each in table["recipes"]],
    )
