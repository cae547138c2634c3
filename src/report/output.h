#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

namespace tutti::detail {

/// A file, or standard output for an empty path or "-". The file is left alone until it is first needed.
class Output {
public:
    Output() = default;
    /// Throws InputError if `path` is this or any other results file, or the journal of one.
    Output(std::string path, const std::string& results_path);

    std::FILE* stream();
    /// Also flushes, and throws if this or anything written to the stream before did not arrive.
    void write(std::string_view text);

private:
    struct Close {
        void operator()(std::FILE* file) const { std::fclose(file); }
    };
    std::string path_;
    std::unique_ptr<std::FILE, Close> file_;
};

}  // namespace tutti::detail
