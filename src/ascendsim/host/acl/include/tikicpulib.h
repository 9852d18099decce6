// The CPU debug library. The driver has included its interface already, as ascendsim/cpu_debug.h.
#pragma once
#ifndef ASCENDSIM_CPU_DEBUG
#error "this needs CPU debug mode: link the CMake target tikicpulib::SOC, or compile with bisheng --run-mode=cpu"
#endif

#include "ascendsim/builtins.h"
