#include "job/starter.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>
#include <utility>

#include "core/files.h"
#include "job/languages.h"
#include "job/python_tools.h"
#include "job/sections.h"
#include "job/signature.h"
#include "job/starter_types.h"

namespace tutti::detail {
namespace {

Signature choose_function(const SourceOutline& outline, const std::string& wanted, bool is_host,
                          const Origin& file) {
    std::vector<Signature> candidates = outline.functions;
    std::erase_if(candidates, [&](const Signature& f) {
        return is_host ? f.name == "main" || f.is_static : !f.is_kernel;
    });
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

bool has_outline(const LanguageTraits& traits) {
    return traits.syntax.is_c_like || traits.syntax.comment == "!" || traits.python;
}

/// Also with the types of the headers beside it that it includes, at any depth.
SourceOutline outline_with_headers(const std::string& source, const std::string& text) {
    constexpr std::size_t most_files = 64;
    SourceOutline outline = outline_source(text);
    std::vector<std::filesystem::path> files{source};
    std::vector<std::vector<std::string>> includes{outline.includes};
    for (std::size_t k = 0; k < files.size() && files.size() < most_files; ++k) {
        for (const std::string& name : std::exchange(includes[k], {})) {
            const std::filesystem::path path = (files[k].parent_path() / name).lexically_normal();
            std::error_code missing;
            if (std::ranges::count(files, path) > 0 || !is_regular_file(path, missing) ||
                file_size(path, missing) > max_job_bytes)
                continue;
            SourceOutline header = outline_source(read_file(path, max_job_bytes));
            outline.structs.merge(header.structs);
            outline.aliases.merge(header.aliases);
            outline.macros.merge(header.macros);
            files.push_back(path);
            includes.push_back(header.includes);
        }
    }
    return outline;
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
        : outline_(outline),
          signature_(std::move(signature)),
          types_(outline, signature_),
          is_host_(is_host) {
        bool has_rows = false;
        for (const Declaration& parameter : signature_.parameters) {
            const std::string type = types_.of(parameter).name;
            const bool is_extent = type.ends_with("int32") || type.ends_with("int64");
            const bool is_one =
                !parameter.is_pointer || (parameter.is_one_by_reference && parameter.is_const);
            if (is_extent && is_one && !parameter.name.empty()) extents_.push_back(parameter.name);
            has_rows |= parameter.stars > 1 || parameter.extents.size() > 1;
        }
        // Host code shows no thread indices, so each of its integers is taken for an axis.
        axes_ = is_host ? std::clamp<std::size_t>(extents_.size(), 1, 3) : signature_.axes;
        side_ = std::array{has_rows ? 1024 : 1 << 20, 1024, 128}.at(axes_ - 1);
    }

    std::string job(const std::string& file) {
        std::string arguments;
        for (std::size_t k = 0; k < signature_.parameters.size(); ++k) arguments += argument_section(k);
        const std::string text =
            "# A starting point. Sizes, values and access are guessed from the signature: check each.\n" +
            kernel_section(file) + constants_section() + parameters_section() + types_.sections() +
            arguments + targets_;
        return text +
               fmt::format(
                   "\n[verify]\nreference = \"{}\"  # or {{ file = \"reference.c\", function = \"...\" }}\n"
                   "\n[search]\nconverge = true  # without a budget, all configurations are tried\n",
                   has_output_ ? "baseline" : "none");
    }

private:
    static bool is_written_array(const Declaration& parameter) {
        return parameter.is_pointer && !parameter.is_const && parameter.address_space.empty();
    }

    std::vector<std::string> axis_sizes() const {
        std::vector<std::string> sizes;
        sizes.reserve(axes_);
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
        std::string text = "\n[constants]\n";
        for (const std::string& name : extents_.empty() ? std::vector<std::string>{"n"} : extents_) {
            text += fmt::format("{} = {}\n", name, side_);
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
        for (const auto& [name, value] : types_.parameters()) offer(name, toml_literal(value));
        for (const Declaration& parameter : signature_.template_parameters) {
            if (!is_type_parameter(parameter)) offer(parameter.name, std::int64_t{1});
        }
        std::string text = "\n[parameters]  # each reaches the source as a macro\n";
        for (const auto& [name, list] : lists) text += fmt::format("{} = {}\n", name, to_text(list));
        return text;
    }

    std::string size_of_array(const Declaration& parameter) const {
        if (parameter.is_one_by_reference) return "1";
        const auto is_known = [&](const std::string& extent) {
            return lists_name(extents_, extent) ||
                   (!extent.empty() && std::ranges::all_of(extent, ::isdigit));
        };
        if (!parameter.extents.empty() && std::ranges::all_of(parameter.extents, is_known))
            return fmt::format("[\"{}\"]", join(parameter.extents, "\", \""));
        return fmt::format("\"{}\"", join(axis_sizes(), " * "));
    }

    /// An array for a pointer inside an argument to point at. Gives its name.
    std::string add_target(const std::string& owner, const Declaration& pointer, const std::string& size) {
        std::string name = owner + "_" + (pointer.name == owner ? "data" : pointer.name);
        const Declaration target{
            .name = name, .type = pointer.type, .is_pointer = true, .is_const = pointer.is_const, .stars = 1};
        const StarterType type = types_.of(target);
        targets_ += array_section(target, type, size) + "passed = false\n";
        return name;
    }

    /// A `value` or `fill` for a struct, with `number` for each member that is no pointer.
    std::string struct_table(const std::string& owner, const StarterType& type, const std::string& number) {
        std::vector<std::string> entries;
        for (const auto& [member, inner] : *type.members) {
            std::string value = number;
            if (member.stars > 0) {
                const bool is_plain =
                    member.stars == 1 && inner.members == nullptr && !inner.name.starts_with("void");
                value = is_plain ? toml_literal(add_target(owner, member, size_of_array({}))) : "0";
            } else if (inner.members != nullptr && member.extents.empty()) {
                value = struct_table(owner + "_" + member.name, inner, number);
            }
            entries.push_back(fmt::format("{} = {}", member.name, value));
        }
        return "{ " + join(entries, ", ") + " }";
    }

    static std::string section_head(const Declaration& parameter, const std::string& type) {
        return fmt::format("\n[[arguments]]\nname = \"{}\"\ntype = \"{}\"\n", parameter.name, type);
    }

    std::string array_section(Declaration parameter, const StarterType& type, const std::string& size) {
        std::string fill =
            type.has_pointers ? struct_table(parameter.name, type, "\"random\"") : "\"random\"";
        if (parameter.is_one_by_reference && lists_name(extents_, parameter.name)) {
            fill = toml_literal(parameter.name);
            parameter.name += "_by_reference";  // An array cannot share its name with the constant.
        }
        std::string text =
            section_head(parameter, type.name) + fmt::format("size = {}\nfill = {}\n", size, fill);
        if (parameter.address_space == "constant") text += "memory = \"constant\"\n";
        if (!is_written_array(parameter)) return text;
        has_output_ = true;
        return text + "access = \"read_write\"  # or \"write\" with no fill, or \"read\"\n";
    }

    std::string argument_section(std::size_t position) {
        Declaration parameter = signature_.parameters[position];
        if (parameter.name.empty()) parameter.name = fmt::format("argument_{}", position + 1);
        const StarterType type = types_.of(parameter);
        const std::string head = section_head(parameter, type.name);
        if (!parameter.is_pointer) {
            if (type.members != nullptr)
                return head + "value = " + struct_table(parameter.name, type, "1") + "\n";
            return head +
                   "value = " + (lists_name(extents_, parameter.name) ? toml_literal(parameter.name) : "1") +
                   "\n";
        }
        if (parameter.address_space == "local") {
            const std::array threads{"block_size_x", "block_size_x * block_size_y",
                                     "block_size_x * block_size_y * block_size_z"};
            return head + fmt::format("size = \"{}\"\nmemory = \"local\"\n", threads.at(axes_ - 1));
        }
        if (parameter.stars < 2) return array_section(parameter, type, size_of_array(parameter));
        // A pointer to pointers is taken for the rows of a matrix.
        const std::string rows = axis_sizes().back();
        const std::string row = axis_sizes().front();
        const std::string target =
            add_target(parameter.name, parameter, fmt::format("\"{} * {}\"", rows, row));
        return section_head(parameter, type.name + "*") +
               fmt::format("size = \"{}\"\nfill = \"{} + i * {}\"\n", rows, target, row);
    }

    const SourceOutline& outline_;
    Signature signature_;
    StarterTypes types_;
    bool is_host_;
    bool has_output_ = false;
    int side_ = 0;
    std::string targets_;  ///< The arguments that only pointers reach.
    std::vector<std::string> extents_;
    std::size_t axes_ = 1;
};

std::string python_starter(Language language, const std::vector<std::string>& words) {
    const CommandResult result = PythonTools(language, "").run(words);
    if (!result.succeeded)
        throw InputError(result.errors.empty() ? "python3 " + result.ending : result.errors);
    if (!result.errors.empty()) warn(result.errors);
    return result.output;
}

}  // namespace

std::string starter_extensions(std::string_view conjunction) {
    std::vector<std::string> extensions;
    for (const LanguageTraits* traits : all_languages()) {
        if (has_outline(*traits) && !traits->extensions.empty())
            extensions.push_back(traits->extensions.front());
    }
    return in_words(extensions, conjunction);
}

std::string starter_job(const std::string& source, const std::string& function,
                        const std::string& destination) {
    const std::string text = read_file(source, max_job_bytes);
    const auto language = language_of_file(source);
    if (!language || !has_outline(traits_of(*language)))
        fail_at({source}, fmt::format("init reads {} files", starter_extensions("and")));
    const std::string file =
        rebased_path(std::filesystem::path(source).filename(), folder_of(source), folder_of(destination));
    if (traits_of(*language).python) return python_starter(*language, {"starter", source, function, file});
    const bool is_host = is_host_code(*language);
    const bool is_c_like = traits_of(*language).syntax.is_c_like;
    const SourceOutline outline = is_c_like ? outline_with_headers(source, text) : outline_fortran(text);
    if (!is_c_like && outline.functions.empty()) fail_at({source}, "defines no procedure with bind(C)");
    return StarterWriter(outline, choose_function(outline, function, is_host, {source}), is_host).job(file);
}

}  // namespace tutti::detail
