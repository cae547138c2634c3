#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "job/signature.h"

namespace tutti::detail {

struct StarterType;
using StarterMembers = std::vector<std::pair<Declaration, StarterType>>;

struct StarterType {
    std::string name;                         ///< As a job writes it.
    const StarterMembers* members = nullptr;  ///< Null unless it is a struct.
    bool has_pointers = false;
};

/// Turns a source's types into a job's, through its typedefs and macros.
class StarterTypes {
public:
    /// Both outlive this object.
    StarterTypes(const SourceOutline& outline, const Signature& signature)
        : outline_(outline), signature_(signature) {}

    /// Without its stars. Warns once of each type that it does not know, and calls it float32.
    StarterType of(const Declaration& declaration);

    /// A table for each struct that was met.
    const std::string& sections() const { return sections_; }
    /// The macros that name a type and may be set from outside, with their defaults; and the names in a
    /// member's size that only a compiler option defines.
    const NamedValues& parameters() const { return parameters_; }

private:
    std::optional<StarterType> resolve(std::string name, std::size_t depth);
    StarterType add_struct(const std::string& name, std::size_t depth);
    std::string member_entry(const Declaration& member, const StarterType& type);
    /// With the source's macros filled in, unless they become parameters.
    std::string expression_for(const std::string& text, std::size_t depth = 0) const;

    const SourceOutline& outline_;
    const Signature& signature_;
    std::map<std::string, StarterMembers> structs_;
    std::set<std::string> warned_;
    std::string sections_;
    NamedValues parameters_;
};

}  // namespace tutti::detail
