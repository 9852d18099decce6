// The host code that the SHMEM examples share: one PE for each process of `ascendsim run -n`, on a device of its own.
#pragma once
#include <cstring>

#include "host.h"
#include "shmem.h"

inline int Variable(const char* name, int otherwise)
{
    const char* text = std::getenv(name);
    return text ? std::atoi(text) : otherwise;
}

struct Pe {
    int me = Variable("RANK", 0), count = Variable("WORLD_SIZE", 1);
    aclrtStream stream = nullptr;

    explicit Pe(data_op_engine_type_t engine = ACLSHMEM_DATA_OP_MTE)
    {
        Require(aclInit(nullptr));
        Require(aclrtSetDevice(me));
        Require(aclrtCreateStream(&stream));
        aclshmemx_init_attr_t attributes;
        attributes.my_pe = me;
        attributes.n_pes = count;
        attributes.local_mem_size = 16 << 20;
        attributes.option_attr.data_op_engine_type = engine;
        std::strcpy(attributes.ip_port, "tcp://127.0.0.1:8998");
        Require(aclshmemx_init_attr(ACLSHMEMX_INIT_WITH_DEFAULT, &attributes));
    }
    ~Pe()
    {
        aclshmem_finalize();
        aclrtDestroyStream(stream);
        aclrtResetDevice(me);
        aclFinalize();
    }
    template <typename T> T* Symmetric(size_t size) { return static_cast<T*>(aclshmem_calloc(size, sizeof(T))); }
    void Wait() { Require(aclrtSynchronizeStream(stream)); }
};
