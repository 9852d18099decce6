// The Matmul object. It only passes its calls on: isa/matmul has their meaning.
#pragma once
#include "adv_api/matmul/matmul_config.h"
#include "ascendsim/generated/matmul_private.h"
#include "ascendsim/matmul_utilities.h"

namespace AscendC {

template <TPosition POSITION, CubeFormat FORMAT, typename TYPE, bool ISTRANS = false,
          LayoutMode LAYOUT = LayoutMode::NONE, bool IBSHARE = false, TPosition SRCPOS = TPosition::GM>
struct MatmulType {
    using T = TYPE;
    static constexpr TPosition pos = POSITION, srcPos = SRCPOS;
    static constexpr CubeFormat format = FORMAT, scaleFormat = FORMAT;
    static constexpr LayoutMode layout = LAYOUT;
    static constexpr bool isTrans = ISTRANS, ibShare = IBSHARE;
};

template <TPosition POSITION, TPosition SCALE_POSITION, CubeFormat FORMAT, typename TYPE, bool ISTRANS = false,
          TPosition SRCPOS = TPosition::GM, CubeFormat SCALE_FORMAT = FORMAT, bool SCALE_ISTRANS = ISTRANS,
          TPosition SCALE_SRCPOS = SRCPOS, LayoutMode LAYOUT = LayoutMode::NONE, bool IBSHARE = false>
struct MatmulTypeWithScale : MatmulType<POSITION, FORMAT, TYPE, ISTRANS, LAYOUT, IBSHARE, SRCPOS> {
    static constexpr TPosition scalePosition = SCALE_POSITION, scaleSrcPos = SCALE_SRCPOS;
    static constexpr CubeFormat scaleFormat = SCALE_FORMAT;
    static constexpr bool isScaleTrans = SCALE_ISTRANS;
};

template <TPosition POSITION, TPosition INDEX_POSITION, CubeFormat FORMAT, typename TYPE, bool ISTRANS = false,
          LayoutMode LAYOUT = LayoutMode::NONE, bool IBSHARE = false>
struct SparseMatmulType : MatmulType<POSITION, FORMAT, TYPE, ISTRANS, LAYOUT, IBSHARE> {
    static constexpr TPosition indexPosition = INDEX_POSITION;
};

template <typename T> struct GetMmDstType {
    using Type = std::conditional_t<std::is_same_v<T, int8_t> || std::is_same_v<T, int4b_t>, int32_t, float>;
};

template <auto copyOut = nullptr, auto copyA = nullptr, auto copyB = nullptr> struct MatmulCallBackFunc {
    static_assert(std::is_null_pointer_v<decltype(copyOut)>,
                  "ascendsim does not support Matmul's DataCopyOut callback");
    static constexpr auto CopyA1Ptr = copyA;
    static constexpr auto CopyB1Ptr = copyB;
    static constexpr bool kCopiesA = !std::is_null_pointer_v<decltype(copyA)>,
                          kCopiesB = !std::is_null_pointer_v<decltype(copyB)>;
};

namespace Impl {
constexpr int32_t QUEUE_DEPTH = 1;
namespace Detail {
#define ASCENDSIM_POLICY(Name) \
    template <const auto& config, typename...> struct Name { \
        static constexpr auto kKind = ascendsim::MatmulPolicyKind::Name; \
    };
ASCENDSIM_POLICY(MatmulPolicy)
ASCENDSIM_POLICY(TrianUpperMatmulPolicy)
ASCENDSIM_POLICY(TrianLowerMatmulPolicy)
ASCENDSIM_POLICY(NBuffer33MatmulPolicy)
ASCENDSIM_POLICY(MatmulWithScalePolicy)
ASCENDSIM_POLICY(SplitMMatmulPolicy)
ASCENDSIM_POLICY(SplitNMatmulPolicy)
#undef ASCENDSIM_POLICY
}  // namespace Detail
}  // namespace Impl

}  // namespace AscendC

namespace matmul = AscendC;

namespace ascendsim {

template <class Type> constexpr MatmulOperand OperandOf()
{
    return {Type::pos,    Type::format,  kCode<typename Type::T>, Type::isTrans,
            Type::layout, Type::ibShare, Type::scaleFormat};
}

template <bool cubeOnly, class A, class B, class C, class Bias, const auto& config, class Callbacks,
          template <const auto&, typename...> class Policy>
class MatmulObject {
    static constexpr bool kCallsBack = Callbacks::kCopiesA || Callbacks::kCopiesB;
    using Out = AscendC::GlobalTensor<typename C::T>;
    using LocalOut = AscendC::LocalTensor<typename C::T>;
    static constexpr MatmulApiStaticTiling kStatic = AsStaticTiling(config);
    static constexpr MatmulSetup kSetup = {OperandOf<A>(), OperandOf<B>(),        OperandOf<C>(),
                                           kStatic.cfg,    Policy<config>::kKind, cubeOnly};

public:
    using AType = A;
    using BType = B;
    using CType = C;
    using BiasType = Bias;

