#pragma once
#include "ccu/ccu_array.hpp"
