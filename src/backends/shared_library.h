#pragma once

#include <dlfcn.h>

#include <stdexcept>
#include <string>

namespace tutti::detail {

/// A library loaded at run time. It is never unloaded, since drivers and OpenMP leave threads running in
/// theirs.
class SharedLibrary {
public:
    explicit SharedLibrary(const std::string& path) : handle_(::dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL)) {
        if (handle_ == nullptr) throw std::runtime_error(::dlerror());
    }

    /// Null if the library lacks it.
    template <class Function>
    Function* find(const char* name) const {
        return reinterpret_cast<Function*>(::dlsym(handle_, name));
    }

    template <class Function>
    Function* require(const char* name) const {
        Function* function = find<Function>(name);
        if (function == nullptr) throw std::runtime_error(::dlerror());
        return function;
    }

    template <class Function>
    void require(Function*& place, const char* name) const {
        place = require<Function>(name);
    }

private:
    void* handle_;
};

}  // namespace tutti::detail
