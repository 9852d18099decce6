"""Every collective on data that differs by rank, then training, then one missing wait.

Under torchrun it is one rank. Otherwise it starts two, which meet through the file that its argument names.
"""

import os
import sys

import pytest
import torch
import torch.distributed as dist
import torch_npu

from ascendsim.remote.calling import checked_call

close = torch.testing.assert_close


def data(rank, count=6):
    return torch.arange(count) * (rank + 2.0) - rank


def collectives(rank, size):
    everyone, mine = [data(each) for each in range(size)], lambda: data(rank).npu()
    stacked = torch.stack(everyone)
    for op, expected in {"SUM": stacked.sum(0), "MAX": stacked.amax(0), "AVG": stacked.mean(0)}.items():
        dist.all_reduce(x := mine(), getattr(dist.ReduceOp, op))
        close(x.cpu(), expected)
    dist.all_reduce(x := (data(rank) > 5).npu())
    assert torch.equal(x.cpu().view(torch.uint8), (stacked > 5).any(0).to(torch.uint8))
    dist.all_reduce(x := (data(rank) + 200).to(torch.uint8).npu(), dist.ReduceOp.MAX)
    assert torch.equal(x.cpu(), (stacked.amax(0) + 200).to(torch.uint8))
    with pytest.raises(ValueError, match="split sizes"):
        dist.all_to_all_single(mine(), mine(), [2] * size, [2] * size)
    with pytest.raises(TypeError, match="input's type"):
        dist.reduce_scatter_tensor(torch.empty(6 // size, dtype=torch.int32, device="npu"), mine())
    dist.reduce(x := mine(), 1)
    assert rank != 1 or torch.equal(x.cpu(), stacked.sum(0))
    dist.broadcast(x := mine(), 1)
    close(x.cpu(), everyone[1])
    dist.all_gather(parts := [torch.empty(6, device="npu") for _ in everyone], mine())
    close(torch.stack(parts).cpu(), stacked)
    dist.all_gather_into_tensor(x := torch.empty(6 * size, device="npu"), mine())
    close(x.cpu(), stacked.flatten())
    parts = [torch.zeros(6, device="npu") for _ in everyone]
    dist.gather(mine(), parts if rank == 0 else None)
    assert rank != 0 or torch.equal(torch.stack(parts).cpu(), stacked)
    dist.scatter(x := mine(), [each.npu() * 3 for each in everyone] if rank == 1 else None, 1)
    close(x.cpu(), everyone[rank] * 3)
    dist.reduce_scatter_tensor(x := torch.empty(6 // size, device="npu"), mine())
    close(x.cpu(), stacked.sum(0).chunk(size)[rank])
    dist.reduce_scatter(x, list(mine().chunk(size)), dist.ReduceOp.MIN)
    close(x.cpu(), stacked.amin(0).chunk(size)[rank])
    dist.all_to_all_single(x := torch.empty(6, device="npu"), mine())
    close(x.cpu(), torch.cat([each.chunk(size)[rank] for each in everyone]))
    dist.all_gather_object(objects := [None] * size, {"rank": rank})
    assert objects == [{"rank": each} for each in range(size)]
    dist.barrier()


def messages_and_groups(rank, size):
    x = data(rank).npu()
    dist.send(x, 1) if rank == 0 else dist.recv(x, 0) if rank == 1 else None
    close(x.cpu(), data(0 if rank == 1 else rank))
    x, y = data(rank).npu(), torch.empty(6, device="npu")
    ring = [dist.P2POp(dist.isend, x, (rank + 1) % size), dist.P2POp(dist.irecv, y, (rank - 1) % size)]
    for work in dist.batch_isend_irecv(ring):
        work.wait()
    close(y.cpu(), data((rank - 1) % size))
    alone = [dist.new_group([each]) for each in range(size)][rank]
    dist.all_reduce(x, group=alone)
    close(x.cpu(), data(rank))
    name = dist.group.WORLD._get_backend(torch.device("npu")).get_hccl_comm_name(rank)
    dist.all_gather_object(names := [None] * size, name)
    assert name and set(names) == {name}


def experts(rank, size):
    """Each rank has two experts, and one token more than the rank before. Expert e multiplies by e + 1."""

    def batch(of):
        draw = torch.Generator().manual_seed(of)
        chosen = torch.rand(3 + of, 2 * size, generator=draw).topk(3).indices.int()
        return torch.randn(3 + of, 8, generator=draw), chosen, torch.rand(3 + of, 3, generator=draw)

    x, chosen, weights = batch(rank)
    arrivals = [
        [row for of in range(size) for row, ids in zip(*batch(of)[:2], strict=True) if expert in ids]
        for expert in (2 * rank, 2 * rank + 1)
    ]
    expected, counts = torch.stack(arrivals[0] + arrivals[1]), list(map(len, arrivals))
    name = dist.group.WORLD._get_backend(torch.device("npu")).get_hccl_comm_name(rank)
    group = {"group_ep": name, "ep_world_size": size, "ep_rank_id": rank, "moe_expert_num": 2 * size}
    group["global_bs"] = (2 + size) * size
    rows, _, assist, totals, sent, *_ = torch_npu.npu_moe_distribute_dispatch_v2(x.npu(), chosen.npu(), **group)
    assert torch.equal(rows[: len(expected)].cpu(), expected) and totals.tolist() == counts
    rows[: counts[0]] *= 2 * rank + 1
    rows[counts[0] :] *= 2 * rank + 2
    mixed = torch_npu.npu_moe_distribute_combine_v2(rows, chosen.npu(), assist, sent, weights.npu(), **group)
    close(mixed.cpu(), x * ((chosen + 1) * weights).sum(1, keepdim=True))
    rows, scales, *_ = torch_npu.npu_moe_distribute_dispatch_v2(x.npu(), chosen.npu(), quant_mode=2, **group)
    close((rows * scales[:, None])[: len(expected)].cpu(), expected, rtol=0, atol=expected.abs().max() / 250)


def a_rank_waits_for_another_ranks_host(rank, store):
    """Rank 0 queues work behind a collective that rank 1 joins only once rank 0 has gone on."""
    if rank != 0:
        store.wait(["rank 0 went on"])
    dist.all_reduce(x := torch.ones(4, device="npu"))
    y = x * 2 + 1
    store.set("rank 0 went on", "")
    assert y.tolist() == [2 * dist.get_world_size() + 1] * 4


def losses(device, rows, wrap):
    torch.manual_seed(0)
    inputs, targets = torch.randn(8, 5)[rows].to(device), torch.randn(8, 2)[rows].to(device)
    model = wrap(torch.nn.Sequential(torch.nn.Linear(5, 7), torch.nn.Tanh(), torch.nn.Linear(7, 2)).to(device))
    optimiser, seen = torch.optim.SGD(model.parameters(), 0.1, momentum=0.9), []
    for _ in range(10):
        optimiser.zero_grad()
        (loss := torch.nn.functional.mse_loss(model(inputs), targets)).backward()
        optimiser.step()
        seen.append(loss.detach())
    return torch.stack(seen)


def training(rank, size):
    mean = losses("npu", slice(rank, None, size), torch.nn.parallel.DistributedDataParallel)
    dist.all_reduce(mean, dist.ReduceOp.AVG)
    close(mean.cpu(), losses("cpu", slice(None), lambda model: model))


def use_of_a_result(rank, waits):
    x = data(rank).npu()
    work = dist.all_reduce(x, async_op=True)  # @ no_wait: race
    if waits:
        work.wait()
    x.neg()  # @ no_wait: race
    torch.npu.synchronize()


def main(rank, size, meeting_place):
    torch.npu.set_device(rank)
    dist.init_process_group("hccl", meeting_place, rank=rank, world_size=size)
    collectives(rank, size)
    messages_and_groups(rank, size)
    a_rank_waits_for_another_ranks_host(rank, dist.distributed_c10d._get_default_store())
    experts(rank, size)
    training(rank, size)
    use_of_a_result(rank, waits=True)
    print(f"clean so far: {not checked_call('list findings')}")
    dist.barrier()
    use_of_a_result(rank, waits=False)
    dist.destroy_process_group()


if __name__ == "__main__" and "RANK" in os.environ:
    main(int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"]), "env://")
elif __name__ == "__main__":
    torch.multiprocessing.spawn(main, (2, f"file://{sys.argv[1]}"), 2)
