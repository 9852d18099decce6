// What a source that launches with <<<>>> includes in CPU debug mode.
#pragma once
#include "acl/acl.h"
#include "tikicpulib.h"
