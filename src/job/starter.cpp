#include "job/starter.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "core/files.h"
#include "job/c_types.h"
#include "job/languages.h"
#include "job/sections.h"
#include "job/signature.h"

namespace tutti::detail {
namespace {

Signature choose_function(const SourceOutline& outline, const std::string& wanted, bool is_host,
                          const Origin& file) {
    std::vector<Signature> candidates = outline.functions;
    std::erase_if(candidates, [&](const Signature& f) { return is_host ? f.name == "main" : !f.is_kernel; });
    if (candidates.empty())
        fail_at(file, is_host ? "defines no function that is not static" : "defines no kernel");
    std::vector<std::string> names;
    for (const Signature& candidate : candidates) {
        if (candidate.name == wanted) return candidate;
        names.push_back(candidate.name);
    }
    if (!wanted.empty()) fail_at(file, fmt::format("defines no '{}'{}", wanted, suggest(wanted, names)));
    if (names.size() > 1)
        warn(fmt::format("took the first of {}; --function picks another", join(names, ", ")));
    return candidates.front();
}

bool is_type_parameter(const Declaration& declaration) {
    return declaration.type == "typename" || declaration.type == "class";
}

/// Names one file for every backend whose kernels can share it through the prelude.
std::string portable_file_table(const std::string& path) {
    std::vector<std::string> entries;
    for (const LanguageTraits* traits : all_languages(&LanguageTraits::has_prelude))
        entries.push_back(fmt::format("{} = {}", name_of(backend_of(traits->language)), path));
    return "{ " + join(entries, ", ") + " }";
}

class StarterWriter {
public:
    StarterWriter(const SourceOutline& outline, Signature signature, bool is_host)
        : outline_(outline), signature_(std::move(signature)), is_host_(is_host) {
        for (const Declaration& parameter : signature_.parameters) {
            const std::string type = type_of(parameter);
            const bool is_extent = type.ends_with("int32") || type.ends_with("int64");
            if (is_extent && !parameter.is_pointer && !parameter.name.empty())
                extents_.push_back(parameter.name);
        }
        // Host code shows no thread indices, so each of its integers is taken for an axis.
        axes_ = is_host ? std::clamp<std::size_t>(extents_.size(), 1, 3) : signature_.axes;
    }

    std::string job(const std::string& file) const {
        std::string text =
            "# A starting point. Sizes, values and access are guessed from the signature: check each.\n";
        text += kernel_section(file) + constants_section() + parameters_section();
        for (std::size_t k = 0; k < signature_.parameters.size(); ++k) text += argument_section(k);
        const bool has_output = std::ranges::any_of(signature_.parameters, is_written_array);
        return text +
               fmt::format(
                   "\n[verify]\nreference = \"{}\"  # or {{ file = \"reference.c\", function = \"...\" }}\n"
                   "\n[search]\n# max_evaluations = 200  # without a budget, all configurations are tried\n",
                   has_output ? "baseline" : "none");
    }

private:
    static bool is_written_array(const Declaration& parameter) {
        return parameter.is_pointer && !parameter.is_const && parameter.address_space.empty();
    }

    /// Empty if it is not known.
    std::string type_of(const Declaration& parameter) const {
        const auto& generic = signature_.template_parameters;
        if (std::ranges::find(generic, parameter.type, &Declaration::name) != generic.end()) return "float32";
        if (parse_element_type(parameter.type) && parameter.type.ends_with("64")) return parameter.type;
        return job_type_of(parameter.type, false).value_or("");
    }

    std::vector<std::string> axis_sizes() const {
        std::vector<std::string> sizes;
        for (std::size_t axis = 0; axis < axes_; ++axis) {
            sizes.push_back(extents_.empty() ? "n" : extents_[std::min(axis, extents_.size() - 1)]);
        }
        return sizes;
    }

    std::string kernel_section(const std::string& file) const {
        std::vector<std::string> arguments;
        std::vector<std::string> unpassed;
        for (const Declaration& parameter : signature_.template_parameters) {
            arguments.push_back(is_type_parameter(parameter) ? "float" : "{" + parameter.name + "}");
            if (!is_type_parameter(parameter)) unpassed.push_back(parameter.name + " = \"none\"");
        }
        const std::string suffix = arguments.empty() ? "" : "<" + join(arguments, ", ") + ">";
        const std::string path = toml_literal(file);
        std::string text = fmt::format("[kernel]\nfile = {}\nfunction = \"{}{}\"\n",
                                       outline_.uses_prelude && !is_host_ ? portable_file_table(path) : path,
                                       signature_.name, suffix);
        if (is_host_) {
            text += "options = [\"-O{optimization}\"]\n";
            unpassed.emplace_back("optimization = \"none\"");
        } else {
            text += fmt::format("problem_size = [\"{}\"]  # threads needed on each axis\n",
                                join(axis_sizes(), "\", \""));
        }
        return unpassed.empty() ? text
                                : text + fmt::format("parameters_as = {{ {} }}\n", join(unpassed, ", "));
    }

