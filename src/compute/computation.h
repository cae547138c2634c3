#pragma once

#include <string>
#include <vector>

#include "expr/expression.h"

namespace tutti::detail::compute {

/// "y[i]" = "2 * x[i]"
struct WrittenFormula {
    Expression target;
    Expression value;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(target, value);
    }
};

/// One of the arguments that the job declares.
struct Operand {
    std::string name;
    Origin origin;
    ElementType type = ElementType::float32;
    std::vector<Expression> shape;  ///< None for a scalar.
    bool is_written = false;
    bool has_contents = false;  ///< Before the launch.

    template <class Archive>
    void serialize(Archive& archive) {
        archive(name, origin, type, shape, is_written, has_contents);
    }
};

/// A job's formulas, and all that they can name.
struct Computation {
    std::vector<WrittenFormula> formulas;
    std::vector<Operand> operands;  ///< The job's first arguments, in order.
    NamedValues constants;          ///< A value of each, which tells its type.

    template <class Archive>
    void serialize(Archive& archive) {
        archive(formulas, operands, constants);
    }
};

/// The array that a formula defines.
std::string target_name(const Expression& target);

}  // namespace tutti::detail::compute
