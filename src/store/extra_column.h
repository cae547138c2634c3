#pragma once

#include <string>
#include <vector>

#include "store/h5_archive.h"
#include "store/results.h"

namespace tutti::detail::h5 {

/// Where one of the measurements' extras is kept.
struct ExtraColumn {
    std::string name;
    std::string
        dataset;  ///< Its values in the table of trials: float64 if that holds all exactly, else text.
};

/// `own` is the extra's group, whose column `type` tells which rows have it, and as what.
void extra_column(const Writer& table, const Writer& own, const ExtraColumn& column,
                  const std::vector<Trial>& trials);
void extra_column(const Reader& table, const Reader& own, const ExtraColumn& column,
                  std::vector<Trial>& trials);

}  // namespace tutti::detail::h5