    ASCENDSIM_INLINE MatmulObject() { MatmulCreate(Id(), kSetup); }
    ASCENDSIM_INLINE void Init(const TCubeTiling* given, AscendC::TPipe* = nullptr)
    {
        TCubeTiling tiling = given ? *given : TCubeTiling{};
#define ASCENDSIM_STATIC_FIELD(name) \
    if constexpr (kStatic.name != -1) tiling.name = kStatic.name;
        ASCENDSIM_CUBE_TILING_FIELDS(ASCENDSIM_STATIC_FIELD)
#undef ASCENDSIM_STATIC_FIELD
        MatmulInit(Id(), tiling);
    }

    ASCENDSIM_INLINE void SetOrgShape(int m, int n, int k) { SetOrgShape(m, n, k, k); }
    ASCENDSIM_INLINE void SetOrgShape(int m, int n, int ka, int kb, int kc = 0)
    {
        MatmulSetOrgShape(Id(), m, n, ka, kb, kc);
    }
    ASCENDSIM_INLINE void SetSingleShape(int m, int n, int k) { MatmulSetSingleShape(Id(), m, n, k); }
    ASCENDSIM_INLINE void SetTail(int m = -1, int n = -1, int k = -1) { SetSingleShape(m, n, k); }
    template <template <typename> class Tensor>
    ASCENDSIM_INLINE void SetTensorA(const Tensor<typename A::T>& a, bool transpose = false)
    {
        a_ = a.Head_(), MatmulSetTensorA(Id(), a, transpose);
    }
    template <template <typename> class Tensor>
    ASCENDSIM_INLINE void SetTensorB(const Tensor<typename B::T>& b, bool transpose = false)
    {
        b_ = b.Head_(), MatmulSetTensorB(Id(), b, transpose);
    }
    ASCENDSIM_INLINE void SetTensorA(typename A::T scalar) { MatmulSetScalarA(Id(), scalar); }
    ASCENDSIM_INLINE void SetTensorB(typename B::T scalar) { MatmulSetScalarB(Id(), scalar); }
    template <template <typename> class Tensor>
    ASCENDSIM_INLINE void SetTensorScaleA(const Tensor<fp8_e8m0_t>& scales, bool transpose = false)
    {
        MatmulSetTensorScaleA(Id(), scales, transpose);
    }
    template <template <typename> class Tensor>
    ASCENDSIM_INLINE void SetTensorScaleB(const Tensor<fp8_e8m0_t>& scales, bool transpose = true)
    {
        MatmulSetTensorScaleB(Id(), scales, transpose);
    }
    template <template <typename> class Tensor> ASCENDSIM_INLINE void SetBias(const Tensor<typename Bias::T>& bias)
    {
        MatmulSetBias(Id(), bias);
    }
    template <template <typename> class Tensor> ASCENDSIM_INLINE void SetQuantVector(const Tensor<uint64_t>& words)
    {
        MatmulSetQuantVector(Id(), words);
    }
    ASCENDSIM_INLINE void SetQuantScalar(uint64_t word) { MatmulSetQuantScalar(Id(), word); }
    ASCENDSIM_INLINE void DisableBias() { MatmulDisableBias(Id()); }
    ASCENDSIM_INLINE void ClearBias() { DisableBias(); }
    ASCENDSIM_INLINE void SetSparseIndex(const AscendC::GlobalTensor<uint8_t>& indices)
    {
        MatmulSetSparseIndex(Id(), indices);
    }
    ASCENDSIM_INLINE void SetHF32(bool enable = false, int32_t transMode = 0)
    {
        MatmulSetHF32(Id(), enable, transMode);
    }
    ASCENDSIM_INLINE void SetBatchNum(int32_t batchA, int32_t batchB) { MatmulSetBatchNum(Id(), batchA, batchB); }
    template <class T> ASCENDSIM_INLINE void SetWorkspace(const AscendC::GlobalTensor<T>& workspace)
    {
        MatmulSetWorkspace(Id(), workspace);
    }
    template <class T> ASCENDSIM_INLINE void SetWorkspace(const T* address, int)
    {
        SetWorkspace(At(reinterpret_cast<uint64_t>(address)));
    }
    template <class T> void SetSelfDefineData(T data) { data_ = (uint64_t)data; }
    void SetUserDefInfo(uint64_t info) { info_ = info; }
    ASCENDSIM_INLINE void SetLocalWorkspace(const AscendC::LocalTensor<uint8_t>& space)
    {
        MatmulSetLocalWorkspace(Id(), space);
    }
    // These serve the real library's own bookkeeping.
    void SetSubBlockIdx(uint8_t index) { subBlock_ = index; }
    uint8_t GetSubBlockIdx() const { return subBlock_; }

