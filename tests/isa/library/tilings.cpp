// The library's host calls from plain C++. Prints what they answer.
#include <cstdio>

#include "adv_api/normalization/groupnorm_tiling.h"
#include "tiling/tiling_api.h"

using namespace AscendC;

int main()
{
    optiling::GroupNormTiling groups;
    GetGroupNormNDTilingInfo(TensorShape({2, 6, 4, 8}), 4096, 4, false, 3, groups);
    printf("%u %u %u %u %u\n", groups.get_n(), groups.get_c(), groups.get_hw(), groups.get_g(), groups.get_d());
    optiling::RmsNormTiling rows;
    const bool filled = GetRmsNormTilingInfo(TensorShape({2, 3, 16}), TensorShape({2, 3, 13}), 4096, 2, rows);
    printf("%d %u %u %u %u\n", filled, rows.bLength, rows.sLength, rows.hLength, rows.originalHLength);
    printf("%d\n", GetRmsNormTilingInfo(TensorShape({2, 3}), TensorShape({2, 3}), 4096, 2, rows));
    for (int64_t width : {64, 128}) {
        optiling::SoftMaxTiling softmax;
        SoftMaxFlashV3TilingFunc(TensorShape({2, 4, width}), 2, 4, 65536, softmax, true);
        printf("%u %u %d\n", softmax.srcM, softmax.srcK, IsBasicBlockInSoftMax(softmax));
    }
    uint32_t most = 1, least = 1;
    GetArangeMaxMinTmpSize(most, least);
    printf("%u %u\n", most, least);
    const TransDataConfig config = {DataFormat::NCDHW, DataFormat::NDC1HWC0};
    const TensorShape plain({1, 16, 1, 4, 4}), blocked({1, 1, 1, 4, 4, 16});
    GetTransDataMaxMinTmpSize(*platform_ascendc::PlatformAscendCManager::GetInstance(), plain, blocked, ge::DT_FLOAT16, config, most, least);
    printf("%u %u\n", most, least);
    GetSinMaxMinTmpSize(SinConfig{SinAlgo::RADIAN_REDUCTION}, TensorShape({100}), 4, false, most, least);
    printf("%u %u\n", most, least);
    SortConfig withIndices;
    withIndices.hasDstIndex = true;
    GetSortMaxMinTmpSize(TensorShape({100}), ge::DT_FLOAT16, ge::DT_UINT32, false, withIndices, most, least);
    printf("%u %u\n", most, least);
    GetTanTmpBufferFactorSize(2, most, least);
    printf("%u %u %u\n", most, least, GetGeluMaxTmpSize(TensorShape({100}), 2));
}
