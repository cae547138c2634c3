#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <numeric>

#include "job/languages.h"
#include "job/passed_arguments.h"
#include "job/sections.h"

namespace tutti::detail {
namespace {

std::vector<Expression> read_axes(const Node& node) {
    std::vector<Expression> axes = node.expressions();
    if (axes.empty() || axes.size() > 3) node.fail(fmt::format("'{}' must have 1 to 3 axes", node.key));
    return axes;
}

std::string kernel_languages_with(bool KernelMemory::*kind, bool wanted = true) {
    return language_titles([&](const LanguageTraits& traits) {
        return !traits.is_host_code && !traits.python && traits.memory.*kind == wanted;
    });
}

/// Null if it has none.
const LanguageTraits* python_language_of(const Code& code) {
    for (const Source& source : code.sources) {
        if (traits_of(source.language).python) return &traits_of(source.language);
    }
    return nullptr;
}

void refuse_what_the_compiler_decides(const Node& table, const Code& code) {
    const LanguageTraits* traits = python_language_of(code);
    if (traits == nullptr || code.sources.size() > 1) return;
    table.refuse({"block", "shared_memory", "cluster", "carveout"},
                 fmt::format("is for {} to decide, from the parameters {}", traits->title,
                             in_words(traits->python.value().launch_parameters, "and")));
    table.refuse(
        {"cooperative", "tensor_maps"},
        fmt::format("is not for {}, whose launches take keywords: give those in 'options'", traits->title));
}

/// The results would name values that never ran.
void refuse_fixed_parameters(const Job& job) {
    for (const Source& source : job.kernel.sources) {
        if (!traits_of(source.language).python) continue;
        for (const Expression& option : source.options) {
            const std::string name = option.text.substr(0, option.text.find_first_of(" ="));
            const std::string value = option.text.substr(name.size());
            if (lists_name(names_of(job.parameters), name) && value.find(name) == std::string::npos &&
                value.find('{') == std::string::npos)
                fail_at(option.origin,
                        fmt::format("'{}' is tuned, but this option fixes it; remove either", name));
        }
    }
}

std::vector<std::string> with_launch_keys(std::vector<std::string> keys) {
    keys.insert(keys.end(), {"function", "problem_size", "block", "grid_div", "shared_memory", "cooperative",
                             "cluster", "carveout"});
    return keys;
}

void read_launch_attributes(const Node& table, const Code& code, Stage& stage) {
    if (constexpr auto attributes = &KernelMemory::has_launch_attributes; !has_memory(code, attributes)) {
        table.refuse({"cooperative", "cluster", "carveout", "tensor_maps"},
                     fmt::format("is for {} kernels", kernel_languages_with(attributes)));
    }
    if (const Node* cooperative = table.find("cooperative")) stage.cooperative = cooperative->flag();
    if (const Node* cluster = table.find("cluster")) stage.cluster = read_axes(*cluster);
    if (const Node* carveout = table.find("carveout")) stage.carveout = carveout->expression();
}

/// Replaces what the table gives, and keeps the rest.
void read_launch(const Node& table, const Code& code, Stage& stage) {
    if (const Node* function = table.find("function")) stage.function = {function->text(), function->origin};
    refuse_what_the_compiler_decides(table, code);
    if (!has_device_code(code)) {
        table.refuse({"problem_size", "block", "grid_div", "shared_memory"},
                     "has no effect on host code, which is called and not launched");
    } else if (constexpr auto dynamic = &KernelMemory::has_dynamic_shared_memory;
               !has_memory(code, dynamic)) {
        table.refuse({"shared_memory"},
                     fmt::format("is for {}; in {}, add an argument with memory = \"local\"",
                                 kernel_languages_with(dynamic), kernel_languages_with(dynamic, false)));
    }
    if (const Node* size = table.find("problem_size")) stage.problem_size = read_axes(*size);
    if (const Node* block = table.find("block")) stage.block = read_axes(*block);
    if (const Node* divisors = table.find("grid_div")) {
        stage.grid_div = read_axes(*divisors);
        if (!stage.problem_size.empty() && stage.grid_div.size() > stage.problem_size.size()) {
            divisors->fail("'grid_div' has more axes than 'problem_size'");
        }
    }
    if (const Node* bytes = table.find("shared_memory")) stage.shared_memory = bytes->expression();
    read_launch_attributes(table, code, stage);
}

std::vector<Expression> default_block(const Job& job, const Origin& origin) {
    std::vector<Expression> block;
    for (const char* name : {"block_size_x", "block_size_y", "block_size_z"}) {
        const bool exists =
            lists_name(names_of(job.parameters), name) || lists_name(names_of(job.constants), name);
        block.push_back({exists ? name : "1", origin});
    }
    return block;
}

void complete_launch(const Node& table, const Code& code, const Job& job, Stage& stage) {
    if (stage.function.empty()) table.at("function");
    if (!has_device_code(code)) return;
    if (stage.problem_size.empty()) table.at("problem_size");
    if (stage.block.empty() && python_language_of(code) == nullptr)
        stage.block = default_block(job, table.origin);
    stage.block.resize(3, {"1", table.origin});
    for (std::size_t axis = stage.grid_div.size(); axis < stage.problem_size.size(); ++axis) {
        stage.grid_div.push_back(stage.block[axis]);
    }
    stage.grid_div.resize(stage.problem_size.size());
}

std::vector<std::uint32_t> all_arguments(const Job& job) {
    std::vector<std::uint32_t> positions(job.arguments.size());
    std::iota(positions.begin(), positions.end(), 0);
    std::erase_if(positions, [&](std::uint32_t k) { return !job.arguments[k].is_passed; });
    return positions;
}

std::vector<std::uint32_t> read_swap(const Node& node, const Job& job) {
    std::vector<std::uint32_t> pair;
    for (const Node* name : node.elements()) pair.push_back(argument_position(*name, job));
    if (pair.size() != 2 || pair[0] == pair[1]) node.fail("'swap' takes the names of two different arrays");
    const Argument& a = job.arguments[pair[0]];
    const Argument& b = job.arguments[pair[1]];
    if (a.access == Access::read || b.access == Access::read) {
        node.fail("'swap' takes arrays that are written: set their access to read_write, write or scratch");
    }
    if (a.type != b.type || a.lanes != b.lanes || a.type_text.text != b.type_text.text)
        node.fail("'swap' takes arrays of one type");
    return pair;
}

Stage read_stage(const Node& table, Stage stage, const Job& job) {
    table.allow_only(with_launch_keys({"arguments", "repeat", "swap"}));
    read_launch(table, job.kernel, stage);
    complete_launch(table, job.kernel, job, stage);
    if (const Node* repeat = table.find("repeat")) stage.repeat = repeat->expression();
    if (const Node* swap = table.find("swap")) stage.swap = read_swap(*swap, job);
    return stage;
}

void read_stages(const Node& root, Job& job) {
    const Node& kernel = root.at("kernel");
    Stage common;
    read_launch(kernel, job.kernel, common);
    std::vector<const Node*> passed_lists;
    for (const Node* table : repeated_section(root, "stages")) {
        job.kernel.stages.push_back(read_stage(*table, common, job));
        const Node* own = table->find("arguments");
        passed_lists.push_back(own != nullptr ? own : kernel.find("arguments"));
    }
    if (job.kernel.stages.empty()) {
        complete_launch(kernel, job.kernel, job, common);
        job.kernel.stages.push_back(common);
        passed_lists.push_back(kernel.find("arguments"));
    }
    const Node* maps = kernel.find("tensor_maps");
    for (std::size_t k = 0; k < passed_lists.size(); ++k)
        read_passed_arguments(passed_lists[k], maps, job, job.kernel.stages[k]);
    if (maps != nullptr) refuse_unused_tensor_maps(*maps, passed_lists, job);
}

void read_passing(const Node& node, Job& job) {
    const auto passing_of = [](const Node& entry) {
        return static_cast<Passing>(entry.choice({"macro", "constant", "none"}));
    };
    if (!node.is_table()) {
        job.passing.assign(job.parameters.size(), passing_of(node));
        return;
    }
    node.allow_only(names_of(job.parameters));
    for (std::size_t k = 0; k < job.parameters.size(); ++k) {
        if (const Node* entry = node.find(job.parameters[k].name)) job.passing[k] = passing_of(*entry);
    }
}

void read_needs(const Node& node, Job& job) {
    std::vector<std::string> attributes;
    for (const auto& [name, value] : generic_device().attributes) {
        if (std::holds_alternative<bool>(value)) attributes.push_back(name);
    }
    for (const Node* element : node.elements()) job.needs.push_back(attributes[element->choice(attributes)]);
}

void check_memory_fits_code(const Job& job) {
    for (const Argument& argument : job.arguments) {
        if (argument.memory != Memory::global && !has_device_code(job.kernel)) {
            fail_at(argument.origin, fmt::format("'{}': host code takes global memory only", argument.name));
        }
        if (const LanguageTraits* traits = python_language_of(job.kernel);
            traits != nullptr && argument.memory != Memory::global)
            fail_at(argument.origin,
                    fmt::format("'{}': {} takes global memory only", argument.name, traits->title));
        const bool is_texture = argument.memory == Memory::texture;
        const bool has_symbol = argument.memory == Memory::global && !argument.symbol.empty();
        const auto kind = is_texture ? &KernelMemory::has_textures : &KernelMemory::has_symbols;
        if ((is_texture || has_symbol) && !has_memory(job.kernel, kind)) {
            fail_at(argument.origin,
                    fmt::format("'{}': {} need a {} kernel", argument.name,
                                is_texture ? "textures" : "symbols", kernel_languages_with(kind)));
        }
    }
}

}  // namespace

void read_restructuring(const Node& kernel, Job& job) {
    const Node* node = kernel.find("restructure");
    if (node == nullptr) return;
    std::vector<bool> wanted(4, node->holds<bool>() && node->flag());
    if (!node->holds<bool>()) {
        for (const Node* name : node->elements())
            wanted[name->choice({"block", "merge", "unroll", "registers"})] = true;
    }
    job.restructure = {wanted[0], wanted[1], wanted[2], wanted[3], node->origin};
}

void refuse_restructuring(const Job& job) {
    const auto is_restructured = [](const LanguageTraits& traits) {
        return traits.restructuring.has_value();
    };
    fail_at(job.restructure.origin,
            fmt::format("'restructure' is for {} kernels", language_titles(is_restructured, "and")));
}

void check_kernel_keys(const Node& kernel) {
    kernel.allow_only(with_launch_keys({"file", "language", "generator", "options", "include_paths",
                                        "parameters_as", "needs", "arguments", "tensor_maps", "returns_time",
                                        "restructure", "kernel_tuner_macros", "compiler"}));
}

void read_kernel(const Node& root, Job& job) {
    const Node& kernel = root.at("kernel");
    job.kernel.sources = read_sources(kernel, nullptr);
    for (Source& source : job.kernel.sources) {
        if (source.compiler.find('/') != std::string::npos)
            source.compiler = std::filesystem::path(job.folder) / source.compiler;
    }
    read_stages(root, job);
    if (const Node* paths = kernel.find("include_paths")) {
        for (const Node* path : paths->elements()) job.include_paths.push_back(file_key(*path));
    }
    if (const Node* needs = kernel.find("needs")) read_needs(*needs, job);
    if (const Node* passing = kernel.find("parameters_as")) read_passing(*passing, job);
    if (const Node* macros = kernel.find("kernel_tuner_macros")) job.kernel_tuner_macros = macros->flag();
    if (const Node* returns_time = kernel.find("returns_time")) {
        job.kernel.returns_time = returns_time->flag();
        if (job.kernel.returns_time &&
            std::ranges::none_of(job.kernel.sources, is_host_code, &Source::language)) {
            returns_time->fail("'returns_time' is for host code");
        }
    }
    if (job.restructure.any() && (!has_device_code(job.kernel) || python_language_of(job.kernel) != nullptr))
        refuse_restructuring(job);
    check_memory_fits_code(job);
    refuse_fixed_parameters(job);
}

Code read_helper_code(const Node& table, const Job& job) {
    table.allow_only(with_launch_keys({"file", "language", "options"}));
    Code code{.sources = read_sources(table, &job.kernel)};
    Stage stage{.arguments = all_arguments(job)};
    if (has_device_code(code)) {
        const Stage& first = job.kernel.stages.front();
        stage.problem_size = first.problem_size;
        stage.block = first.block;
        if (table.find("block") == nullptr) stage.grid_div = first.grid_div;
        stage.shared_memory = first.shared_memory;
    }
    read_launch(table, code, stage);
    complete_launch(table, code, job, stage);
    code.stages.push_back(stage);
    return code;
}

}  // namespace tutti::detail
