"""The tiling records of the high-level vector library. Hosts and kernels share their layout, so every field is here;
the operations read only the shapes."""

from __future__ import annotations

from dataclasses import dataclass, field, make_dataclass
from enum import IntEnum
from typing import Annotated, Any

from ascendsim.isa.cpp_types import Cpp, enumeration, record
from ascendsim.support.signatures import snake_case

_TYPES = {"": "uint32_t", "f": "float", "i": "int32_t", "h": "uint16_t", "b": "bool"}
TILINGS: list[type] = []


def plain_record(name: str, fields: str, module: str, namespace: str = "AscendC") -> Any:
    """An aggregate from its C++ field names. Each is a uint32_t, unless it has a mark from _TYPES, as in f:scale."""
    marked = [each.rpartition(":") for each in fields.split()]
    members: list[Any] = [
        (snake_case(cpp), Annotated[int, Cpp(_TYPES[mark], cpp)], field(default=0)) for mark, _, cpp in marked
    ]
    python = make_dataclass(name, members)
    python.__module__ = module
    return record(constructors=None, namespace=namespace)(python)


def _tiling(name: str, fields: str) -> Any:
    TILINGS.append(plain_record(name, fields, __name__, "AscendC::tiling"))
    return TILINGS[-1]


@enumeration()
class TopKMode(IntEnum):
    TOPK_NORMAL = 0
    TOPK_NSMALL = 1


@enumeration()
class TopKAlgo(IntEnum):
    RADIX_SELECT = 0
    MERGE_SORT = 1


@enumeration()
class TopKOrder(IntEnum):
    UNSET = 0
    LARGEST = 1
    SMALLEST = 2


@record(constructors=None)
@dataclass(frozen=True)
class TopKConfig:
    algo: TopKAlgo = TopKAlgo.MERGE_SORT
    order: TopKOrder = TopKOrder.UNSET
    sorted: bool = True


@enumeration()
class SortType(IntEnum):
    RADIX_SORT = 0
    MERGE_SORT = 1


@record(constructors=None)
@dataclass(frozen=True)
class SortConfig:
    type: SortType = SortType.RADIX_SORT
    is_descend: bool = False
    has_src_index: bool = False  # these two are for the size call
    has_dst_index: bool = False


@enumeration()
class SinAlgo(IntEnum):
    POLYNOMIAL_APPROXIMATION = 0
    RADIAN_REDUCTION = 1


@record(constructors=None)
@dataclass(frozen=True)
class SinConfig:
    algo: SinAlgo = SinAlgo.POLYNOMIAL_APPROXIMATION


@enumeration()
class CosAlgo(IntEnum):
    POLYNOMIAL_APPROXIMATION = 0
    RADIAN_REDUCTION = 1


@record(constructors=None)
@dataclass(frozen=True)
class CosConfig:
    algo: CosAlgo = CosAlgo.POLYNOMIAL_APPROXIMATION


@enumeration("uint32_t")
class ReducePattern(IntEnum):
    AR = 0
    RA = 1


_SOFTMAX = """srcM srcK srcSize outMaxM outMaxK outMaxSize splitM splitK splitSize reduceM reduceK reduceSize rangeM
    tailM tailSplitSize tailReduceSize"""
_BSH = "bLength sLength hLength originalHLength"
_ROUNDS = """varianceTmpTensorPos varianceTmpTensorSize tmpBufSize oneTmpSize firstTmpStartPos secondTmpStartPos
    thirdTmpStartPos loopRound inputRoundSize inputTailSize inputTailPos meanVarRoundSize meanVarTailSize
    meanVarTailPos"""
_NORM = f"""{_BSH} inputXSize meanVarSize numberOfTmpBuf meanTmpTensorPos meanTmpTensorSize {_ROUNDS} bshCurLength
    bsCurLength f:lastDimValueBack"""
_GRADIENT_BUFFERS = ("tmpTensorBSH", "pdVarTensor", "pdMeanTensor", "x1Tensor", "x2Tensor", "x3Tensor", "tmpTensor")