    template <bool sync = true> ASCENDSIM_INLINE bool Iterate(bool partialSum = false)
    {
        return MatmulIterate(PlainId<sync>(), partialSum, sync);
    }
    template <bool sync = true, typename T>
    ASCENDSIM_INLINE bool Iterate(bool partialSum, const AscendC::LocalTensor<T>& c)
    {
        return MatmulIterate(PlainId<sync>(), partialSum, sync, c);
    }
    template <bool sync = true>
    ASCENDSIM_INLINE void GetTensorC(const Out& c, uint8_t atomic = 0, bool sequential = false)
    {
        MatmulGetTensorC(Id(), c, atomic, sequential, sync);
    }
    template <bool sync = true>
    ASCENDSIM_INLINE void GetTensorC(const LocalOut& c, uint8_t atomic = 0, bool sequential = false)
    {
        MatmulGetTensorC(Id(), c, atomic, sequential, sync);
    }
    template <bool sync = true>
    ASCENDSIM_INLINE void GetTensorC(const Out& c, const LocalOut& local, uint8_t atomic = 0, bool sequential = false)
    {
        MatmulGetTensorC(Id(), c, atomic, sequential, sync, local);
    }
    template <bool sync = true> ASCENDSIM_INLINE Out GetTensorC(uint8_t atomic = 0, bool sequential = false)
    {
        return At(MatmulGetCachedTensorC(Id(), atomic, sequential));
    }
    ASCENDSIM_INLINE void AsyncGetTensorC(const LocalOut& c) { GetTensorC<false>(c); }
    template <bool sync = true>
    ASCENDSIM_INLINE void IterateAll(const Out& c, uint8_t atomic = 0, bool sequential = false,
                                     bool /* a wait follows */ = false, bool fake = false)
    {
        if constexpr (kCallsBack)
            CallBack(c, atomic);
        else
            MatmulIterateAll(Id(), c, atomic, sync, sequential, fake);
    }
    template <bool sync = true> ASCENDSIM_INLINE void IterateAll(const LocalOut& c, uint8_t atomic = 0)
    {
        MatmulIterateAll(PlainId<sync>(), c, atomic, sync, false, false);
    }

    template <bool sync = true, bool waitFollows = false, typename Tensor, bool mixed = !cubeOnly,
              std::enable_if_t<mixed, int> = 0>
    ASCENDSIM_INLINE void IterateBatch(const Tensor& c, uint32_t batchA, uint32_t batchB, bool sequential,
                                       uint32_t strideA = 0, uint32_t strideB = 0, uint32_t /* reserved */ = 0,
                                       bool partialSum = false, uint8_t atomic = 0)
    {
        MatmulIterateBatch(PlainId<true>(), c, batchA, batchB, sequential, strideA, strideB, partialSum, atomic, sync);
    }
    template <typename Tensor, bool alone = cubeOnly, std::enable_if_t<alone, int> = 0>
    ASCENDSIM_INLINE void IterateBatch(const Tensor& c, bool partialSum, uint8_t atomic, bool sequential,
                                       uint32_t strideA = 0, uint32_t strideB = 0, uint32_t /* reserved */ = 0)
    {
        MatmulIterateBatch(PlainId<true>(), c, 0, 0, sequential, strideA, strideB, partialSum, atomic, true);
    }
    template <bool sync = true, bool waitFollows = false>
    ASCENDSIM_INLINE void IterateNBatch(uint32_t loops, uint32_t batchA, uint32_t batchB, bool sequential,
                                        uint32_t strideA = 0, uint32_t strideB = 0, uint32_t /* reserved */ = 0)
    {
        MatmulIterateNBatch(PlainId<sync>(), loops, batchA, batchB, sequential, strideA, strideB, sync);
    }
    template <bool sync = true>
    ASCENDSIM_INLINE Out GetBatchTensorC(uint32_t batchA, uint32_t batchB, bool /* reserved */ = false)
    {
        return At(MatmulGetBatchTensorC(Id(), batchA, batchB));
    }
    template <bool sync = true>
    ASCENDSIM_INLINE void GetBatchTensorC(const LocalOut& c, uint32_t batchA, uint32_t batchB,
                                          bool /* reserved */ = false)
    {
        MatmulGetBatchTensorC(Id(), batchA, batchB, c);
    }
    template <bool sync = true, typename... Arguments> ASCENDSIM_INLINE auto GetBatchC(const Arguments&... arguments)
    {
        return GetBatchTensorC<sync>(arguments...);
    }

