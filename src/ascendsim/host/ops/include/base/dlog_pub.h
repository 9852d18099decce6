#pragma once
#include "ascendsim/operators/log.h"

enum { OP = 63 };  // the operators' module
