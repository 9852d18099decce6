#pragma once
#include "ccu/ccu_variable.hpp"
