import numpy as np
from helpers.operation_table import BOTH, Case, blank
from isa.basic.vector.cases.lanes import (
    BF16,
    BITS,
    F16,
    F32,
    I8,
    I16,
    I32,
    I64,
    NEW,
    OLD,
    U8,
    U16,
    U32,
    U64,
    data,
    name_of,
    places,
    written,
)

PRELUDE = "struct Pool { EXTERN_IMPL_BUFPOOL(Pool, TPosition::VECCALC, 4); };"
MASKS = (("length", 43), ("bits", BITS))


def fills():
    for dtype, chips in ((F32, BOTH), (F16, OLD), (BF16, OLD), (U16, OLD), (I8, NEW), (U64, NEW)):
        tensors = {"x": data(dtype, 32, 1), "z": blank(dtype, 1024)}
        options = {"chips": chips, "cpp": None if dtype is F32 else False}
        yield Case(f"duplicate-{name_of(dtype)}", "asc.duplicate(z, 7, 77)", tensors, z=[7] * 77, **options)
        per_block = 32 // np.dtype(dtype).itemsize
        wanted = written(dtype, 1024, places(dtype, 256, 2, 2, 1), np.repeat(tensors["x"][:16], per_block))
        yield Case(
            f"brcb-{name_of(dtype)}", "asc.brcb(z, x, 2, asc.BrcbRepeatParams(2, 1))", tensors, z=wanted, **options
        )
    x = data(F32, 512, 1)
    tensors = {"x": x, "z": blank(F32, 512)}
    yield Case("duplicate-first", "asc.duplicate(z, x[5:], 77)", tensors, chips=NEW, z=[x[5]] * 77)
    yield Case("create-index", "asc.create_vec_index(z, -5, 150)", tensors, z=np.arange(-5, 145))
    yield Case("copy", "asc.copy(z, x, 77)", tensors, chips=NEW, z=x[:77])
    yield Case("init-output", "asc.init_output(z, 77, 3)", tensors, in_gm=["z"], z=[3] * 77)
    code = "asc.set_atomic_add(asc.float32); asc.init_output(z, 77, 3); asc.set_atomic_none()"
    cpp = "SetAtomicAdd<float>(); InitOutput(z, 77, 3); SetAtomicNone();"
    yield Case("init-output-atomic", code, tensors, cpp=cpp, in_gm=["z"], z=tensors["z"][:77] + 3)
    for form, mask in MASKS:
        where = places(F32, mask, 3, 2, 17)
        yield Case(
            f"duplicate-{form}", f"asc.duplicate(z, 7, {mask}, 3, 2, 17)", tensors, z=written(F32, 512, where, 7)
        )
        wanted = written(F32, 512, where, places(F32, mask, 3) + 2)
        yield Case(f"create-index-{form}", f"asc.create_vec_index(z, 2, {mask}, 3, 2, 17)", tensors, z=wanted)
        code = f"asc.copy(z, x, {mask}, 3, asc.CopyRepeatParams(2, 1, 17, 9))"
        yield Case(f"copy-{form}", code, tensors, z=written(F32, 512, where, x[places(F32, mask, 3, 1, 9)]))
    code = "asc.set_mask_count(); asc.copy(z, x, 100, 2, asc.CopyRepeatParams(1, 1, 16, 32)); asc.set_mask_norm()"
    yield Case("copy-counter", code, tensors, z=written(F32, 512, np.r_[0:100, 128:228], x[np.r_[0:100, 256:356]]))


