"""Operators whose tensors and workspace are slices of one pool, as under a framework's allocator."""

import numpy as np
import pytest
from helpers.hosts import pattern
from helpers.kernels import barrier, gm, ub

import ascendsim
from ascendsim import aclnn, asc
from ascendsim.check.extents import _strays, _Table
from ascendsim.machine.extents import Extent
from ascendsim.machine.regions import Region, Space
from ascendsim.scripting import DeviceArray

COUNT = 100
X, Y, WORKSPACE, SPARE, TABLE = 0, 416, 2048, 8192, 12288  # bytes into the pool


@asc.jit
def relay(x, table, y, workspace, read_at=0, read=COUNT, spill_at=0, written=COUNT, through_table=False):
    tile, spill = ub(asc.float32, 0, 256), gm(workspace.reinterpret_cast(asc.float32) + spill_at)
    if through_table:
        spill = gm(asc.GlobalAddress(table[0], asc.float32))
    asc.duplicate(tile, 0.0, 256)
    barrier()
    asc.data_copy_pad(tile, gm(x + read_at), asc.DataCopyExtParams(1, 4 * read), asc.DataCopyPadExtParams())
    barrier()
    asc.data_copy(spill, tile, 128)
    asc.data_copy_pad(gm(y), tile, asc.DataCopyExtParams(1, 4 * written))


def run(**data):
    operator = aclnn.Operator(
        "Relay",
        relay,
        inputs="x table",
        outputs="y",
        infer_shape=lambda x, table: x.shape,
        tiling=lambda *_: aclnn.Tiling(data=data, workspace=512),
    )
    with ascendsim.Machine() as machine:
        pool = machine.array(np.zeros(1 << 14, np.uint8))

        def part(offset, count, dtype=np.float32):
            return DeviceArray(machine, pool.address + offset, (count,), np.dtype(dtype), 0)

        x, table, y = part(X, COUNT), part(TABLE, 1, np.int64), part(Y, COUNT)
        x.copy_from(pattern(count=COUNT))
        table.copy_from([pool.address + SPARE])
        aclnn.plan(operator, x, table, y).run(part(WORKSPACE, 512, np.uint8))
        return y.numpy(), [(finding.severity, finding.message) for finding in machine.findings]


@pytest.mark.parametrize("data", [{}, {"read": 104}, {"through_table": True}])
def test_accesses_within_the_extents_or_their_slack(data):
    y, findings = run(**data)
    assert findings == [] and (y == pattern(count=COUNT)).all()


@pytest.mark.parametrize(
    ("data", "severity", "words"),
    [
        ({"read": 120}, "error", "a read of 480 bytes ends 80 bytes past the tensor x, which has 400 bytes"),
        ({"written": 128}, "error", "a write of 512 bytes ends 112 bytes past the tensor y, which has 400 bytes"),
        ({"written": 104}, "warning", "a write of 416 bytes ends 16 bytes past the tensor y, which has 400 bytes"),
        ({"spill_at": 8}, "error", "a write of 512 bytes ends 32 bytes past the workspace, which has 512 bytes"),
        ({"spill_at": 512}, "error", "a write of 512 bytes ends 2048 bytes past the workspace, which has 512 bytes"),
        ({"spill_at": -8}, "error", "a write of 512 bytes starts 32 bytes before the workspace, which has 512 bytes"),
        ({"read_at": -8}, "error", "a read of 400 bytes starts 32 bytes before the tensor x, which has 400 bytes"),
    ],
)
def test_an_overrun_names_what_it_leaves(data, severity, words):
    assert run(**data)[1] == [(severity, words)]


def test_one_line_of_native_code_may_visit_several_tensors():
    memory = np.zeros(1024, np.uint8)
    space = Space("pool", memory.ctypes.data, 1024, 1024, on_chip=False)
    table = _Table([Extent(space.address + 128 * at, 128, "", name) for at, name in enumerate(["x", "list", "list"])])

    def strays(region):
        return [stray.start for stray in _strays(table, region, True)]

    assert strays(Region(space, 0, 256)) == strays(Region(space, 128, 200)) == []
    assert strays(Region.strided(space, 4, 4, (3, 128))) == []
    assert strays(Region(space, 0, 140)) == [0]
    assert strays(Region.strided(space, 4, 4, (4, 128))) == [388]
