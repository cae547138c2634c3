#include "report/output.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>

#include "core/error.h"

namespace tutti {

Output::Output(std::string path, const std::string& results_path)
    : path_(path == "-" ? "" : std::move(path)) {
    if (path_.empty()) return;
    std::error_code absent;
    for (const std::string& kept : {results_path, results_path + ".journal"}) {
        if (path_ == kept || std::filesystem::equivalent(path_, kept, absent)) {
            fail_at({path_}, "this would overwrite the results; give -o another name");
        }
    }
}

void Output::write(std::string_view text) {
    if (path_.empty()) return write_all(STDOUT_FILENO, text, "to standard output");
    if (!file_) {
        file_ = FileDescriptor(::open(path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
        if (!file_) fail_at({path_}, std::string("cannot write: ") + std::strerror(errno));
    }
    write_all(file_.get(), text, path_);
}

}  // namespace tutti