def gathers():
    order = np.random.default_rng(0).permutation(256)
    for dtype, chips in ((F32, BOTH), (F16, OLD), (I8, NEW), (I64, NEW)):
        x, size = data(dtype, 320, 1, -99, 99), np.dtype(dtype).itemsize
        tensors = {"x": x, "at": (order * size).astype(U32), "z": blank(dtype, 320)}
        cpp = None if dtype is F32 else False
        code = f"asc.gather(z, x, at, {3 * size}, 150)"
        yield Case(f"gather-{name_of(dtype)}", code, tensors, chips=chips, cpp=cpp, z=x[order[:150] + 3])
        code, wanted = f"asc.scatter(z, x, at, {3 * size}, 150)", written(dtype, 320, order[:150] + 3, x[:150])
        yield Case(f"scatter-{name_of(dtype)}", code, tensors, chips=NEW, cpp=cpp, z=wanted)
        for form, mask in MASKS if dtype is F32 else ():
            lanes, strided = order[places(F32, mask, 3)], places(F32, mask, 3, 1, 9)
            yield Case(
                f"gather-{form}",
                f"asc.gather(z, x, at, 0, {mask}, 3, 9)",
                tensors,
                z=written(F32, 320, strided, x[lanes]),
            )
            code = f"asc.scatter(z, x, at, 0, {mask}, 3, 9)"
            yield Case(f"scatter-{form}", code, tensors, chips=NEW, z=written(F32, 320, lanes, x[strided]))

    blocks = np.random.default_rng(1).permutation(32)
    x = data(U16, 512, 1, 0, 9999)
    tensors = {"x": x, "at": (blocks * 32).astype(U32), "z": blank(U16, 512)}
    wanted = written(U16, 512, places(U16, 128, 2, 2, 16), x.reshape(32, 16)[blocks[:16]].reshape(-1))
    yield Case("gatherb", "asc.gatherb(z, x, at, 2, asc.GatherRepeatParams(2, 16))", tensors, z=wanted)

    x, weights = data(I16, 512, 1).astype(F16), data(I16, 32, 2).astype(F16)
    tensors |= {"x": x, "weights": weights, "z": blank(F16, 512), "work": blank(U8, 2048)}
    for mode, factors in ((True, weights[:, None]), (False, np.repeat(weights[:4], 8)[:, None])):
        sums = (x.reshape(32, 16)[blocks] * factors).reshape(2, 2, 128).sum(axis=1)
        code = f"asc.bilinear_interpolation(z, x, at, weights, 128, 2, {mode}, 1, 256, 2, work)"
        yield Case(
            f"bilinear-{mode}",
            code,
            tensors,
            scratch=["work"],
            z=written(F16, 512, np.r_[0:128, 256:384], sums.reshape(-1)),
        )


