"""A file with an odd field is read, or refused with a reason."""

import ctypes
import json
import struct
import zlib

from helpers.fuzzing import damaged, rounds, with_an_odd_field
from helpers.hosts import ok

from ascendsim import acl
from ascendsim.acl.util import bytes_to_ptr
from ascendsim.support.build_format import BUILD_FORMAT

INVALID_FILE, PARSE_FILE = 100003, 100006
KERNEL = {
    "name": "add",
    "signature": "void add(float*, int)",
    "cubes": 0,
    "vectors": 1,
    "mixed": False,
    "batch_mode": False,
    "is_simt": False,
    "parameters": [[0, 8], [8, 4]],
    "argument_bytes": 16,
    "entries": {"vector": 4096},
}
TABLE = {"arch": 2201, "kernels": [KERNEL], "images": {"vector": 5}, "auto_sync": True, "flush_dcache": True}


def test_kernel_binaries_whose_checksum_is_right(ascendsim_machine):
    ok(acl.rt.set_device(0))
    statuses = set()
    for chance in rounds(400):
        table = json.dumps(with_an_odd_field(chance, TABLE)).encode()
        table = damaged(chance, table) if chance.random() < 0.2 else table
        header = struct.pack(
            "<16sIIQI", b"\x7fASCENDSIM-KERN\n", BUILD_FORMAT, len(table), 5, zlib.crc32(table + b"image")
        )
        data = header + table + b"image"
        binary, status = acl.rt.binary_load_from_data(bytes_to_ptr(data), len(data), None)
        statuses.add(status)
        if status == 0:
            function, status = acl.rt.binary_get_function(binary, "add")
            if status == 0:
                assert ok(acl.rt.get_function_attribute(function, acl.ACL_FUNC_ATTR_KERNEL_RATIO)) == 1
            ok(acl.rt.binary_unload(binary))
    assert statuses == {0, INVALID_FILE}


def test_descriptors_of_ai_cpu_operators(ascendsim_machine, tmp_path):
    ok(acl.rt.set_device(0))
    info = {"functionName": "Run", "opKernelLib": "AICPUKernel", "kernelSo": "libops.so", "userDefined": "False"}
    on_device = ctypes.create_string_buffer(struct.pack("<Ii12x", 3, 0))
    options, statuses = {"options": ctypes.addressof(on_device), "numOpt": 1}, set()
    for chance in rounds(200):
        data = json.dumps(with_an_odd_field(chance, {"Add": {"opInfo": info}})).encode()
        (tmp_path / "ops.json").write_bytes(damaged(chance, data) if chance.random() < 0.2 else data)
        binary, status = acl.rt.binary_load_from_file(str(tmp_path / "ops.json"), options)
        statuses.add(status)
        if status == 0:
            acl.rt.binary_get_function(binary, "Add")
            ok(acl.rt.binary_unload(binary))
    assert statuses == {0, PARSE_FILE}
