// Finds an operator's tiling function among the libraries that the program has loaded.
#pragma once
#include <dlfcn.h>

#include "ascendsim/operators/registry.h"

namespace gert {

struct OpImplSpaceRegistryV2 {
    // Its member `tiling` is the function. Null if no library has the operator.
    const ascendsim::operators::Operator* GetOpImpl(const char* type) const
    {
        using Function = const ascendsim::operators::Operator* (*)();
        void* found = dlsym(RTLD_DEFAULT, (std::string("ascendsim_operator_") + type).c_str());
        return found ? reinterpret_cast<Function>(found)() : nullptr;
    }
};

struct DefaultOpImplSpaceRegistryV2 {
    static DefaultOpImplSpaceRegistryV2& GetInstance()
    {
        static DefaultOpImplSpaceRegistryV2 instance;
        return instance;
    }
    std::shared_ptr<OpImplSpaceRegistryV2> GetSpaceRegistry() const
    {
        return std::make_shared<OpImplSpaceRegistryV2>();
    }
};

}  // namespace gert
