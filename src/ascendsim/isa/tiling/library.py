"""The tiling records of the high-level vector library. Hosts and kernels share their layout, so every field is here;
the operations read only the shapes."""

from __future__ import annotations

from dataclasses import field, make_dataclass
from enum import IntEnum
from typing import Annotated, Any

from ascendsim.isa.cpp_types import Cpp, enumeration, record
from ascendsim.support.signatures import snake_case

_TYPES = {"": "uint32_t", "f": "float", "i": "int32_t", "h": "uint16_t"}
TILINGS: list[type] = []


def plain_record(name: str, fields: str, module: str, namespace: str = "AscendC") -> Any:
    """An aggregate from its C++ field names. Each is a uint32_t, unless marked f: (float), i: or h: (uint16_t)."""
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
_tiling("LogSoftMaxTiling", _SOFTMAX)
_tiling("LayerNormTiling", _NORM)
_tiling("DeepNormTiling", _NORM)
_tiling(
    "LayerNormSeparateTiling",
    f"""aLength rLength halfAddRepeatTimes rHeadLength f:k2Rec f:k2RRec inputXSize meanVarSize numberOfTmpBuf {_ROUNDS}
    arCurLength aCurLength f:rValueBack""",
)
_tiling(
    "LayerNormGradTiling",
    f"stackBufferSize {_BSH} oneCalSize nohCalSize loopNum tailSize nohTailSize "
    + " ".join(f"{name}Pos {name}Size" for name in (*_GRADIENT_BUFFERS, "tmpTensor1", "tmpTensor2"))
    + " lastDimValueBack lastDimValueBackMulTwo",
)
_tiling(
    "LayerNormGradBetaTiling",
    f"""stackBufferSize {_BSH} bshLength bsLength oneCalSize numberOfTmpBuf loopRound inputTailSize inputTailPos
    bsTailSize bshCurLength bsCurLength gammaTempTensorPos betaTempTensorPos inputDyTmpTensorPos
    resForGammaTmpTensorPos reserved""",
)
_tiling(
    "RmsNormTiling",
    f"""{_BSH} f:reciprocalOfHLength mainBshLength mainBsLength mainBsLengthAlign loopRound inputTailPos tailBshLength
    tailBsLength""",
)
_tiling(
    "PadTiling",
    """srcHeight srcWidth srcOriWidth widthWithoutLastBlock blocksPerRow heightTiling heightFractal heightFractalTail
    mainLoopOffset tailBlockOffset tmpBuffer1BlockNum tmpBuffer1RowNum tmpBuffer2Offset widthTiling widthFractal
    widthFractalTail widthFractalTailAlingned brcbTiling brcbFractal brcbFractalTail maxRepeatTimes
    brcbTilingRepeatTimes brcbTilingRepeatTimesTail brcbFractalTailRepeatTimes brcbFractalTailRepeatTimesTail
    reserved""",
)
_tiling(
    "UnPadTiling",
    "srcHeight srcWidth tmpBuffer1BlockNum tmpBuffer1RowNum tmpBuffer2Offset widthTiling widthFractal widthFractalTail",
)
_tiling(
    "TopkTiling",
    """i:tmpLocalSize i:allDataSize i:innerDataSize sortRepeat i:mrgSortRepeat i:kAlignFourBytes i:kAlignTwoBytes
    i:maskOffset i:maskVreducev2FourBytes i:maskVreducev2TwoBytes i:mrgSortSrc1offset i:mrgSortSrc2offset
    i:mrgSortSrc3offset i:mrgSortTwoQueueSrc1Offset i:mrgFourQueueTailPara1 i:mrgFourQueueTailPara2 i:srcIndexOffset
    copyUbToUbBlockCount i:topkMrgSrc1MaskSizeOffset i:topkNSmallSrcIndexOffset vreduceValMask0 vreduceValMask1
    vreduceIdxMask0 vreduceIdxMask1 """
    + " ".join(f"h:vreducehalfValMask{index}" for index in range(8)),
)
