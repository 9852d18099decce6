// counts[row] is how many of the row's values lie above a limit, total is their sum, and kept lists those values.
#include <mutex>

#include "cpu_kernel.h"
#include "cpu_kernel_utils.h"
#include "cust_cpu_utils.h"

namespace aicpu {
const char* const kKeepAbove{"KeepAbove"};

class KeepAbove : public CpuKernel {
    uint32_t Compute(CpuKernelContext& ctx) override
    {
        if (ctx.Input(0)->GetDataType() != DT_FLOAT) {
            CUST_KERNEL_LOG_ERROR(ctx, "type %d is not float", ctx.Input(0)->GetDataType());
            return 1;
        }
        const auto shape = ctx.Input(0)->GetTensorShape();
        const int64_t rows = shape->GetDimSize(0), columns = shape->GetDimSize(1);
        const float limit = ctx.GetAttr("limit")->GetFloat();
        const std::string mistake = ctx.GetAttr("mistake")->GetString();
        if (const AttrValue *type = ctx.GetAttr("count_type"), *bytes = ctx.GetAttr("count_bytes"); type && bytes) {
            // Each attribute answers only the getter of its own type.
            if (type->GetDataType() != DT_INT32 || type->GetInt() != 0) return 2;
            if (bytes->GetInt() != 4 || bytes->GetDataType() != DT_FLOAT) return 3;
        }
        const auto* x = static_cast<const float*>(ctx.Input(0)->GetData());
        auto *counts = static_cast<int32_t*>(ctx.Output(0)->GetData()), *total = static_cast<int32_t*>(ctx.Output(1)->GetData());
        std::mutex mutex;
        *total = 0;
        CpuKernelUtils::ParallelFor(ctx, rows, 1, [&](int64_t first, int64_t end) {
            int32_t own = 0;
            for (int64_t row = first; row < end; ++row) {
                counts[row] = 0;
                for (int64_t at = 0; at < columns; ++at) counts[row] += x[row * columns + at] > limit;
                own += counts[row];
            }
            std::unique_lock<std::mutex> lock(mutex, std::defer_lock);
            if (mistake != "race") lock.lock();
            *total += own;  // the race
            if (mistake != "late store") return;
            lock.unlock();
            *total = own + first;  // the late store
        });
        auto* kept = static_cast<float*>(ctx.Output(2)->GetData());
        for (int64_t at = 0; at < (rows + (mistake == "overrun")) * columns; ++at) {
            if (x[at] > limit) *kept++ = x[at];  // the overrun
        }
        ctx.Output(2)->GetTensorShape()->SetDimSizes({*total});
        return 0;
    }
};

REGISTER_CPU_KERNEL(kKeepAbove, KeepAbove);
}  // namespace aicpu