    std::string constants_section() const {
        const std::array sides{1 << 20, 1024, 128};
        std::string text = "\n[constants]\n";
        for (const std::string& name : extents_.empty() ? std::vector<std::string>{"n"} : extents_) {
            text += fmt::format("{} = {}\n", name, sides.at(axes_ - 1));
        }
        return text;
    }

    std::string parameters_section() const {
        NamedValues lists;
        if (is_host_) {
            set_value(lists, "optimization", std::string("[2, 3]"));
        } else {
            set_value(lists, "block_size_x",
                      std::string(axes_ == 1 ? "[32, 64, 128, 256, 512, 1024]" : "[16, 32, 64, 128]"));
            if (axes_ > 1) set_value(lists, "block_size_y", std::string("[1, 2, 4, 8, 16]"));
            if (axes_ > 2) set_value(lists, "block_size_z", std::string("[1, 2, 4]"));
        }
        const auto offer = [&](const std::string& name, const Value& value) {
            if (find_value(lists, name) == nullptr)
                lists.emplace_back(name, "[" + to_text(value) + "]  # add values to try");
        };
        for (const auto& [name, value] : outline_.defaults) offer(name, value);
        for (const Declaration& parameter : signature_.template_parameters) {
            if (!is_type_parameter(parameter)) offer(parameter.name, std::int64_t{1});
        }
        std::string text = "\n[parameters]  # each reaches the source as a macro\n";
        for (const auto& [name, list] : lists) text += fmt::format("{} = {}\n", name, to_text(list));
        return text;
    }

    std::string argument_section(std::size_t position) const {
        const Declaration& parameter = signature_.parameters[position];
        const std::string name =
            parameter.name.empty() ? fmt::format("argument_{}", position + 1) : parameter.name;
        const std::string type = type_of(parameter);
        std::string text = fmt::format("\n[[arguments]]\nname = \"{}\"\ntype = \"{}\"\n", name,
                                       type.empty() ? "float32" : type);
        if (type.empty())
            warn(fmt::format("'{}' has the unknown type '{}', and is written as float32", name,
                             parameter.type));
        if (!parameter.is_pointer) {
            return text +
                   (lists_name(extents_, name) ? fmt::format("value = \"{}\"\n", name) : "value = 1\n");
        }
        if (parameter.address_space == "local") {
            const std::array threads{"block_size_x", "block_size_x * block_size_y",
                                     "block_size_x * block_size_y * block_size_z"};
            return text + fmt::format("size = \"{}\"\nmemory = \"local\"\n", threads.at(axes_ - 1));
        }
        text += fmt::format("size = \"{}\"\nfill = \"random\"\n", join(axis_sizes(), " * "));
        if (parameter.address_space == "constant") text += "memory = \"constant\"\n";
        if (is_written_array(parameter))
            text += "access = \"read_write\"  # or \"write\" with no fill, or \"read\"\n";
        return text;
    }

    const SourceOutline& outline_;
    Signature signature_;
    bool is_host_;
    std::vector<std::string> extents_;
    std::size_t axes_ = 1;
};

}  // namespace

std::string starter_extensions(std::string_view conjunction) {
    std::vector<std::string> extensions;
    for (const LanguageTraits* traits : all_languages()) {
        if (traits->syntax.is_c_like && !traits->extensions.empty())
            extensions.push_back(traits->extensions.front());
    }
    return in_words(extensions, conjunction);
}

std::string starter_job(const std::string& source, const std::string& function,
                        const std::string& destination) {
    const std::string text = read_file(source, max_job_bytes);
    const auto language = language_of_file(source);
    if (!language || !traits_of(*language).syntax.is_c_like)
        fail_at({source}, fmt::format("init reads {} files", starter_extensions("and")));
    const bool is_host = is_host_code(*language);
    const SourceOutline outline = outline_source(text);
    const std::string file =
        rebased_path(std::filesystem::path(source).filename(), folder_of(source), folder_of(destination));
    return StarterWriter(outline, choose_function(outline, function, is_host, {source}), is_host).job(file);
}

}  // namespace tutti::detail
