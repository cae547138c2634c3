#pragma once

#include <vector>

#include "core/value.h"

namespace tutti::detail {

/// A configuration as a model sees it. Two values of a feature are as unlike as can be once they are 1 apart.
using Features = std::vector<float>;

/// Turns configurations into features.
class Encoding {
public:
    enum class Style {
        positions,  ///< Each value's place in its list.
        hardware,   ///< What tends to matter to a GPU: magnitudes, alignment and the sizes of whole blocks.
    };

    /// `parameters` must outlive it.
    Encoding(const std::vector<Parameter>& parameters, Style style);

    Features encode(const Point& point) const;
    /// Parameters may be missing, or have values that are not listed.
    Features encode(const NamedValues& values) const;
    /// For each feature, how much it is thought to matter before there are any results.
    std::vector<float> expected_weights() const;
    /// The target to expect before there are any results, in deviations: powers of two tend to do well on a
    /// GPU, and so do blocks of a few warps. Results soon outweigh it.
    float hunch(const Features& features) const;

private:
    enum class Kind { identity, position, linear, logarithm, power_of_two, alignment, whole_warps };
    struct Column {
        Kind kind;
        std::vector<std::size_t> factors;  ///< It describes the product of these parameters.
        double low = 0;
        double span = 1;
        float merit = 0;  ///< How much better a configuration tends to be if this feature is 1.
        bool counts_threads = false;
    };
    struct Reading {
        double number;  ///< NaN for a string or a missing parameter.
        double place;   ///< In the list of values; -1 if it is not there.
    };

    void add_parameter(std::size_t parameter);
    void add_products();
    void add_if_it_varies(Kind kind, std::size_t parameter);
    Features encode(const std::vector<Reading>& readings) const;
    static double describe(Kind kind, const Reading& reading);

    const std::vector<Parameter>& parameters_;
    std::vector<Column> columns_;
};

}  // namespace tutti::detail