def masked_gathers():
    x, pattern = data(F32, 512, 1), data(U32, 16, 2, 0, 2**32 - 1)
    flags = np.array([pattern[lane // 32] >> lane % 32 & 1 for lane in range(512)], bool)
    tensors = {"x": x, "pattern": pattern, "z": blank(F32, 256), "n": blank(I32, 8)}
    fixed = [x[0:128:2], x[1:128:2], x[0:128:4], x[1:128:4], x[2:128:4], x[3:128:4], x[:128]]
    rows = [(str(number), f"{number}, False, 0", "1, 2, 8, 0", kept) for number, kept in enumerate(fixed, 1)]
    rows += [
        ("pattern", "pattern, False, 0", "1, 2, 8, 0", x[:128][np.tile(flags[:64], 2)]),
        ("counter", "pattern, True, 70", "1, 2, 16, 1", np.r_[x[:70][flags[:70]], x[128:198][flags[256:326]]]),
    ]
    for name, arguments, params, kept in rows:
        code = f"n.set_value(0, asc.gather_mask(z, x, {arguments}, asc.GatherMaskParams({params})))"
        cpp = f"uint64_t kept; GatherMask(z, x, {arguments.lower()}, {{{params}}}, kept); n.SetValue(0, kept)"
        yield Case(f"gather-mask-{name}", code, tensors, cpp=cpp, chips=OLD, z=kept, n=[len(kept)])


def shuffles():
    x, y = data(I32, 64, 1, -999, 999), data(I32, 64, 2, -999, 999)
    tensors = {"x": x, "y": y, "z": blank(I32, 64), "w": blank(I32, 64)}
    woven, joined = [value for pair in zip(x[:50], y[:50], strict=True) for value in pair], np.r_[x[:50], y[:50]]
    yield Case("interleave", "asc.interleave(z, w, x, y, 50)", tensors, chips=NEW, z=woven[:50], w=woven[50:])
    yield Case("deinterleave", "asc.de_interleave(z, w, x, y, 50)", tensors, chips=NEW, z=joined[0::2], w=joined[1::2])
    yield Case("deinterleave-one", "asc.de_interleave(z, w, x, 50)", tensors, chips=NEW, z=x[0:50:2], w=x[1:50:2])


def transposes():
    x = data(F16, 256, 1)
    yield Case("transpose-in-place", "asc.transpose(x, x)", {"x": x}, x=x.reshape(16, 16).T)
    for dtype in (F16, I8, F32):
        x = data(dtype, 1024, 1, -99, 99)
        tensors, cpp = {"x": x, "z": blank(dtype, 1024), "work": blank(U8, 8192)}, None if dtype is F16 else False
        for kind, shape, axes in (("NCHW2NHWC", (2, 3, 4, 8), (0, 2, 3, 1)), ("NHWC2NCHW", (2, 4, 8, 3), (0, 3, 1, 2))):
            code = f"asc.transpose(z, x, work, asc.TransposeParamsExt(2, 3, 4, 8, asc.TransposeType.TRANSPOSE_{kind}))"
            wanted = x[:192].reshape(shape).transpose(axes)
            yield Case(
                f"transpose-{kind}-{name_of(dtype)}", code, tensors, cpp=cpp, scratch=["work"], chips=OLD, z=wanted
            )

        # Sixteen rows of two blocks each, transposed in two repeats.
        block, cpp_type = 32 // x.itemsize, {F16: "half", I8: "int8_t", F32: "float"}[dtype]
        rows = x[: 32 * block].reshape(16, 2 * block)
        wanted = rows.T
        if dtype is I8:
            wanted = blank(I8, 1024).reshape(32, 32)
            wanted[:, :16] = rows[:, np.r_[16:32, 48:64]].T
        for form, suffix, item in (
            ("tensors", "", f"LocalTensor<{cpp_type}>"),
            ("addresses", "GetPhyAddr()", "uint64_t"),
        ):
            each = "int({}.get_phy_addr())" if suffix else "{}"
            lists = ", ".join(
                f"[{each.format(f'{t}[n * {step}:]')} for n in range(16)]"
                for t, step in (("z", block), ("x", 2 * block))
            )
            dot = f".{suffix}" * bool(suffix)
            yield Case(
                f"5hd-{form}-{name_of(dtype)}",
                f"asc.trans_data_to_5hd({lists}, asc.TransDataTo5HDParams(False, True, 2, 16, 1), x.dtype)",
                {"x": x, "z": blank(dtype, 1024)},
                cpp=f"{item} to[16], from[16]; for (int n = 0; n < 16; ++n) to[n] = z[n * {block}]{dot},"
                f" from[n] = x[n * {2 * block}]{dot}; TransDataTo5HD<{cpp_type}>(to, from, {{false, true, 2, 16, 1}})",
                chips=OLD,
                z=wanted,
            )
    x, steps = data(F16, 512, 1), np.arange(16, dtype=U64) * 32
    yield Case(
        "5hd-tables-one-repeat",
        "asc.trans_data_to_5hd(to, source, asc.TransDataTo5HDParams(False, False, 1, 0, 16), asc.half)",
        {"x": x, "z": blank(F16, 256), "to": steps + 1024, "source": steps},
        cpp="TransDataTo5HD<half>(to, source, {false, false, 1, 0, 16})",
        z=x[256:].reshape(16, 16).T,
    )


def records(scores, indices):
    result = np.zeros((len(scores), 8), U8)
    result[:, : scores.itemsize], result[:, 4:] = scores[:, None].view(U8), indices.astype(U32)[:, None].view(U8)
    return result.reshape(-1)


def sorts():
    for dtype, cpp_type in ((F32, "float"), (F16, "half")):
        x, index = data(I32, 256, 1, -40, 40).astype(dtype), np.arange(256, dtype=U32) + 1000
        per_record = 8 // x.itemsize

        def descending(*ranges, x=x):
            return np.array([at for each in ranges for at in sorted(each, key=lambda at: -x[at])])

        def stored(order, x=x, index=index):
            return records(x[order], index[order]).view(x.dtype)

        def case(name, code, tensors, label=cpp_type, **options):
            return Case(f"{name}-{label}", code, tensors, chips=OLD if label == "float" else NEW, **options)

        out = blank(dtype, 256 * per_record)
        tensors, runs = (
            {"x": x, "index": index, "z": out, "work": out},
            [range(at, at + 32) for at in range(0, 256, 32)],
        )
        yield case("sort32", "asc.sort32(z, x, index, 8)", tensors, z=stored(descending(*runs)))
        order = descending(range(160))
        yield case(
            "sort-and-extract",
            "asc.sort(z, x, index, work, 5); asc.extract(x, index, z, 5)",
            tensors,
            cpp=f"LocalTensor<{cpp_type}> scores; Concat(scores, x, work, 5);"
            f" Sort<{cpp_type}, true>(z, scores, index, work, 5);"
            " Extract(x, index, z, 5)",
            scratch=["work"],
            z=stored(order),
            x=x[order],
            index=index[order],
        )
        tensors = {"x": stored(descending(*runs)), "z": out, "n": blank(I32, 8)}
        starts = [32 * per_record * n for n in range(4)]
        lists = f"asc.MrgSortSrcList({', '.join(f'x[{at}:]' for at in starts)})"
        cpp_lists = f"MrgSortSrcList<{cpp_type}> lists({', '.join(f'x[{at}]' for at in starts)});"
        cpp_lists += " uint16_t lengths[4] = {32, 32, 32, 32};"
        for name, valid, repeats, ranges in (
            ("four", 15, 2, [range(128), range(128, 256)]),
            ("three", 7, 1, [range(96)]),
        ):
            code = f"asc.mrg_sort(z, {lists}, asc.MrgSort4Info([32] * 4, False, {valid}, {repeats}))"
            cpp = f"{cpp_lists} MrgSort(z, lists, MrgSort4Info(lengths, false, {valid}, {repeats}))"
            yield case(f"merge-{name}", code, tensors, cpp=cpp, z=stored(descending(*ranges)))
        order, taken = [], [0, 0, 0, 0]
        for at in descending(range(128)):
            if max(taken) < 32:
                order.append(at)
                taken[at // 32] += 1
        yield case(
            "merge-until-one-is-empty",
            f"taken = [0] * 4; asc.mrg_sort(z, {lists}, [32] * 4, taken, 15, 1, True)\n"
            "for at in range(4): n.set_value(at, taken[at])",
            tensors,
            cpp=f"{cpp_lists} uint32_t taken[4]; MrgSort<{cpp_type}, true>(z, lists, lengths, taken, 15, 1);"
            " for (int at = 0; at < 4; ++at) n.SetValue(at, taken[at])",
            z=stored(np.array(order)),
            n=taken,
        )


def tensor_lengths():
    yield Case(
        "buffer-length-in-elements",
        "x.set_buffer_len(16); n.set_value(0, x.get_size())",
        {"x": data(I32, 32, 1), "n": blank(I32, 8)},
        cpp="x.SetBufferLen(16); n.SetValue(0, x.GetSize())",
        n=[16],
    )


def volatile_floats():
    x = data(F16, 16, 1)
    yield Case(
        "volatile-half",
        None,
        {"x": x, "z": blank(F16, 16)},
        cpp="volatile half *from = (half*)x.GetPhyAddr(), *to = (half*)z.GetPhyAddr();"
        " half first = from[3]; to[0] = first; to[1] = from[5]; to[2] = 1.5f",
        chips=NEW,
        z=[x[3], x[5], 1.5],
    )


def tensor_lists():
    # Two entries, of shapes (3, 5) and (7,), then room for their pointers.
    words = np.array([48, 2, 3, 5, 1 | 1 << 32, 7, 0, 0], U64)
    yield Case(
        "tensor-list",
        None,
        {"list": words, "x": data(I32, 8, 1), "z": blank(I32, 8)},
        cpp="list.SetValue(7, uint64_t(x.GetPhyAddr())); ListTensorDesc tensors(list.GetPhyAddr(0), 64, 2);"
        " uint64_t shape[2]; TensorDesc<int32_t> desc; desc.SetShapeAddr(shape); tensors.GetDesc(desc, 1);"
        " z.SetValue(0, tensors.GetSize()); z.SetValue(1, desc.GetDim()); z.SetValue(2, desc.GetIndex());"
        " z.SetValue(3, desc.GetDataObj().GetSize()); z.SetValue(4, tensors.GetDataPtr<int32_t>(1)[2])",
        in_gm=["list", "x"],
        scratch=["list"],
        chips=OLD,
        z=[2, 1, 1, 7, data(I32, 8, 1)[2]],
    )


def custom_pools():
    yield Case(
        "custom-pool",
        None,
        {"z": blank(I32, 128)},
        cpp="TPipe pipe; Pool pool; TQue<TPosition::VECOUT, 2> queue; TBuf<> buffer; pipe.InitBufPool(pool, 512);"
        " queue.InitStartBufHandle(pool.GetBufHandle(0), 2, 32);"
        " buffer.InitStartBufHandle(pool.GetBufHandle(2), 1, 32);"
        " for (int i : {0, 1})"
        " queue.InitBufHandle(&pool, i, pool.GetBufHandle(i), pool.GetCurAddr() + 256 - 192 * i, 32);"
        " buffer.InitBufHandle(&pool, 0, pool.GetBufHandle(2), 128, 32); Duplicate(buffer.Get<int32_t>(), 3, 8);"
        " for (int i : {1, 2}) { auto t = queue.AllocTensor<int32_t>(); Duplicate(t, i, 8); queue.FreeTensor(t); }",
        chips=OLD,
        z=written(I32, 128, np.r_[64:72, 16:24, 32:40], np.repeat([1, 2, 3], 8)),
    )


def cases():
    for group in (
        custom_pools,
        tensor_lengths,
        volatile_floats,
        tensor_lists,
        fills,
        gathers,
        masked_gathers,
        shuffles,
        transposes,
        sorts,
    ):
        yield from group()
