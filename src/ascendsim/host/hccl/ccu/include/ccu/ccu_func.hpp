#pragma once
#include "ccu/ccu_loop.hpp"
