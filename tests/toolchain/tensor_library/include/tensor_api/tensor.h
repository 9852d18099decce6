// A stand-in for a checkout of the tensor API, with only the ways in which that finds a pointer's memory.
#pragma once
#include "impl/tensor_api/pointers.h"
