#pragma once

// The path that release 0.1.0 installed.
#include "rankbench/common/result/part_counter.h"
