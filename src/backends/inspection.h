#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "backends/device.h"

// What a compiler can tell of kernels that are launched, and so are never checked against a call.

namespace tutti::detail {

/// What a kernel takes in one place. For a pointer, the kind and the sizes are those of what it points at.
struct TakenType {
    enum class Kind : std::uint8_t { other, integer, floating, brain_float };
    Kind kind = Kind::other;
    bool is_pointer = false;
    bool is_local = false;
    std::size_t element_bytes = 0;
    std::size_t bytes = 0;  ///< Of all lanes; 0 if unknown.
};

/// One for each of Program::functions.
using KernelSignatures = std::vector<std::vector<TakenType>>;

/// Asks how the struct is laid out that a kernel takes in one place, by value or through a pointer.
struct StructQuestion {
    std::string function;
    std::size_t position = 0;
    std::vector<std::string> members;  ///< As offsetof takes them.
};

struct TakenMember {
    std::size_t offset = 0;
    std::size_t bytes = 0;  ///< 0 if the compiler could not find it.
    TakenType::Kind kind = TakenType::Kind::other;
};

struct TakenStruct {
    std::size_t bytes = 0;  ///< 0 if unknown, as behind a void pointer.
    std::vector<TakenMember> members;
};

struct Inspector {
    /// Turns a program into one that is quick to compile, and whose binary only `signatures` can use.
    void (*make_probe)(Program& program);
    KernelSignatures (*signatures)(const Binary& probe);
    /// The size of each variable, in a probe or a program. Null in a language without symbols.
    std::map<std::string, std::size_t> (*symbols)(const Binary& binary) = nullptr;
    /// The most that any stage uses. Null if only a device that has loaded the binary can tell.
    Resources (*resources)(const Binary& binary) = nullptr;
    /// On each axis of a grid; 0 is no limit.
    std::array<std::size_t, 3> most_blocks{};
    /// Adds questions to a probe, whose binary then gives one answer for each.
    void (*ask_about_structs)(Program& probe, const std::vector<StructQuestion>& questions) = nullptr;
    std::vector<TakenStruct> (*structs)(const Binary& probe) = nullptr;
};

/// Null for host code, whose compiler checks the call itself.
const Inspector* inspector_of(Language language);

}  // namespace tutti::detail