SoftMaxTiling = _tiling("SoftMaxTiling", _SOFTMAX)
LogSoftMaxTiling = _tiling("LogSoftMaxTiling", _SOFTMAX)
LayerNormTiling = _tiling("LayerNormTiling", _NORM)
DeepNormTiling = _tiling("DeepNormTiling", _NORM)
LayerNormSeparateTiling = _tiling(
    "LayerNormSeparateTiling",
    f"""aLength rLength halfAddRepeatTimes rHeadLength f:k2Rec f:k2RRec inputXSize meanVarSize numberOfTmpBuf {_ROUNDS}
    arCurLength aCurLength f:rValueBack""",
)
LayerNormGradTiling = _tiling(
    "LayerNormGradTiling",
    f"stackBufferSize {_BSH} oneCalSize nohCalSize loopNum tailSize nohTailSize "
    + " ".join(f"{name}Pos {name}Size" for name in (*_GRADIENT_BUFFERS, "tmpTensor1", "tmpTensor2"))
    + " lastDimValueBack lastDimValueBackMulTwo",
)
LayerNormGradBetaTiling = _tiling(
    "LayerNormGradBetaTiling",
    f"""stackBufferSize {_BSH} bshLength bsLength oneCalSize numberOfTmpBuf loopRound inputTailSize inputTailPos
    bsTailSize bshCurLength bsCurLength gammaTempTensorPos betaTempTensorPos inputDyTmpTensorPos
    resForGammaTmpTensorPos reserved""",
)
RmsNormTiling = _tiling(
    "RmsNormTiling",
    f"""{_BSH} f:reciprocalOfHLength mainBshLength mainBsLength mainBsLengthAlign loopRound inputTailPos tailBshLength
    tailBsLength""",
)
PadTiling = _tiling(
    "PadTiling",
    """srcHeight srcWidth srcOriWidth widthWithoutLastBlock blocksPerRow heightTiling heightFractal heightFractalTail
    mainLoopOffset tailBlockOffset tmpBuffer1BlockNum tmpBuffer1RowNum tmpBuffer2Offset widthTiling widthFractal
    widthFractalTail widthFractalTailAlingned brcbTiling brcbFractal brcbFractalTail maxRepeatTimes
    brcbTilingRepeatTimes brcbTilingRepeatTimesTail brcbFractalTailRepeatTimes brcbFractalTailRepeatTimesTail
    reserved""",
)
UnPadTiling = _tiling(
    "UnPadTiling",
    "srcHeight srcWidth tmpBuffer1BlockNum tmpBuffer1RowNum tmpBuffer2Offset widthTiling widthFractal widthFractalTail",
)
TopkTiling = _tiling(
    "TopkTiling",
    """i:tmpLocalSize i:allDataSize i:innerDataSize sortRepeat i:mrgSortRepeat i:kAlignFourBytes i:kAlignTwoBytes
    i:maskOffset i:maskVreducev2FourBytes i:maskVreducev2TwoBytes i:mrgSortSrc1offset i:mrgSortSrc2offset
    i:mrgSortSrc3offset i:mrgSortTwoQueueSrc1Offset i:mrgFourQueueTailPara1 i:mrgFourQueueTailPara2 i:srcIndexOffset
    copyUbToUbBlockCount i:topkMrgSrc1MaskSizeOffset i:topkNSmallSrcIndexOffset vreduceValMask0 vreduceValMask1
    vreduceIdxMask0 vreduceIdxMask1 """
    + " ".join(f"h:vreducehalfValMask{index}" for index in range(8)),
)
BatchNormTiling = _tiling(
    "BatchNormTiling",
    """originalBLength meanVarSize meanTmpTensorPos varianceTmpTensorPos tmpBufSize oneTmpSize firstTmpStartPos
    secondTmpStartPos thirdTmpStartPos loopRound inputTailSize inputTailPos meanVarTailSize meanVarTailPos bshCurLength
    shCurLength f:firstDimValueBack castHalfRepStride shCurLengthBlockNum castHalfOutRepStride""",
)
GroupNormTiling = _tiling(
    "GroupNormTiling",
    f"""n c hw g d hwAlignSize dhwAlignSize inputXSize meanVarSize numberOfTmpBuf meanTmpTensorPos meanTmpTensorSize
    {_ROUNDS} bshCurLength bsCurLength f:factor b:smallShape""",
)
# What its fields mean is not documented. Here they are the shape's rank, and then the shape.
ConfusionTransposeTiling = _tiling("ConfusionTransposeTiling", " ".join(f"param{index}" for index in range(18)))
