#pragma once

#include <vector>

#include "job/document.h"
#include "job/item_type.h"

namespace tutti::detail {

/// [types].
std::vector<StructType> read_structs(const Node& root);

/// Sets the argument's type, and gives what it is in the first configuration.
ItemType read_type(const Node& node, const std::vector<StructType>& structs, const Job& job,
                   Argument& argument);

/// A `fill`, an `expect` or a struct's `value`: one expression, or tables and lists of them by field and
/// lane.
Contents read_formulas(const Node& node, const ItemType& type);

}  // namespace tutti::detail
