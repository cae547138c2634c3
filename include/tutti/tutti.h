#pragma once

// tutti's C++ API. No function prints, exits, changes signal handling or starts MPI, and any may be called
// from any thread. docs/library.md is the manual.

#include "tutti/array.h"
#include "tutti/error.h"
#include "tutti/job.h"
#include "tutti/results.h"
#include "tutti/tune.h"
#include "tutti/value.h"
