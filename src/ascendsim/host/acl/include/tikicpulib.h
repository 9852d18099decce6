// The CPU debug library. The driver has included its interface already, as ascendsim/cpu_debug.h.
#pragma once
#ifndef ASCENDSIM_CPU_DEBUG
#error "this needs CPU debug mode: link the CMake target tikicpulib::SOC, or compile with bisheng --run-mode=cpu"
#endif

// Programs rely on what the vendor's header includes.
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cassert>
#include <cmath>
#include <cstring>
#include <iostream>
#include <map>
#include <string>
#include <thread>
#include <unordered_map>
#include <vector>

#include "ascendsim/builtins.h"
#include "securec.h"
