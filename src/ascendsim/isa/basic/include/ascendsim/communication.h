// What the kernels of communication operators name: HCCL's class, and the record of a kernel's type.
#pragma once
#include "adv_api/hccl/hccl.h"

// A kernel built with raw ccec puts this in a section of its own. Here --cce-aicore-arch already says the same.
enum { F_TYPE_KTYPE = 1 };
enum { K_TYPE_AICORE = 1, K_TYPE_AIC, K_TYPE_AIV, K_TYPE_MIX_AIC_MAIN, K_TYPE_MIX_AIV_MAIN };
struct BaseTlv {
    unsigned short type, len;
};
struct FunMetaKType {
    BaseTlv head;
    unsigned int ktype;
};
struct FunLevelKType {
    FunMetaKType ktypeMeta;
};
