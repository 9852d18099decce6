#pragma once
#include "ascendsim/std.h"
