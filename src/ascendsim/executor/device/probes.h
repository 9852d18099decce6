// Breakpoints for coverage, each of which fires once. The machine and the host's client library both have this code.
#pragma once

namespace ascendsim::device {

// For a handler of SIGTRAP. If the trap was a probe, this records it and removes it, and the handler must just return.
__attribute__((visibility("hidden"))) bool TakeProbe(void* context);

}  // namespace ascendsim::device
