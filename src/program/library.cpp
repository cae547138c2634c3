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

void pp::predefine(Language language, MacroTable& macros) {
    const auto tell = [&](const char* name, bool defined) {
        macros.set(name, {defined ? MacroState::Kind::defined : MacroState::Kind::undefined});
    };
    for (const char* name : {"_WIN32", "_WIN64", "_MSC_VER", "__APPLE__"}) tell(name, false);
    for (const char* name : {"__OPENCL_VERSION__", "__OPENCL_C_VERSION__"})
        tell(name, language == Language::opencl);
    if (language != Language::cuda && language != Language::opencl) return;
    for (const char* name : {"__CUDACC__", "__CUDACC_RTC__", "__CUDA_ARCH__"})
        tell(name, language == Language::cuda);
    tell("__HIPCC__", false);
}

}  // namespace tutti
