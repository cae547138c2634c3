#include "report/output.h"

#include <cerrno>
#include <cstring>
#include <filesystem>

#include "core/error.h"
#include "store/file_kind.h"
#include "store/result_paths.h"

namespace tutti::detail {

Output::Output(std::string path, const std::string& results_path)
    : path_(path == "-" ? "" : std::move(path)) {
    if (path_.empty()) return;
    std::error_code absent;
    const ResultPaths results(results_path);
    for (const std::string& kept : {results.snapshot, results.journal, results.lock}) {
        if (path_ == kept || std::filesystem::equivalent(path_, kept, absent)) {
            fail_at({path_}, "this would overwrite the results; give -o another name");
        }
    }
    if (belongs_to_results(path_))
        fail_at({path_}, "this would overwrite other results; give -o another name");
}

std::FILE* Output::stream() {
    if (path_.empty()) return stdout;
    if (!file_) file_.reset(std::fopen(path_.c_str(), "we"));
    if (!file_) fail_at({path_}, std::string("cannot write: ") + std::strerror(errno));
    return file_.get();
}

void Output::write(std::string_view text) {
    std::FILE* file = stream();
    if (std::fwrite(text.data(), 1, text.size(), file) != text.size() || std::fflush(file) != 0 ||
        std::ferror(file) != 0) {
        fail_with_errno("cannot write " + (path_.empty() ? "to standard output" : path_));
    }
}

}  // namespace tutti::detail
