"""The library's size and tiling calls, against the figures that CANN's give."""

import pytest
from helpers.operation_table import SOCS

from ascendsim.asc.lib import host
from ascendsim.host.tiling.declaring import TilingCall, calls
from ascendsim.machine.chips import chip_named

# The chip, the call, its inputs without the platform, and its outputs. Of a softmax tiling: splitM, rangeM and tailM.
FIGURES = (
    (2201, "SoftMaxTilingFunc", ([16, 256], 4, 20000), [8, 2, 0]),
    (2201, "SoftMaxFlashV2TilingFunc", ([128, 512], 4, 4, 20000, True, True, True), [16, 8, 0]),
    (2201, "GetSinMaxMinTmpSize", ([64, 512], 4, True), [262144, 512]),
    (2201, "GetExpMaxMinTmpSize", ([64, 1024], 4, False), [786432, 768]),
    (2201, "GetAcoshMaxMinTmpSize", ([24, 256], 4, False), [24576, 256]),
    (2201, "GetLog2MaxMinTmpSize", ([3, 16], 2, True), [256, 256]),
    (2201, "GetErfcTmpBufferFactorSize", (4,), [7, 0]),
    (2201, "GetLgammaMaxMinTmpSize", ([2, 512], 4, True), [28672, 1792]),
    (3510, "GetLgammaMaxMinTmpSize", ([2, 512], 4, True), [4096, 4096]),
    (2201, "GetDigammaMaxMinTmpSize", ([32, 48], 4, True), [36864, 1536]),
    (3510, "GetDigammaMaxMinTmpSize", ([17, 512], 2, False), [69632, 69632]),
    (2201, "GetFmodTmpBufferFactorSize", (4,), [1, 0]),
    (2201, "GetRoundMaxMinTmpSize", ([2, 16], 2, True), [256, 256]),
    (2002, "GetRoundMaxMinTmpSize", ([2, 16], 2, True), [512, 512]),
    (2201, "GetClampMaxMinTmpSize", ([100, 1024], 4, False), [102400, 64]),
    (2201, "GetGeluMaxMinTmpSize", ([1, 32], 4), [768, 768]),
    (2201, "GetPowerMaxMinTmpSize", ([17, 80], [17, 80], True, 4, True), [32640, 1536]),
    (3510, "GetPowerMaxMinTmpSize", ([1], [64, 512], False, 4, True), [393216, 393216]),
    (2002, "GetPowerMaxMinTmpSize", ([17, 80], [17, 80], True, 4, True), [38080, 1792]),
    (2201, "GetPowerTmpBufferFactorSize", (True, True, True, 2), [6, 0]),
    (3510, "GetPowerTmpBufferFactorSize", (False, False, False, 2), [6, 0]),
    (2002, "GetPowerTmpBufferFactorSize", (True, True, True, 2), [7, 0]),
    (2201, "GetSoftMaxMinTmpSize", ([3, 80], 4, False), [608]),
    (3510, "GetSoftMaxMinTmpSize", ([3, 80], 4, False), [2112]),
    (2201, "GetSoftMaxFlashMaxTmpSize", ([32, 128], 2, True, True), [40960]),
    (3510, "GetSoftMaxFlashMaxTmpSize", ([32, 128], 2, True, True), [26624]),
    (2201, "GetSoftMaxGradMinTmpSize", ([24, 256], 4, True, True), [1312]),
    (3510, "GetSoftMaxGradMinTmpSize", ([24, 256], 4, True, True), [256]),
    (2201, "GetSoftMaxFlashV2MaxTmpSize", ([8, 16], 2, 2, False, False, False), [3584]),
    (3510, "GetSoftMaxFlashV2MaxTmpSize", ([1, 256], 4, 4, False, True, True), [2112]),
    (2201, "GetSoftMaxFlashV2MinTmpSize", ([40, 1024], 2, 4, True, False, False), [4416]),
    (3510, "GetSoftMaxFlashV2MinTmpSize", ([40, 1024], 2, 4, True, False, False), [168192]),
    (2201, "GetSoftMaxFlashV3MaxMinTmpSize", ([1, 1024], 2, 4, False, True), [8608, 8608]),
    (3510, "GetSoftMaxFlashV3MaxMinTmpSize", ([1, 1024], 2, 4, False, True), [4352, 4352]),
    (2201, "GetNormalizeMaxMinTmpSize", ([128, 80], 4, 2, True, True, False), [82560, 640]),
    (2201, "GetDeepNormMaxMinTmpSize", ([2, 32, 1024], 4, True, False), [524800, 8704]),
    (2201, "GetRmsNormMaxMinTmpSize", ([8, 100, 16], 4, False), [54400, 96]),
    (2201, "GetBatchNormMaxMinTmpSize", ([8, 16, 80], [8, 16, 80], 4, True, False), [133120, 11008]),
    (2201, "GetGroupNormMaxMinTmpSize", ([2, 8, 16, 3], 2, False, 4), [9280, 1216]),
    (2201, "GetLayerNormGradMaxMinTmpSize", ([1, 40, 64, 64], 4, False), [98304, 61440]),
    (3510, "GetLayerNormGradMaxMinTmpSize", ([1, 40, 64, 64], 4, False), [512, 512]),
    (2201, "GetLayerNormGradBetaMaxMinTmpSize", ([2, 16, 80, 80], 2, False), [40960, 1280]),
    (2201, "GetWelfordUpdateMaxMinTmpSize", ([8, 128], 4, 4, False, False), [8192, 512]),
    (2201, "GetWelfordFinalizeMaxMinTmpSize", ([32], 4, False), [1024, 1024]),
    (3510, "GetWelfordFinalizeMaxMinTmpSize", ([32], 4, False), [128, 128]),
    (2201, "GetReduceSumMaxMinTmpSize", ([16, 256], 0, 1, True, False), [8192, 8192]),
    (2201, "GetReduceProdMaxMinTmpSize", ([2, 512], 0, 1, True, False), [2048, 2048]),
    (2201, "GetReduceMaxMaxMinTmpSize", ([32, 128], 0, 0, True, False), [8192, 8192]),
    (2201, "GetSumMaxMinTmpSize", (1, 2, True), [32, 32]),
    (2201, "GetMeanMaxMinTmpSize", (50, 4, 4, True), [32, 32]),
    (2201, "GetCumSumMaxMinTmpSize", ([2, 512], 2, False, False), [4096, 4096]),
    (2201, "GetTopKMaxMinTmpSize", (32, 4, False, False, 0, False, 2), [640, 640]),
    (3510, "GetTopKMaxMinTmpSize", (32, 1, True, False, 1, False, 4), [384, 384]),
    (2002, "GetTopKMaxMinTmpSize", (32, 4, False, False, 0, False, 2), [1152, 1152]),
    (2201, "GetAscendQuantMaxMinTmpSize", ([16, 1024], 2), [32768, 512]),
    (2201, "GetAscendDequantMaxMinTmpSize", ([1, 48], 4), [672, 672]),
    (2201, "GetAscendAntiQuantMaxMinTmpSize", ([17, 256], [1], True, 40, 1), [64, 64]),
    (2201, "GetBroadCastMaxMinTmpSize", ([17, 1], [17, 100], 2, True), [4576, 4096]),
    (2002, "GetBroadCastMaxMinTmpSize", ([32, 1], [32, 40], 1, True), [5216, 2816]),
    (2201, "GetPadMaxMinTmpSize", ([1, 64], 4), [4096, 1024]),
    (2201, "GetTransposeMaxMinTmpSize", ([64, 16, 48, 16], 2, 5), [1024, 1024]),
    (2201, "GetSelectMaxMinTmpSize", ([1, 256], [1], 2, [1, 256], 2, True), [1024, 1024]),
    (3510, "GetLayerNormMaxMinTmpSize", ([16, 128], 2, False, False, False), [640, 640]),
    (2002, "GetConcatTmpSize", (50, 2), [800]),
    (2002, "GetUnPadMaxMinTmpSize", ([16, 1024], 2), [1048576, 1024]),
)


