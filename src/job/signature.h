#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/value.h"

namespace tutti::detail {

/// A parameter of a function or of its template, a member of a struct, or what a typedef stands for.
struct Declaration {
    std::string name;
    std::string type;  ///< Without qualifiers: "unsigned int", "float4", "typename".
    bool is_pointer = false;
    bool is_const = false;
    bool is_simple = true;      ///< No reference, template or pointer to a pointer.
    std::string address_space;  ///< "local", "constant" or empty.
    std::size_t stars = 0;
    std::vector<std::string> extents;  ///< Of an array, outermost first, as they are written.
    std::string alignment;             ///< These two as they are written; empty if not stated.
    std::string vector_bytes;
    bool is_one_by_reference = false;  ///< A Fortran scalar without `value`.
};

struct Signature {
    std::string name;
    bool is_kernel = false;
    bool is_static = false;
    std::vector<Declaration> template_parameters;
    std::vector<Declaration> parameters;
    std::size_t axes = 1;  ///< Of the thread indices that its body reads.
};

/// What a look at the tokens of a C-like source shows. Macros are not expanded.
struct SourceOutline {
    std::vector<Signature> functions;  ///< Those that are defined.
    NamedValues defaults;              ///< Each `#ifndef NAME`, `#define NAME INTEGER`.
    bool uses_prelude = false;
    std::vector<std::string> includes;  ///< Those in quotes.
    std::map<std::string, std::vector<Declaration>> structs;
    std::map<std::string, Declaration> aliases;  ///< From `typedef` and `using`.
    std::map<std::string, std::string> macros;   ///< The first text of each that takes no arguments.
    std::vector<std::string> overridable;        ///< The macros that stand under an `#ifndef` of their own.
};

SourceOutline outline_source(std::string_view source);
/// The bind(C) procedures and types of free-form Fortran, with types as C spells them.
SourceOutline outline_fortran(std::string_view source);

}  // namespace tutti::detail
