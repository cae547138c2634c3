#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/value.h"

namespace tutti::detail {

/// A parameter of a function or of its template.
struct Declaration {
    std::string name;
    std::string type;  ///< Without qualifiers: "unsigned int", "float4", "typename".
    bool is_pointer = false;
    bool is_const = false;
    bool is_simple = true;      ///< No reference, template or pointer to a pointer.
    std::string address_space;  ///< "local", "constant" or empty.
};

struct Signature {
    std::string name;
    bool is_kernel = false;
    std::vector<Declaration> template_parameters;
    std::vector<Declaration> parameters;
    std::size_t axes = 1;  ///< Of the thread indices that its body reads.
};

/// What a look at the tokens of a C-like source shows. Macros are not expanded.
struct SourceOutline {
    std::vector<Signature> functions;  ///< Defined, and not static.
    NamedValues defaults;              ///< Each `#ifndef NAME`, `#define NAME INTEGER`.
    bool uses_prelude = false;
};

SourceOutline outline_source(std::string_view source);

}  // namespace tutti::detail
