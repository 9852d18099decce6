// SHMEM: one-sided communication through a symmetric heap, for hosts and kernels.
#pragma once
#include "host/shmem_host_def.h"
// Kernels have functions of the same names. A device pass keeps no host code, so there they stand in for the host's.
#ifndef ASCENDSIM_DEVICE
#include "host/shmem_host_operations.h"
#endif
#ifdef ASCENDSIM_ARCH
#include "ascendsim/shmem_device.h"
#endif
#include "ascendsim/generated/shmem_older_names.h"
