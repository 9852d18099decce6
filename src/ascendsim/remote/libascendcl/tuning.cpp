// Tilings register their records for the toolkit's tuning bank as they load. ascendsim has no bank, so none is kept.
#include <memory>

namespace ge {
class AscendString;
}

namespace tuningtiling {
class TuningTilingDef;

struct TuningTilingClassFactory {
    static void RegisterTilingData(const ge::AscendString& type, std::shared_ptr<TuningTilingDef> (*make)());
};

void TuningTilingClassFactory::RegisterTilingData(const ge::AscendString&, std::shared_ptr<TuningTilingDef> (*)()) {}

}  // namespace tuningtiling