    ASCENDSIM_INLINE void WaitIterateAll() { MatmulWait(Id()); }
    ASCENDSIM_INLINE void WaitIterateBatch() { MatmulWait(Id()); }
    ASCENDSIM_INLINE void WaitGetTensorC() { MatmulWait(Id()); }
    ASCENDSIM_INLINE void End() { MatmulEnd(Id()); }

    ASCENDSIM_INLINE bool IsServer_() const { return MatmulIsServer(Id()); }

private:
    ASCENDSIM_INLINE uint64_t Id() const { return reinterpret_cast<uint64_t>(this); }
    static ASCENDSIM_INLINE Out At(uint64_t address)
    {
        Out tensor;
        tensor.SetGlobalBuffer(reinterpret_cast<typename C::T*>(address));
        return tensor;
    }

    template <bool> ASCENDSIM_INLINE uint64_t PlainId() const
    {
        static_assert(!kCallsBack, "ascendsim supports Matmul's copy callbacks only in IterateAll to device memory");
        return Id();
    }
    ASCENDSIM_INLINE void CallBack(const Out& c, uint8_t atomic)
    {
        constexpr uint32_t stage = 64 << 10;  // as in isa/matmul/callbacks.py
        const AscendC::LocalTensor<int8_t> a(AscendC::TPosition::A1, AscendC::TOTAL_L1_SIZE - 2 * stage, stage);
        const AscendC::LocalTensor<int8_t> b(AscendC::TPosition::B1, AscendC::TOTAL_L1_SIZE - stage, stage);
        MatmulBeginCopies(Id(), c, atomic, Callbacks::kCopiesA, Callbacks::kCopiesB);
        for (int row, column, depth, m, n, k; MatmulNextCopies(row, column, depth, m, n, k);) {
            if constexpr (Callbacks::kCopiesA) Callbacks::CopyA1Ptr(a, (const void*)a_, row, depth, m, k, info_, data_);
            if constexpr (Callbacks::kCopiesB)
                Callbacks::CopyB1Ptr(b, (const void*)b_, depth, column, k, n, info_, data_);
        }
    }

    uint64_t a_ = 0, b_ = 0, info_ = 0, data_ = 0;  // for the callbacks
    uint8_t subBlock_ = 0;
};

// True on a cube core that only serves its vector cores, and so runs no more of the kernel.
template <class Object> ASCENDSIM_INLINE bool RegisterMatmuls(Object& object) { return object.IsServer_(); }
template <class Object, class... Others>
ASCENDSIM_INLINE bool RegisterMatmuls(Object& object, const TCubeTiling* tiling, Others&&... others)
{
    object.Init(tiling);
    if constexpr (sizeof...(others) != 0)
        return RegisterMatmuls(others...);
    else
        return object.IsServer_();
}

#ifdef ASCENDC_CUBE_ONLY
constexpr bool kCubeOnly = true;
__aicore__ void MatmulOnCubeAlone();  // a mark, for the translator to infer the kernel's type by
#else
constexpr bool kCubeOnly = false;
#endif

}  // namespace ascendsim

namespace AscendC {

#define ASCENDSIM_MATMUL_CLASS(Name, cubeOnly) \
    template <class A, class B, class C, class Bias = C, const auto& config = CFG_NORM, \
              class Callbacks = MatmulCallBackFunc<>, \
              template <const auto&, typename...> class Policy = Impl::Detail::MatmulPolicy> \
    using Name = ascendsim::MatmulObject<cubeOnly, A, B, C, Bias, config, Callbacks, Policy>;
ASCENDSIM_MATMUL_CLASS(Matmul, ascendsim::kCubeOnly)
ASCENDSIM_MATMUL_CLASS(MatmulImpl, true)
#undef ASCENDSIM_MATMUL_CLASS

}  // namespace AscendC

#define REGIST_MATMUL_OBJ(tpipe, workspace, ...) \
    if ((void)(tpipe), (void)(workspace), ::ascendsim::RegisterMatmuls(__VA_ARGS__)) return
#define REGIST_MATMUL_OBJ_STATIC REGIST_MATMUL_OBJ
#define REGIST_CUBE_OBJ REGIST_MATMUL_OBJ
