// The driver includes this before a source, and precompiles whatever the lines between the two pragmas come to.
#pragma ascendsim begin_prefix
#include "ascendsim/prelude.h"
#ifdef ASCENDSIM_PREFIX_STANDARD_LIBRARY
#include <algorithm>
#include <cmath>
#include <cstring>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <iterator>
#include <memory>
#include <random>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>
#endif
#ifdef ASCENDSIM_PREFIX_KERNEL_OPERATOR
#include "kernel_operator.h"
#endif
#pragma ascendsim end_prefix
#include "ascendsim/launch.h"
#ifdef ASCENDSIM_CPU_DEBUG
#include "ascendsim/cpu_debug.h"
#endif
#include <assert.h>
