// How tiling code asks for a communicator's size and topology by its name.
#pragma once
#include "graph/types.h"
#include "hccl/hcom.h"

namespace ge {

constexpr uint32_t COMM_MESH = 1, COMM_SWITCH = 2, COMM_RING = 4, COMM_PAIRWISE = 8;

class HcomTopoInfo {
public:
    enum class TopoLevel { L0, L1, L2, MAX };
    struct TopoLevelDesc {
        uint32_t comm_sets, rank_size;
    };
    using TopoDescs = TopoLevelDesc[int(TopoLevel::MAX)];
    struct TopoInfo {
        int64_t rank_size;
        void* notify_handle;
        TopoDescs topo_level_descs;
        uint64_t local_window_size;
    };

    static HcomTopoInfo& Instance()
    {
        static HcomTopoInfo instance;
        return instance;
    }
    bool TryGetGroupTopoInfo(const char* group, TopoInfo& info)
    {
        HcclComm comm;
        uint32_t ranks;
        if (HcomGetCommHandleByGroup(group, &comm) || HcclGetRankSize(comm, &ranks)) return false;
        info = {ranks, nullptr, {{0, ranks}}, 0};
        return !CommGetInstTopoTypeByNetLayer(comm, 0, &info.topo_level_descs[0].comm_sets) &&
               !CommGetCCLBufSizeCfg(comm, &info.local_window_size);
    }
    bool TopoInfoHasBeenSet(const char* group)
    {
        TopoInfo info;
        return TryGetGroupTopoInfo(group, info);
    }
    graphStatus GetGroupRankSize(const char* group, int64_t& rankSize)
    {
        TopoInfo info;
        return TryGetGroupTopoInfo(group, info) ? (rankSize = info.rank_size, GRAPH_SUCCESS) : GRAPH_FAILED;
    }
    graphStatus GetGroupLocalWindowSize(const char* group, uint64_t& size)
    {
        TopoInfo info;
        return TryGetGroupTopoInfo(group, info) ? (size = info.local_window_size, GRAPH_SUCCESS) : GRAPH_FAILED;
    }
};

}  // namespace ge
