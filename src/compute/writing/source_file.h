#pragma once

#include "compute/planning/plan.h"
#include "compute/writing/device_functions.h"

namespace tutti::detail::compute {

/// What the kernels of one configuration share.
struct SourceFile {
    SourceFile(const Computation& computation, const Scope& configuration);

    std::int64_t amount(const std::string& expression) const;
    /// With this problem's numbers in place of constants.
    Term specialised(Term term) const;
    Terms specialised(Terms terms) const;
    /// With the intermediates in it that this configuration does not store.
    Term value_of(const Definition& definition) const;
    /// The position of an element in its array.
    Term flat_index(const Term& read) const;

    const Scope& scope;
    Plan plan;
    std::string real;  ///< "float" or "double".
    CNames names;
    DeviceFunctions functions{names};
    std::map<std::string, std::string> argument_names;
    std::map<std::string, std::vector<std::int64_t>> shapes;
};

class KernelWriter;
void write_fold_kernel(KernelWriter& writer);
void write_scan_kernel(KernelWriter& writer);
void write_scatter_kernel(KernelWriter& writer);

}  // namespace tutti::detail::compute
