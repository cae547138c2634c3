#include "program/flatten.h"
#include "program/includes.h"
#include "program/prepare.h"
#include "program/tuner_macros.h"

namespace tutti::detail {

extern const char* const prelude_text;

pp::Library::Library(const Job& job, bool is_c_like)
    : prelude(std::string(prelude_name), prelude_text, true),
      words(prelude.words),
      tuner_macros(tuner_macro_names(job)) {
    for (const auto& [path, bytes] : job.files) {
        if (is_data_file(job, path)) continue;
        const ScannedFile& file = files.try_emplace(path, path, bytes, is_c_like).first->second;
        words.insert(file.words.begin(), file.words.end());
    }
}

void pp::predefine(Language language, const std::string& compiler, MacroTable& macros) {
    const SourceSyntax& syntax = traits_of(language).syntax;
    for (const char* name : {"_WIN32", "_WIN64", "_MSC_VER", "__APPLE__"})
        macros.set(name, {MacroState::Kind::undefined});
    for (const std::string& name : syntax.absent_macros) macros.set(name, {MacroState::Kind::undefined});
    for (const std::string& name : syntax.defined_macros) macros.set(name, {MacroState::Kind::defined});
    for (const CompilerTraits& traits : traits_of(language).compilers) {
        if (traits.name != compiler) continue;
        for (const std::string& name : traits.absent_macros) macros.set(name, {MacroState::Kind::undefined});
    }
}

}  // namespace tutti::detail
