#pragma once

#include <stdexcept>

#include "tutti/export.h"

namespace tutti {

/// What the library throws, besides std::bad_alloc and the exceptions of your own callbacks.
class TUTTI_API Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// A bad job, file or argument. The message names the file, the line and the cause.
class TUTTI_API InputError : public Error {
public:
    using Error::Error;
};

/// The input is fine, but this machine cannot do the work: it has no device, say, or no room.
class TUTTI_API MachineError : public Error {
public:
    using Error::Error;
};

/// `run` was stopped before it had a result.
class TUTTI_API StoppedError : public Error {
public:
    using Error::Error;
};

}  // namespace tutti
