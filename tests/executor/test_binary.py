import pytest

from ascendsim.executor.binary import BinaryError, KernelBinary, KernelInfo, embedded_binaries, load_binary


def kernel(name, signature):
    return KernelInfo(name, signature, 0, 1, False, False, False, ((0, 8), (8, 4)), 16, {"vector": 4096})


KERNELS = (kernel("add", "void add(float*, int)"), kernel("k", "k<int>"), kernel("k", "k<float>"))
BINARY = KernelBinary(2201, KERNELS, {"vector": b"image", "cube": b"other"}, auto_sync=False, freed_reserves=("asc",))
# As the first release wrote it.
FORMAT_1 = (
    b"\x7fASCENDSIM-KERN\n\x01\x00\x00\x00N\x01\x00\x00\x05\x00\x00\x00\x00\x00\x00\x00$\x9a\xe2h"
    b'{"arch": 3510, "kernels": [{"name": "add", "signature": "void add(float*, int)", "cubes": 0, "vectors": 1'
    b', "mixed": false, "batch_mode": false, "is_simt": false, "parameters": [[0, 8], [8, 4]], "argument_bytes"'
    b': 16, "entries": {"vector": 4096}}], "images": {"vector": 5}, "auto_sync": true, "flush_dcache": true, "r'
    b'elocatable": false}image'
)


def test_a_binary_reads_back_alone_or_embedded():
    assert load_binary(BINARY.to_bytes()) == BINARY
    assert list(embedded_binaries(b"before" + BINARY.to_bytes() * 2 + b"after")) == [BINARY, BINARY]


def test_another_build_format_is_refused():
    with pytest.raises(BinaryError, match="another release of ascendsim; rebuild it"):
        load_binary(FORMAT_1)


def test_a_name_finds_a_kernel_only_if_it_is_unambiguous():
    names = ["add", "_Z3addPfi", "k<float>", "k", "missing"]
    assert [BINARY.find(name) for name in names] == [KERNELS[0], KERNELS[0], KERNELS[2], None, None]


def test_every_cut_and_every_changed_byte_is_refused():
    data = BINARY.to_bytes()
    for index in range(len(data)):
        for damaged in (data[:index], data[:index] + bytes([data[index] ^ 1]) + data[index + 1 :]):
            with pytest.raises(BinaryError):
                load_binary(damaged)
