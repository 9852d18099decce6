// Matmul and convolution tilings register with the toolkit's bank of tuned tilings as their library loads.
// ascendsim has no such bank, so nothing ever reads a registration, and each tiling is computed.
#include <functional>
#include <memory>

namespace ge {
class AscendString;
}
namespace gert {
class TilingContext;
}

namespace tuningtiling {

using Name = const ge::AscendString&;
using Key = std::shared_ptr<void>;
using Convert = const std::function<bool(const gert::TilingContext*, Key&, size_t&)>&;
using Parse = const std::function<bool(const Key&, size_t, ge::AscendString&)>&;
using Load = const std::function<bool(Key&, size_t&, Name)>&;

class TuningTilingDef;
using Make = std::shared_ptr<TuningTilingDef> (*)();
struct TuningTilingClassFactory {
    static void RegisterTilingData(Name, Make);
};
void TuningTilingClassFactory::RegisterTilingData(Name, Make) {}

struct OpBankKeyFuncRegistry {
    OpBankKeyFuncRegistry(Name, Convert);
    OpBankKeyFuncRegistry(Name, Parse, Load);
};
OpBankKeyFuncRegistry::OpBankKeyFuncRegistry(Name, Convert) {}
OpBankKeyFuncRegistry::OpBankKeyFuncRegistry(Name, Parse, Load) {}

struct OpBankKeyFuncRegistryV2 {
    OpBankKeyFuncRegistryV2(Name, Convert);
    OpBankKeyFuncRegistryV2(Name, Parse, Load);
};
OpBankKeyFuncRegistryV2::OpBankKeyFuncRegistryV2(Name, Convert) {}
OpBankKeyFuncRegistryV2::OpBankKeyFuncRegistryV2(Name, Parse, Load) {}

}  // namespace tuningtiling
