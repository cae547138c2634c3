#include "program/flatten.h"
#include "program/includes.h"
#include "program/prepare.h"

namespace tutti {

extern const char* const prelude_text;

pp::Library::Library(const Job& job, bool is_fortran)
    : prelude(std::string(prelude_name), prelude_text, false), words(prelude.words) {
    for (const auto& [path, bytes] : job.files) {
        if (is_data_file(job, path)) continue;
        const ScannedFile& file = files.try_emplace(path, path, bytes, is_fortran).first->second;
        words.insert(file.words.begin(), file.words.end());
    }
}

}  // namespace tutti
