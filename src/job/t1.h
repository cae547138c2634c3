#pragma once

#include <string>
#include <vector>

#include "job/document.h"

namespace tutti::detail {

/// A T1 file with the sections and keys of a TOML job. Its nodes keep the T1 file's lines.
struct Translation {
    Node document;
    std::vector<std::string> warnings;
};

/// The T1 file lies in `folder`; the translation's paths open from `new_folder`.
Translation translate_t1(const Node& t1, const std::string& folder, const std::string& new_folder);
/// Parameters and conditions alone.
Translation translate_t1_space(const Node& t1);

}  // namespace tutti::detail
