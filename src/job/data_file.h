#pragma once

#include <string>

#include "job/array_form.h"
#include "job/npy.h"

// An argument's `file` and `expect_file`, and the files that its outputs are saved to.

namespace tutti::detail {

/// Refuses a file whose type or size fits the argument in no configuration. Reads only its header.
void check_data_file(const Job& job, const Argument& argument, const Contents& contents,
                     const ByteSource& file);

/// The same for every file of a job that has them, in one configuration.
void check_data_files(const Job& job, const Scope& scope);

/// The items in a file, which may leave out an array's padding.
struct FileContents {
    Box place;
    std::string packed;  ///< In the argument's type, and the shape of `place`.
};
/// `form` is as host code has it, since that is how a raw file holds structs.
FileContents read_data_file(const Job& job, const Argument& argument, const Contents& contents,
                            const ArrayForm& form);

/// A vector's lanes become the last axis, and structs become records.
NpyArray as_npy_array(const ArrayForm& form, std::string packed);

}  // namespace tutti::detail