def ask(chip, name, inputs):
    for form in calls()[name]:
        names = [each.python_name for each in form.inputs if each.name != "platform"]
        if len(names) == len(inputs):
            return form.answer(lambda: chip_named(SOCS[chip]), dict(zip(names, inputs, strict=True)))
    raise TypeError(f"no form of {name} takes {inputs}")


@pytest.mark.parametrize(("chip", "name", "inputs", "wanted"), FIGURES)
def test_a_call_answers_as_canns_does(chip, name, inputs, wanted):
    answer = ask(chip, name, inputs)
    if name.endswith("TilingFunc"):
        answer = answer.split_m, answer.range_m, answer.tail_m
    assert (list(answer) if isinstance(answer, tuple) else [answer]) == wanted


def test_every_input_is_used_or_named_as_having_no_effect():
    for forms in calls().values():
        for form in forms:
            assert {each.name for each in form.inputs} - {"platform"} == {
                *(each.name for each in form.taken),
                *form.no_effect,
            }
    with pytest.raises(TypeError, match="ignores"):
        TilingCall("uint32_t GetSomeTmpSize(uint32_t count)", lambda: 256, ()).answer(None, {"count": 1})


@pytest.mark.parametrize("name", ["get_sin_min_tmp_size", "get_faster_gelu_max_min_tmp_size", "get_pad_max_tmp_size"])
def test_a_call_that_cann_lacks_does_not_exist(name):
    assert not hasattr(host, name)


@pytest.mark.parametrize(
    ("name", "right", "wrong", "reason"),
    [
        ("GetSinMaxMinTmpSize", ([64], 2, False), ([64], 0, False), "a typeSize of 0"),
        ("GetSoftMaxMinTmpSize", ([1, 8], 4, False), ([0, 8], 4, False), "no elements"),
        ("GetRmsNormMaxMinTmpSize", ([1, 8, 64], 4, True), ([1, 7, 64], 4, True), "no basic block"),
        ("GetLayerNormNDTilingInfo", ([1, 8, 64], 832, 4, False), ([1, 8, 64], 831, 4, False), "needs 832 bytes"),
        ("GetReduceMaxMaxMinTmpSize", ([4, 64], 0, 0, True, False), ([4, 64], 13, 0, True, False), "DT_STRING"),
    ],
)
def test_arguments_with_no_answer_are_refused(name, right, wrong, reason):
    assert ask(2201, name, right)
    with pytest.raises(ValueError, match=reason):
        ask(2201, name, wrong)
