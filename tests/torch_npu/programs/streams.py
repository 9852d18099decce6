"""Each function is right with `careful`, and has one bug without. The argument is "clean" or "bugs"."""

import sys

import torch
import torch_npu  # noqa: F401

VALUES = torch.arange(64.0).view(8, 8)
main, side = torch.npu.current_stream(), torch.npu.Stream()


def no_wait(careful):
    x = VALUES.npu() + 1  # @ no_wait: race
    if careful:
        side.wait_stream(main)
    with torch.npu.stream(side):
        y = x * 2  # @ no_wait: race
    torch.npu.synchronize()
    assert torch.equal(y.cpu(), (VALUES + 1) * 2) or not careful


def no_record(careful):
    x = VALUES.npu()
    with torch.npu.stream(side):
        y = x * 2  # @ no_record: race
    if careful:
        x.record_stream(side)
    del x  # @ no_record: race
    with torch.npu.stream(side):
        y += 1
    torch.npu.synchronize()


def same_rows(careful):
    table, mine, theirs = VALUES.npu(), torch.tensor([0, 2, 5]).npu(), torch.tensor([1, 3 if careful else 2]).npu()
    table[mine] = -1.0  # @ same_rows: race
    with torch.npu.stream(side):
        rows = table[theirs]  # @ same_rows: race
    torch.npu.synchronize()
    assert torch.equal(rows.cpu(), VALUES[[1, 3]]) or not careful


def same_columns(careful):
    table = VALUES.npu()
    table[:, 0:4].neg_()  # @ same_columns: race
    with torch.npu.stream(side):
        table[:, 4 if careful else 3 :].zero_()  # @ same_columns: race
    torch.npu.synchronize()


def half_written(careful):
    table = torch.empty(4, 8, device="npu")  # @ half_written: uninitialized
    table.index_copy_(0, torch.tensor([0, 2]).npu(), VALUES[:2].npu())
    sums = torch.cat([table, table]).sum(1)
    sums = (sums[::2] if careful else sums).cpu()  # @ half_written: uninitialized
    assert sums.tolist() == [28, 92, 28, 92] or not careful


def pinned_too_early(careful):
    pinned, x = torch.zeros(64).pin_memory(), VALUES.flatten().npu()
    pinned.copy_(x, non_blocking=True)  # @ pinned_too_early: race
    if careful:
        main.synchronize()
    other = x.new_empty(64)
    with torch.npu.stream(side):
        other.copy_(pinned, non_blocking=True)  # @ pinned_too_early: race
    torch.npu.synchronize()
    assert torch.equal(other.cpu(), VALUES.flatten()) or not careful


def pinned_changed(careful):
    pinned = VALUES.pin_memory()
    x = pinned.to("npu", non_blocking=True)  # @ pinned_changed: race
    if not careful:
        pinned.numpy()[0] = 7
    del pinned  # its memory lasts until the copy is done
    assert torch.equal((x + 1).cpu(), VALUES + 1) or not careful


for case in (no_wait, no_record, same_rows, same_columns, half_written, pinned_too_early, pinned_changed):
    case(sys.argv[1] == "clean")
print("RESULT RIGHT")
